import type { JsonObject } from '../../runtime/json.ts';

/** Thrown by a handler to answer with an error. The request's changes are undone. */
export class HttpError extends Error {
  override readonly name = 'HttpError';
  readonly status: number;
  /** The service's own name for the error, such as Neutron's `PortInUse`. */
  readonly type: string | undefined;
  readonly headers: Readonly<Record<string, string>>;

  constructor(status: number, message: string, type?: string, headers: Readonly<Record<string, string>> = {}) {
    // Error replies are routine, and capturing a stack trace would be most of their cost.
    const { stackTraceLimit } = Error;
    Error.stackTraceLimit = 0;
    super(message);
    Error.stackTraceLimit = stackTraceLimit;
    this.status = status;
    this.type = type;
    this.headers = headers;
  }
}

export const badRequest = (message: string, type?: string): HttpError => new HttpError(400, message, type);
export const forbidden = (message: string, type?: string): HttpError => new HttpError(403, message, type);
export const notFound = (message: string, type?: string): HttpError => new HttpError(404, message, type);
export const conflict = (message: string, type?: string): HttpError => new HttpError(409, message, type);

export const unauthorized = (message = 'The request you have made requires authentication.'): HttpError =>
  new HttpError(401, message);

/** Writes an error in one service's format. A string is sent as plain text, an object as JSON. */
export type ErrorFormat = (error: HttpError) => JsonObject | string;
