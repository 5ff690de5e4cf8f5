import type { Clock } from '../../runtime/clock.ts';

export interface LocationOptions {
  /** A file's path, `:memory:` or a `postgres://` URL. */
  readonly location: string;
  readonly clock: Clock;
  /** How long to wait for a state that is locked or unreachable. Default: 30 seconds. */
  readonly patienceMilliseconds?: number;
}

export const DEFAULT_PATIENCE_MILLISECONDS = 30_000;
export const IN_MEMORY = ':memory:';

export function isPostgresUrl(location: string): boolean {
  return /^postgres(ql)?:\/\//.test(location);
}
