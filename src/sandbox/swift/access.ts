import { createHmac } from 'node:crypto';
import { forbidden, type Request, unauthorized } from '../kit/index.ts';
import { accountHeaders, containers, type Headers } from './tables.ts';

export type SwiftRequest = Request<string>;

const OPERATOR_ROLES = ['admin', 'member'];
const DIGEST_BY_LENGTH: Readonly<Record<number, string>> = { 40: 'sha1', 64: 'sha256', 128: 'sha512' };

export const projectOf = ({ params }: SwiftRequest): string => params.project as string;
export const containerId = (request: SwiftRequest): string => `${projectOf(request)}/${request.params.container}`;

export const isOwner = (request: SwiftRequest): boolean =>
  request.caller.projectId === projectOf(request) && request.caller.roles.some((role) => OPERATOR_ROLES.includes(role));

/** Lets in the account's owners, those on the container's access list, and holders of a temporary URL. */
export function authorize(request: SwiftRequest): void {
  const { cloud, caller, query, params } = request;
  const container = containers(cloud).get(containerId(request))?.headers ?? {};
  if (params.object !== undefined && query.has('temp_url_sig') && query.has('temp_url_expires')) {
    if (!isSigned(request, container)) throw unauthorized('Temp URL invalid');
  } else if (!isOwner(request) && !isListed(request, container)) {
    throw caller.userId ? forbidden('Access was denied to this resource.') : unauthorized();
  }
}

function isListed({ caller, method, params }: SwiftRequest, container: Headers): boolean {
  const reads = method === 'GET' || method === 'HEAD';
  const isObject = params.object !== undefined;
  if (!reads && !isObject) return false;
  const list = container[reads ? 'x-container-read' : 'x-container-write']?.split(',') ?? [];
  if (list.includes('.r:*') && (isObject || list.includes('.rlistings'))) return true;
  const grants = [caller.projectId, '*'].flatMap((project) => [`${project}:${caller.userId}`, `${project}:*`]);
  return caller.userId !== '' && grants.some((grant) => list.includes(grant));
}

/** The signed path starts at `/v1`, whatever prefix Swift is served under. */
function isSigned(request: SwiftRequest, container: Headers): boolean {
  const { cloud, method, query, params } = request;
  const [signature, until] = [query.get('temp_url_sig') ?? '', query.get('temp_url_expires') ?? ''];
  const expires = /^\d+$/.test(until) ? Number(until) : Date.parse(until) / 1000;
  const digest = DIGEST_BY_LENGTH[signature.length];
  if (!digest || !(expires * 1000 > cloud.now())) return false;
  const containerKeys = cloud.faults.settings.objectStore === 'rgw' ? {} : container;
  const keys = Object.entries({ ...accountHeaders(cloud, projectOf(request)), ...containerKeys })
    .filter(([name]) => /-meta-temp-url-key(-2)?$/.test(name))
    .map(([, key]) => key);
  const path = `/v1/AUTH_${containerId(request)}/${params.object}`;
  return (method === 'HEAD' ? ['HEAD', 'GET', 'POST', 'PUT'] : [method]).some((signed) =>
    keys.some((key) => createHmac(digest, key).update(`${signed}\n${expires}\n${path}`).digest('hex') === signature),
  );
}
