import type { FastifyRequest } from 'fastify';
import type { GuestAuthenticator } from '../../app/guests/guest-authenticator.ts';
import type { Json } from '../../runtime/json.ts';
import type { Limits } from '../../template/limits.ts';
import { toPlain } from '../../template/value/plain.ts';
import { type ApiError, badRequest, httpError } from '../http/api-error.ts';
import { parseBody, readText } from '../http/body.ts';

export interface GuestServices {
  readonly guestAuthenticator: GuestAuthenticator;
  readonly limits: Limits;
  /** Where guests are told to find this server. */
  url(): string | undefined;
}

/** A deployment's outputs hold all that its script printed. */
const MAX_SIGNAL_BYTES = 4 * 1024 * 1024;

/** Guests' signals are parsed on the main thread, which must stay free for others. */
const MAX_SIGNAL_VALUES = 25_000;

export const denied = (): ApiError => httpError(403, 'User is not authorized to perform action');

export function queryOf({ query }: FastifyRequest): Record<string, string> {
  const params = query as Record<string, string>;
  if (Object.values(params).some(Array.isArray)) throw badRequest('A parameter is given more than once.');
  return params;
}

/** Agents send JSON under any content type, or under none. */
export async function readSignal(request: FastifyRequest, limits: Limits): Promise<Json> {
  const valueNodes = Math.min(limits.valueNodes, MAX_SIGNAL_VALUES);
  const payload = parseBody(await readText(request.raw, MAX_SIGNAL_BYTES), { ...limits, valueNodes });
  return payload ? toPlain(payload) : null;
}
