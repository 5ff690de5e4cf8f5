import { isJsonObject, type JsonObject, parseJson } from '../../runtime/json.ts';
import type { HttpReply } from '../../runtime/transport.ts';

export interface ErrorResponse {
  readonly type?: string;
  readonly reason: string;
  readonly quotaExceeded: boolean;
  /** The request had no effect, and may be sent again after a pause. */
  readonly rateLimited: boolean;
  /** In milliseconds, if the service named a pause. */
  readonly retryAfter?: number;
}

const MESSAGE_KEYS = ['message', 'faultstring', 'description', 'detail', 'title'];
const LONGEST_REASON = 1000;
const ENTITIES: Readonly<Record<string, string>> = { amp: '&', lt: '<', gt: '>', quot: '"', '#x27': "'", '#39': "'" };

/** Makes sense of an error reply from any service, or from a proxy in front of one. */
export function readErrorResponse({ status, headers, body }: HttpReply, now: number): ErrorResponse {
  const fault = faultIn(parseJson(body));
  const type = typeof fault?.type === 'string' ? fault.type : undefined;
  const reason = (fault ? wordsOf(fault) : withoutMarkup(body)).slice(0, LONGEST_REASON) || 'no reason was given';
  const retryAfter = pauseOf(headers['retry-after'] ?? String(fault?.retryAfter ?? ''), now);
  // Cinder's quota refusal is a 413 too, but with a pause of zero.
  const rateLimited = status === 429 || status === 498 || (status === 413 && retryAfter !== undefined);
  const soundsLikeQuota = status === 413 ? /quota|exceed|limit/i : /quota/i;
  const quotaExceeded =
    !rateLimited &&
    (/^over_?quota$/i.test(type ?? '') || ((status === 403 || status === 413) && soundsLikeQuota.test(reason)));
  return { type, reason, quotaExceeded, rateLimited, retryAfter };
}

/** The object that holds the message: the body itself, or one wrapped in a key such as `NeutronError`. */
function faultIn(body: unknown): JsonObject | undefined {
  if (!isJsonObject(body)) return undefined;
  // Keystone answers a correct password with a receipt if the account needs further factors.
  if (Array.isArray(body.required_auth_methods)) {
    const choices = body.required_auth_methods.map((methods) => [methods].flat().join(' and '));
    return { type: 'MissingAuthMethods', message: `the account needs ${choices.join(', or ')}` };
  }
  // Ironic writes its fault as JSON inside a string.
  const members = Object.values({ ...body, error_message: unquoted(body.error_message) });
  const wrapped = members.flatMap((each) => (Array.isArray(each) ? each : [each]));
  const fault = [...wrapped, body].find(
    (each): each is JsonObject => isJsonObject(each) && MESSAGE_KEYS.some((key) => typeof each[key] === 'string'),
  );
  if (fault) return fault;
  const text = wrapped.find((each) => typeof each === 'string');
  return text === undefined ? undefined : { ...body, message: body.type ?? text };
}

const unquoted = (value: unknown): unknown => (typeof value === 'string' && parseJson(value)) || value;

function wordsOf(fault: JsonObject): string {
  const message = String(MESSAGE_KEYS.map((key) => fault[key]).find((each) => typeof each === 'string'));
  // Designate lists what its schema objects to beside the message, or in its place.
  const listed = isJsonObject(fault.errors) && Array.isArray(fault.errors.errors) ? fault.errors.errors : [];
  const details = listed.map((each) => (isJsonObject(each) ? each.message : undefined)).filter(Boolean);
  return [message.includes('<br') ? withoutMarkup(message) : message.trim(), ...details].join(': ');
}

function withoutMarkup(text: string): string {
  return text
    .slice(0, 20 * LONGEST_REASON)
    .replace(/<(head|style|script)\b.*?<\/\1>/gis, ' ')
    .replace(/<[a-z/!][^<>]*>/gi, ' ')
    .replace(/&(amp|lt|gt|quot|#x27|#39);/g, (_entity, name: string) => ENTITIES[name] as string)
    .replace(/\s+/g, ' ')
    .trim();
}

/** `Retry-After` is seconds or a date. */
function pauseOf(text: string, now: number): number | undefined {
  const pause = Number.isNaN(Number(text)) ? Date.parse(text) - now : Number(text) * 1000;
  return pause > 0 ? pause : undefined;
}
