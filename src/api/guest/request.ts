import type { FastifyRequest } from 'fastify';
import type { GuestAuthenticator } from '../../app/guests/guest-authenticator.ts';
import type { Json } from '../../runtime/json.ts';
import { chargeForText } from '../../runtime/work-budget.ts';
import type { Limits } from '../../template/limits.ts';
import { toPlain } from '../../template/value/plain.ts';
import { type ApiError, badRequest, httpError } from '../http/api-error.ts';
import { parseBody } from '../http/body.ts';
import type { Threads } from '../threads/threads.ts';

export interface GuestServices {
  readonly guestAuthenticator: GuestAuthenticator;
  readonly limits: Limits;
  /** Where large requests are answered. Absent if this thread answers all. */
  readonly threads?: Threads;
  /** Where guests are told to find this server. */
  url(): string | undefined;
}

/** Without worker threads, signals are parsed on the thread that answers everybody. */
const MAX_SIGNAL_VALUES = 25_000;

export const denied = (): ApiError => httpError(403, 'User is not authorized to perform action');

export function queryOf({ query }: FastifyRequest): Record<string, string> {
  const params = query as Record<string, string>;
  if (Object.values(params).some(Array.isArray)) throw badRequest('A parameter is given more than once.');
  return params;
}

/** Agents send JSON under any content type, or under none. */
export function parseSignal(text: string, limits: Limits): Json {
  chargeForText(text.length);
  const valueNodes = Math.min(limits.valueNodes, MAX_SIGNAL_VALUES);
  const payload = parseBody(text, { ...limits, valueNodes });
  return payload ? toPlain(payload) : null;
}
