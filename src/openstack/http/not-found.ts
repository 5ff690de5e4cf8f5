import { isJsonObject, type Json, type JsonObject } from '../../runtime/json.ts';

/** The parts of a 404 that tell who wrote it. */
export interface NotFoundReply {
  /** Empty unless the body is a JSON object. */
  readonly json: JsonObject;
  /** The body's message, without markup. */
  readonly reason: string;
  readonly hasRequestId: boolean;
}

/** The web frameworks' stock messages, which services send for a route or an API version that they lack. */
const STOCK_MESSAGE =
  /^((404 )?(resource )?not found\.?|no reason was given)$|the resource could not be found|requested URL was not found/i;

const has = (wrapper: Json | undefined, key: string): boolean => isJsonObject(wrapper) && key in wrapper;
const isFault = ({ json }: NotFoundReply): boolean => has(json.itemNotFound, 'message');
const isPecanError = ({ json }: NotFoundReply): boolean => has(json, 'title') && Boolean(json.description);

/** Each service's own error format. A format that gateways use too also needs a request id or the service's nouns. */
const FORMATS: Readonly<Record<string, (reply: NotFoundReply) => boolean>> = {
  nova: isFault,
  cinder: isFault,
  neutron: ({ json }) => has(json, 'NeutronError'),
  keystone: ({ json }) => has(json.error, 'title') && has(json.error, 'message'),
  heat: ({ json }) => has(json, 'explanation') && has(json.error, 'type'),
  aodh: ({ json }) => has(json.error_message, 'faultstring'),
  designate: ({ json, hasRequestId }) => (hasRequestId ? /not_found$/ : /._not_found$/).test(String(json.type)),
  // A missing parent, such as a member's pool, is reported in the second format.
  octavia: (reply) =>
    has(reply.json, 'faultstring') ||
    (isPecanError(reply) && (reply.hasRequestId || /^(pool|l7 ?policy) \S+ not found/i.test(reply.reason))),
  barbican: (reply) => isPecanError(reply) && (reply.hasRequestId || /secret|container|order/i.test(reply.reason)),
  // Depending on its release, Glance writes JSON, HTML or plain text.
  glance: ({ json, reason, hasRequestId }) => {
    const signs = [json.code === '404 Not Found', hasRequestId, /image|member/i.test(reason)];
    return signs.filter(Boolean).length >= 2;
  },
};

/** True if the body is in the service's own format and says more than "not found". */
export function reportsMissingObject(service: string, reply: NotFoundReply): boolean {
  // Manila uses the stock message for a missing share too, but writes a missing route in another format.
  if (service === 'manila') return isFault(reply);
  if (STOCK_MESSAGE.test(reply.reason)) return false;
  if (Object.hasOwn(FORMATS, service)) return FORMATS[service]?.(reply) === true;
  // The format of a plug-in's service is not known.
  return isFault(reply) || (reply.hasRequestId && Object.keys(reply.json).length > 0);
}

const UUID = /[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}/g;

/** True if the message names ids and none is in the URL, as when deleting a network races with one of its ports. */
export function isAboutAnotherObject(url: string, reason: string): boolean {
  const asked: string[] = url.toLowerCase().match(UUID) ?? [];
  const named = reason.toLowerCase().match(UUID) ?? [];
  return asked.length > 0 && named.length > 0 && !named.some((id) => asked.includes(id));
}
