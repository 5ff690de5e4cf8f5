export type HttpMethod = 'GET' | 'HEAD' | 'POST' | 'PUT' | 'PATCH' | 'DELETE';

export const isRead = (method: HttpMethod): boolean => method === 'GET' || method === 'HEAD';

export interface HttpRequest {
  readonly method: HttpMethod;
  readonly url: string;
  /** Names are lower case. */
  readonly headers: Readonly<Record<string, string>>;
  readonly body?: string;
  readonly signal?: AbortSignal;
}

export interface HttpReply {
  readonly status: number;
  /** Names are lower case. */
  readonly headers: Readonly<Record<string, string>>;
  readonly body: string;
}

/** Carries one request. It rejects only when no reply came, with Node's `code` (`ECONNRESET`, ...) on the error. */
export type Transport = (request: HttpRequest) => Promise<HttpReply>;
