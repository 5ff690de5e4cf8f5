import { isJsonObject, type Json, parseJson } from '../../runtime/json.ts';
import { type HttpMethod, type HttpReply, type HttpRequest, isRead } from '../../runtime/transport.ts';
import type { ReplyShapes } from '../cloud.ts';
import { readErrorResponse } from './error-response.ts';
import { isAboutAnotherObject, reportsMissingObject } from './not-found.ts';

type ServiceRequest = HttpRequest & { readonly service: string; readonly replies?: ReplyShapes };

const REQUEST_ID_HEADERS = ['x-openstack-request-id', 'x-compute-request-id', 'openstack-request-id'];
/** Paths whose replies are the user's own data, and so have no shape to recognise. */
const FREE_FORM = /\/(encryption|template|environment|files|validate|payload)$/;
const LONGEST_QUOTE = 200;

/**
 * Tells a service's answer from that of a proxy, a maintenance page or a wrong route. Taking such a reply for the
 * service's would make a live object count as deleted, or a change that never arrived count as made.
 */
export class ReplyVerifier {
  /** Services whose own replies arrive without a request id, because the cloud strips that header. */
  readonly #withoutIds = new Set<string>();

  /** Why a success or a 404 proves nothing, or `undefined` if it is the service's answer to this request. */
  objection(request: ServiceRequest, reply: HttpReply): string | undefined {
    const { service, method, url } = request;
    // Swift's bodies are users' data or a stock HTML page, but every reply has a transaction id. So has Ceph's.
    if (service === 'swift') return 'x-trans-id' in reply.headers ? undefined : notFromService(reply);
    if (request.replies) return hasShape(request.replies, method, reply) ? undefined : notFromService(reply);
    const hasRequestId = REQUEST_ID_HEADERS.some((name) => name in reply.headers);
    if (reply.body.trim() === '') {
      const isExpected = method === 'HEAD' || (reply.status !== 404 && (method !== 'GET' || reply.status > 200));
      const isMarked = hasRequestId || this.#withoutIds.has(service);
      const isRouted = reply.status !== 404 || !isHtml(reply);
      return isExpected && isMarked && isRouted ? undefined : notFromService(reply);
    }
    const objection =
      reply.status === 404
        ? objectionTo404(request, reply, hasRequestId)
        : objectionToSuccess(url, reply, hasRequestId);
    if (objection) return objection;
    if (hasRequestId) this.#withoutIds.delete(service);
    else this.#withoutIds.add(service);
    return undefined;
  }
}

function hasShape({ fields, notFound }: ReplyShapes, method: HttpMethod, reply: HttpReply): boolean {
  if (reply.body.trim() === '') return !isRead(method) && [201, 202, 204].includes(reply.status);
  const body = parseJson(reply.body);
  if (!isJsonObject(body)) return false;
  return reply.status === 404 ? notFound.test(reasonOf(reply)) : fields.some((field) => field in body);
}

const isHtml = ({ headers }: HttpReply): boolean => headers['content-type']?.includes('html') ?? false;

function notFromService(reply: HttpReply): string {
  if (reply.body.trim() === '') return 'with no body, and nothing shows that the service sent it';
  // A successful JSON reply may hold secrets, so it is not quoted.
  const quote = reply.status === 404 || isHtml(reply) ? `: ${reasonOf(reply).slice(0, LONGEST_QUOTE)}` : '';
  return `with ${isHtml(reply) ? 'an HTML page' : 'a body'} that is not the service's answer${quote}`;
}

const reasonOf = (reply: HttpReply): string => readErrorResponse(reply, 0).reason;

function objectionTo404(request: ServiceRequest, reply: HttpReply, hasRequestId: boolean): string | undefined {
  const { service, method, url } = request;
  const [parsed, reason] = [parseJson(reply.body), reasonOf(reply)];
  const json = isJsonObject(parsed) ? parsed : {};
  if (reportsMissingObject(service, { json, reason, hasRequestId })) {
    const meansGone = isRead(method) || method === 'DELETE';
    return meansGone && isAboutAnotherObject(url, reason) ? `about another object: ${reason}` : undefined;
  }
  // This is also how Neutron refuses a create on another project's network, and waiting would not change that.
  if (service === 'neutron' && method === 'POST' && 'NeutronError' in json) return undefined;
  if (!hasRequestId || (isHtml(reply) && service !== 'keystone')) return notFromService(reply);
  return `for the route, not for the object (a wrong endpoint, a missing extension or a policy): ${reason}`;
}

function objectionToSuccess(url: string, reply: HttpReply, hasRequestId: boolean): string | undefined {
  // Nova and Cinder accept some actions with their framework's HTML page.
  if (hasRequestId && (reply.status === 202 || (reply.status < 300 && !isHtml(reply)))) return undefined;
  return !isHtml(reply) && fitsPath(new URL(url).pathname, parseJson(reply.body)) ? undefined : notFromService(reply);
}

/** `os-volume_attachments` and `volumeAttachment` have the same stem. */
const stemOf = (word: string): string => word.toLowerCase().replace(/^os-|[^a-z]|(ies|y|s)$/g, '');

/** Services name a reply's parts after the collection in the path, or give an object with its id and name. */
function fitsPath(path: string, body: Json | undefined): boolean {
  if (FREE_FORM.test(path)) return true;
  if (path.includes('/OS-FEDERATION/')) return isJsonObject(body) && 'token' in body;
  if (Array.isArray(body)) return path.endsWith('/alarms');
  if (!isJsonObject(body)) return false;
  if (path.endsWith('/') && (isJsonObject(body.version) || typeof body.versions === 'object')) return true;
  if ('id' in body && ('name' in body || 'port_id' in body)) return true;
  const stems = path
    .split('/')
    .filter((segment) => !/^details?$|\d{2}/.test(segment))
    .flatMap((segment) => [segment, segment.split('-').at(-1) as string].map(stemOf))
    .filter((stem) => stem.length > 2);
  return Object.entries(body).some(
    ([key, value]) =>
      (typeof value === 'object' || /_(id|ref)$/.test(key)) && stems.some((stem) => stemOf(key).includes(stem)),
  );
}
