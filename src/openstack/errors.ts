import type { HttpMethod } from '../runtime/transport.ts';

export interface CloudErrorDetails {
  readonly service: string;
  readonly method: HttpMethod;
  readonly url: string;
  /** Zero when the service's answer did not come. */
  readonly status: number;
  /** The status of a reply that came instead of the service's answer, such as a proxy's page. */
  readonly foreignStatus?: number;
  /** The service's own name for the error, such as Neutron's `PortInUse`. */
  readonly type?: string;
  /** The service's own words. */
  readonly reason: string;
  readonly quotaExceeded?: boolean;
  /** The connection was never made, so the request had no effect. */
  readonly neverSent?: boolean;
}

export const displayName = (service: string): string => service.charAt(0).toUpperCase() + service.slice(1);

/** A request that a service refused or did not answer. */
export class CloudError extends Error {
  override readonly name = 'CloudError';
  readonly details: CloudErrorDetails;
  readonly status: number;
  readonly type: string | undefined;
  readonly reason: string;

  /** `redact` masks secrets in the message, which is what gets shown and logged. */
  constructor(details: CloudErrorDetails, redact: (text: string) => string = String) {
    const { service, status, reason } = details;
    const outcome = status === 0 ? 'did not answer' : `answered ${status}`;
    super(`${displayName(service)} ${outcome}: ${redact(reason)}`);
    this.details = details;
    this.status = status;
    this.type = details.type;
    this.reason = reason;
  }
}

/** There are no usable credentials: missing, malformed, refused, or a bare token that has expired. */
export class CredentialError extends Error {
  override readonly name = 'CredentialError';
}

/** A name matches no object or several, or the cloud lacks a service that is needed. */
export class LookupError extends Error {
  override readonly name = 'LookupError';
  readonly problem: 'missing' | 'ambiguous' | 'no-service';

  constructor(problem: LookupError['problem'], message: string) {
    super(message);
    this.problem = problem;
  }
}

export const hasStatus = (error: unknown, ...statuses: number[]): error is CloudError =>
  error instanceof CloudError && statuses.includes(error.status);

export const isNotFound = (error: unknown): error is CloudError => hasStatus(error, 404);

/** A 409 that is not Neutron's way of saying "over quota". */
export const isConflict = (error: unknown): error is CloudError =>
  hasStatus(error, 409) && !error.details.quotaExceeded;

/** True if the request may succeed later: no answer from the service, a rate limit, or a 5xx other than 501. */
export const isOutage = (error: unknown): error is CloudError =>
  error instanceof CloudError &&
  (error.status === 0 || error.status === 408 || error.status === 429 || (error.status >= 500 && error.status !== 501));

/** The result, or `undefined` if the service said that the object does not exist. */
export async function ignoreNotFound<T>(request: Promise<T>): Promise<T | undefined> {
  try {
    return await request;
  } catch (error) {
    if (isNotFound(error)) return undefined;
    throw error;
  }
}

/** A 404 that is not about the object. Only a caller that can do without the route may ignore it. */
export const isUnknownRoute = (error: unknown): error is CloudError =>
  error instanceof CloudError && error.details.foreignStatus === 404;
