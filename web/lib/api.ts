import { getToken, setToken } from './token.ts';

export class RequestError extends Error {
  /** 0 if there was no answer. */
  readonly status: number;

  constructor(status: number, message: string) {
    super(message);
    this.status = status;
  }
}

/** True if the same request may succeed later, which one that the server has refused will not. */
export const isRetryable = (error: unknown): boolean =>
  !(error instanceof RequestError) || error.status === 0 || error.status === 429 || error.status >= 500;

export interface RequestOptions {
  /** With a body the request is a POST, otherwise a GET. */
  readonly body?: object;
  readonly signal?: AbortSignal;
  /** A token to use instead of the stored one. */
  readonly token?: string;
}

/** Throws a `RequestError` unless the answer is a success. */
export async function send(path: string, { body, signal, token = getToken() }: RequestOptions = {}): Promise<Response> {
  const response = await fetch(`api/${path}`, {
    method: body ? 'POST' : 'GET',
    headers: { ...(token && { 'x-auth-token': token }), ...(body && { 'content-type': 'application/json' }) },
    body: body && JSON.stringify(body),
    signal,
  }).catch(() => {
    throw new RequestError(0, 'The server cannot be reached.');
  });
  if (response.ok) return response;
  if (response.status === 401 && token && token === getToken()) setToken(undefined, { refused: true });
  const answer = (await response.json().catch(() => undefined)) as { error?: { message?: string } } | undefined;
  throw new RequestError(response.status, answer?.error?.message ?? `The server answered ${response.status}.`);
}

export async function request<T>(path: string, options?: RequestOptions): Promise<T> {
  return (await send(path, options)).json() as Promise<T>;
}

export const stackPath = (stack: string, below = ''): string => `stacks/${encodeURIComponent(stack)}${below}`;

export const messageOf = (error: unknown): string => (error instanceof Error ? error.message : String(error));
