import { STATUS_CODES } from 'node:http';
import type { JsonObject } from '../../runtime/json.ts';

/** A request that the API turns down. `type` is Heat's name for the error, which clients match on. */
export class ApiError extends Error {
  override readonly name = 'ApiError';
  readonly status: number;
  readonly type: string;
  readonly headers: Readonly<Record<string, string>>;

  constructor(status: number, type: string, message: string, headers: Record<string, string> = {}) {
    super(message);
    this.status = status;
    this.type = type;
    this.headers = headers;
  }
}

/** An error that Heat names after its status alone: `HTTPBadRequest`. */
export const httpError = (status: number, message: string, headers?: Record<string, string>): ApiError =>
  new ApiError(status, `HTTP${STATUS_CODES[status]?.replaceAll(' ', '') ?? 'Error'}`, message, headers);

export const badRequest = (message: string): ApiError => httpError(400, message);

export const forbidden = (action: string): ApiError =>
  new ApiError(403, 'Forbidden', `You are not authorized to use ${action}.`);

export const entityNotFound = (entity: string, name: string): ApiError =>
  new ApiError(404, 'EntityNotFound', `The ${entity} (${name}) could not be found.`);

export const notSupported = (feature: string): ApiError =>
  new ApiError(400, 'NotSupported', `${feature} is not supported.`);

export const limitExceeded = (detail: string): ApiError =>
  new ApiError(400, 'RequestLimitExceeded', `Request limit exceeded: ${detail}`);

const EXPLANATIONS: Readonly<Record<number, string>> = {
  401: 'The request carries no valid token.',
  403: 'Access was denied to this resource.',
  404: 'The resource could not be found.',
  409: 'The request conflicts with the state of the resource.',
  429: 'Too many requests are waiting; try again later.',
  500: 'The server failed; its log has the cause under this request id.',
  503: 'Something that the server depends on is unavailable; try again later.',
};

// A message may quote what the client sent, which may be megabytes.
const MAX_MESSAGE_LENGTH = 8000;

export function errorBody({ status, type, message }: ApiError): JsonObject {
  return {
    code: status,
    title: STATUS_CODES[status],
    explanation: EXPLANATIONS[status] ?? 'The request is malformed or otherwise incorrect.',
    error: {
      type,
      traceback: null,
      message: message.length > MAX_MESSAGE_LENGTH ? `${message.slice(0, MAX_MESSAGE_LENGTH)}…` : message,
    },
  };
}
