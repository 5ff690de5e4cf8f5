import type { IncomingHttpHeaders } from 'node:http';
import { type ApiError, httpError } from '../http/api-error.ts';
import type { Principal } from './policy.ts';

export interface Authenticator {
  /** Reads `X-Auth-Token`. Throws a 401 `ApiError`. */
  authenticate(headers: IncomingHttpHeaders): Promise<Principal>;
}

export function headerText(headers: IncomingHttpHeaders, name: string): string | undefined {
  const value = headers[name];
  return typeof value === 'string' && value !== '' ? value : undefined;
}

export const unauthorized = (challenge: string): ApiError =>
  httpError(401, 'The request you have made requires authentication.', { 'www-authenticate': challenge });
