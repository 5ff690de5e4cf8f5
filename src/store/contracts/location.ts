import type { Clock } from '../../runtime/clock.ts';
import { StoreSettingError, unsupportedStoreError } from './errors.ts';

export type Environment = Readonly<Record<string, string | undefined>>;

export interface LocationOptions {
  /** A file's path, `:memory:`, a `postgres://` URL or `s3://BUCKET/PREFIX`. */
  readonly location: string;
  readonly clock: Clock;
  /** Holds the `AWS_*` variables, for a state in a bucket. Default: the process's. */
  readonly env?: Environment;
  /** How long to wait for a state that is locked or unreachable. Default: 30 seconds. */
  readonly patienceMilliseconds?: number;
}

export const DEFAULT_PATIENCE_MILLISECONDS = 30_000;
/** A server that has never answered is more likely misnamed than restarting, so it is waited for only this long. */
export const FIRST_CONTACT_MILLISECONDS = 2_000;
export const IN_MEMORY = ':memory:';

export function isPostgresUrl(location: string): boolean {
  return /^postgres(ql)?:\/\//.test(location);
}

export function isBucketUrl(location: string): boolean {
  return location.startsWith('s3://');
}

/** Refuses what is no kind of state. A mistyped URL must not become the name of a new, empty file. */
export function checkLocation(location: string): void {
  if (isPostgresUrl(location) || isBucketUrl(location)) return;
  const [, scheme, slashes] = /^([a-z][a-z0-9+]*):(\/\/)?/i.exec(location) ?? [];
  if (scheme === 'swift') throw unsupportedStoreError('Swift', "Swift's own API has no If-Match on PUT");
  const refuse = (given: string): never => {
    throw new StoreSettingError(`The state must be a file, a postgres:// URL or an s3:// URL, not ${given}.`);
  };
  if (slashes) refuse(`a ${scheme}:// URL`);
  if (/^(s3|postgres(ql)?):/i.test(location)) refuse(`${scheme}: without two slashes`);
  if (location === '') refuse('an empty name');
}
