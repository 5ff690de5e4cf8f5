export type HttpMethod = 'GET' | 'HEAD' | 'POST' | 'PUT' | 'PATCH' | 'DELETE';

export const isRead = (method: HttpMethod): boolean => method === 'GET' || method === 'HEAD';

/**
 * Milliseconds that a connection to one of a host's addresses may take before the next address is tried. Node gives up
 * after 250, which is less than a round trip to a distant cloud.
 */
export const ADDRESS_TIMEOUT = 2500;

/** How a server's certificate is verified, in place of the transport's own settings. */
export interface Trust {
  /** PEM text; by default the system's authorities are trusted. */
  readonly ca?: string;
  readonly insecure: boolean;
}

export interface HttpRequest {
  readonly method: HttpMethod;
  readonly url: string;
  /** Names are lower case. */
  readonly headers: Readonly<Record<string, string>>;
  readonly body?: string;
  readonly signal?: AbortSignal;
  readonly trust?: Trust;
}

export interface HttpReply {
  readonly status: number;
  /** Names are lower case. */
  readonly headers: Readonly<Record<string, string>>;
  readonly body: string;
}

/** Carries one request. It rejects only when no reply came, with Node's `code` (`ECONNRESET`, ...) on the error. */
export type Transport = (request: HttpRequest) => Promise<HttpReply>;
