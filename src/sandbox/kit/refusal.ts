import type { JsonObject } from '../../runtime/json.ts';

/** Thrown by a handler to answer with an error. The request's changes are undone. */
export class Refusal extends Error {
  override readonly name = 'Refusal';
  readonly status: number;
  /** The service's own name for the error, such as Neutron's `PortInUse`. */
  readonly type: string | undefined;
  readonly headers: Readonly<Record<string, string>>;

  constructor(status: number, message: string, type?: string, headers: Readonly<Record<string, string>> = {}) {
    // Refusals are routine answers, and a stack trace would be most of their cost.
    const { stackTraceLimit } = Error;
    Error.stackTraceLimit = 0;
    super(message);
    Error.stackTraceLimit = stackTraceLimit;
    this.status = status;
    this.type = type;
    this.headers = headers;
  }
}

export const badRequest = (message: string, type?: string): Refusal => new Refusal(400, message, type);
export const forbidden = (message: string, type?: string): Refusal => new Refusal(403, message, type);
export const notFound = (message: string, type?: string): Refusal => new Refusal(404, message, type);
export const conflict = (message: string, type?: string): Refusal => new Refusal(409, message, type);

export const unauthorized = (message = 'The request you have made requires authentication.'): Refusal =>
  new Refusal(401, message);

/** A service's way of writing an error. Text is sent as plain text. */
export type ErrorFormat = (refusal: Refusal) => JsonObject | string;
