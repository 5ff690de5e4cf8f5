import { isJsonObject } from '../../runtime/json.ts';
import type { HttpReply, HttpRequest } from '../../runtime/transport.ts';
import type { Fault, Subject } from '../faults/faults.ts';
import { type CloudState, defineTransition, HttpError, type Row } from '../kit/index.ts';
import { type Call, dispatch, identify, refuse, unknownRoute } from './dispatch.ts';
import { proxyReply } from './foreign-replies.ts';

/** What the client gets for one call, after the scripted faults have been applied. */
export interface Outcome {
  /** A reply, or the code of the error that the client sees instead. */
  readonly result: HttpReply | 'ECONNRESET' | 'ETIMEDOUT';
  readonly delay?: number;
}

const applyLateRequest = defineTransition<HttpRequest>('sandbox.landRequest', (cloud, request) => {
  dispatch(cloud, identify(cloud, request));
});

/** What a fault's `target` is matched against: the ids and names of the objects in the path, and any name in the body. */
function subjectOf(cloud: CloudState, { name, match, json }: Call): Subject {
  const ids = Object.values(match?.params ?? {});
  const records = [...cloud.database.tables()].flatMap((table) => ids.map((id) => table.get(id)));
  const sent = isJsonObject(json) ? [json, ...Object.values(json).filter(isJsonObject)] : [];
  const names = [...records, ...sent].map((record) => (record as (Row & { name?: unknown }) | undefined)?.name);
  return { call: name, aliases: [...ids, ...names.filter((text) => typeof text === 'string')] };
}

function scriptedReply(call: Call, { spec }: Fault): HttpReply {
  const headers = spec.retryAfter === undefined ? undefined : { 'retry-after': String(spec.retryAfter) };
  const message = spec.message ?? `A scripted fault refused ${call.name}.`;
  return refuse(call, new HttpError(Number(spec.status), message, spec.type, headers));
}

function resultOf(cloud: CloudState, call: Call, subject: Subject): Outcome['result'] {
  const { faults } = cloud;
  if (faults.take('drop-request', subject)) return 'ECONNRESET';
  const answer = faults.take('answer', subject);
  if (answer) return scriptedReply(call, answer);
  const proxied = faults.take('proxy-reply', subject);
  if (proxied) return proxyReply(proxied.spec);
  if (faults.take('unknown-route', subject)) return unknownRoute(call);
  const late = faults.take('land-late', subject);
  if (late) {
    const { method, url, headers, body } = call.request;
    applyLateRequest(cloud, late.by, { method, url, headers, body });
    return 'ETIMEDOUT';
  }
  const reply = dispatch(cloud, call);
  if (faults.take('drop-reply', subject)) return 'ECONNRESET';
  const overwritten = faults.take('proxy-reply-after-effect', subject);
  if (overwritten) return proxyReply(overwritten.spec);
  const replaced = faults.take('answer-after-effect', subject);
  return replaced ? scriptedReply(call, replaced) : reply;
}

export function exchange(cloud: CloudState, call: Call): Outcome {
  if (cloud.faults.all.length === 0) return { result: dispatch(cloud, call) };
  const subject = subjectOf(cloud, call);
  return { result: resultOf(cloud, call, subject), delay: cloud.faults.take('slow-reply', subject)?.by };
}
