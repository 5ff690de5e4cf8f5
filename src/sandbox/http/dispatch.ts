import { isJsonObject, type Json, type JsonObject, parseJson } from '../../runtime/json.ts';
import type { HttpReply, HttpRequest } from '../../runtime/transport.ts';
import { callerOf } from '../keystone/tokens.ts';
import {
  badRequest,
  type Caller,
  type CloudState,
  forbidden,
  HttpError,
  keystoneErrors,
  type Reply,
  type SandboxService,
  unauthorized,
} from '../kit/index.ts';
import { SERVICES } from '../services.ts';
import { proxyReply, unknownRouteReply } from './foreign-replies.ts';
import { findRoute, type Match, underRoot } from './router.ts';
import { compareVersions, discover, negotiateVersion, versionSegment } from './versions.ts';

/** A request, and what it is addressed to. */
export interface Call {
  /** `nova.detachVolume`; `nova.discover` for version documents and `nova.unknown` where no route matches. */
  readonly name: string;
  readonly request: HttpRequest;
  /** Counts the sandbox's requests, to give each an id. */
  readonly serial: number;
  readonly url: URL;
  /** The parsed body; undefined if there is none, or it is not JSON. */
  readonly json: Json | undefined;
  readonly service?: SandboxService;
  readonly match?: Match;
  readonly discovery?: 'versions' | 'version';
}

const ANONYMOUS: Caller = { userId: '', projectId: '', roles: [], admin: false };

function decodeSegment(segment: string): string {
  try {
    return decodeURIComponent(segment);
  } catch {
    return segment;
  }
}

const objectOf = (json: Json | undefined): JsonObject => (isJsonObject(json) ? json : {});

export function identify(cloud: CloudState, request: HttpRequest, serial = 0): Call {
  const url = new URL(request.url);
  const call = { request, serial, url, json: parseJson(request.body) };
  const [name, ...segments] = url.pathname.replace(/\/$/, '').split('/').slice(1).map(decodeSegment);
  const service = SERVICES.find((candidate) => candidate.name === name);
  if (!service || cloud.faults.settings.missingServices?.includes(service.name)) return { ...call, name: 'unknown' };
  const inside = underRoot(service, segments);
  const found = inside && findRoute(service, request.method, inside.rest, objectOf(call.json));
  if (found) {
    if (inside.project !== undefined) found.params.project ??= inside.project;
    return { ...call, name: `${name}.${found.route.name}`, service, match: found };
  }
  if (request.method === 'GET' && ['', versionSegment(service)].includes(segments.join('/'))) {
    return { ...call, name: `${name}.discover`, service, discovery: segments.length ? 'version' : 'versions' };
  }
  return { ...call, name: `${name}.unknown`, service };
}

/** Adds the headers by which clients know a service's own reply, and drops the body of a HEAD. */
function fromService({ request, serial, service }: Call, { status, headers, body }: HttpReply): HttpReply {
  const id = serial.toString(16).padStart(12, '0');
  const ids: Record<string, string> =
    service?.name === 'swift'
      ? { 'x-trans-id': `tx${id}`, 'x-openstack-request-id': `tx${id}` }
      : { 'x-openstack-request-id': `req-00000000-0000-4000-8000-${id}` };
  return {
    status,
    headers: { ...(!service?.withoutRequestIds && ids), ...headers },
    body: request.method === 'HEAD' ? '' : body,
  };
}

function encode(call: Call, { status, body, headers = {} }: Reply): HttpReply {
  if (body === undefined) return fromService(call, { status, headers, body: '' });
  const [type, text] = typeof body === 'string' ? ['text/plain', body] : ['application/json', JSON.stringify(body)];
  return fromService(call, { status, headers: { 'content-type': type, ...headers }, body: text });
}

export const unknownRoute = (call: Call): HttpReply =>
  call.service
    ? fromService(call, unknownRouteReply(call.service.name))
    : proxyReply({ kind: 'proxy-reply', status: 404 });

/** The error reply, in the format of the service that was called. */
export function refuse(call: Call, refusal: HttpError): HttpReply {
  const format = refusal.status === 401 || !call.service ? keystoneErrors : call.service.errors;
  return encode(call, { status: refusal.status, body: format(refusal), headers: refusal.headers });
}

function run(cloud: CloudState, call: Call, service: SandboxService, { route, params }: Match): Reply {
  const { method, headers, body: text = '' } = call.request;
  const caller = callerOf(cloud, headers['x-auth-token']) ?? (route.open ? ANONYMOUS : undefined);
  if (!caller) throw unauthorized();
  const version = negotiateVersion(cloud, service, headers);
  if (route.admin && !caller.admin) {
    throw forbidden(`Policy doesn't allow ${call.name} to be performed.`, 'PolicyNotAuthorized');
  }
  if (text && call.json === undefined && !route.raw) throw badRequest('Malformed request body: it is not JSON.');
  const reply = route.handle({
    cloud,
    caller,
    method,
    url: call.url,
    root: `${cloud.baseUrl}/${service.name}${service.root.replace('{project}', params.project ?? '')}`,
    params,
    query: call.url.searchParams,
    headers,
    body: objectOf(call.json),
    text,
    atLeast: (wanted) => version !== undefined && compareVersions(version, wanted) >= 0,
  });
  if (!version) return reply;
  const used = { 'openstack-api-version': `${service.microversions?.header} ${version}` };
  return { ...reply, headers: { ...used, ...reply.headers } };
}

/** Runs the call's handler. An `HttpError` becomes the reply; any other error is a bug in the sandbox, and is rethrown. */
export function dispatch(cloud: CloudState, call: Call): HttpReply {
  const { service, match, discovery } = call;
  if (service && discovery) return encode(call, discover(cloud, service, discovery === 'version'));
  if (!service || !match) return unknownRoute(call);
  try {
    return cloud.database.atomically(() => encode(call, run(cloud, call, service, match)));
  } catch (error) {
    if (error instanceof HttpError) return refuse(call, error);
    throw error;
  }
}
