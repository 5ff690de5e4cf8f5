import { homedir } from 'node:os';
import { isAbsolute, join, resolve } from 'node:path';
import { type Clock, systemClock } from '../runtime/clock.ts';
import { checkLocation, IN_MEMORY, isBucketUrl, isPostgresUrl } from '../store/contracts/location.ts';
import type { StoreOptions } from '../store/open.ts';

export interface StateOptions {
  /** A file, a `postgres://` or `s3://` URL, or `:memory:`. Default: `BRAZIER_STATE`, else a file in the XDG state folder. */
  readonly state?: string;
  /** Default: `BRAZIER_KEY` or `BRAZIER_KEY_FILE`, else a file that is made with the state. */
  readonly keyFile?: string;
  /** Default: the process's. */
  readonly env?: Readonly<Record<string, string | undefined>>;
  /** What relative paths start from. Default: the process's. */
  readonly cwd?: string;
  readonly clock?: Clock;
}

export function stateFolder({ env = process.env }: StateOptions): string {
  const { XDG_STATE_HOME: given, HOME: home } = env;
  return join(given && isAbsolute(given) ? given : join(home || homedir(), '.local', 'state'), 'brazier');
}

/** Makes a file's path absolute. The location is checked first, before any file is named after it. */
export function resolveLocation(location: string, cwd: string = process.cwd()): string {
  checkLocation(location);
  return location === IN_MEMORY || location.includes('://') ? location : resolve(cwd, location);
}

/** Where the state and its key are, from options, variables and defaults in that order. */
export function locateState(options: StateOptions): StoreOptions {
  const { env = process.env, cwd = process.cwd(), clock = systemClock } = options;
  const location = resolveLocation(options.state ?? (env.BRAZIER_STATE || join(stateFolder(options), 'state.db')), cwd);
  if (options.keyFile === undefined && env.BRAZIER_KEY) return { location, clock, env, key: env.BRAZIER_KEY };
  const usual = isPostgresUrl(location) ? join(stateFolder(options), 'postgres.key') : undefined;
  const keyFile = options.keyFile ?? (env.BRAZIER_KEY_FILE || usual);
  return { location, clock, env, keyFile: keyFile && resolve(cwd, keyFile) };
}

/** Where the sandbox is kept between commands: beside the state, and for as long. */
export function locateSandbox(options: StateOptions): string | undefined {
  const { location } = locateState(options);
  if (location === IN_MEMORY) return undefined;
  if (isBucketUrl(location)) return join(stateFolder(options), 's3.sandbox');
  return isPostgresUrl(location) ? join(stateFolder(options), 'postgres.sandbox') : `${location}.sandbox`;
}
