import type { IncomingHttpHeaders } from 'node:http';
import type { SignedRequest } from '../../runtime/ec2-signature.ts';
import { type ApiError, httpError } from '../http/api-error.ts';
import type { Principal } from './policy.ts';

export interface Authenticator {
  /** Reads `X-Auth-Token`, and throws a 401 `ApiError` unless it is valid. `fresh` bypasses the cache of tokens. */
  authenticate(headers: IncomingHttpHeaders, options?: { fresh?: boolean }): Promise<Principal>;
  /** A token for whoever signed a request in Amazon's way. Undefined if the key or the signature is not valid. */
  exchangeSignature(request: SignedRequest): Promise<string | undefined>;
}

export function headerText(headers: IncomingHttpHeaders, name: string): string | undefined {
  const value = headers[name];
  return typeof value === 'string' && value !== '' ? value : undefined;
}

export const unauthorized = (challenge: string): ApiError =>
  httpError(401, 'The request you have made requires authentication.', { 'www-authenticate': challenge });
