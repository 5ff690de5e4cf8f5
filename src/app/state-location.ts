import { homedir } from 'node:os';
import { isAbsolute, join, resolve } from 'node:path';
import { type Clock, systemClock } from '../runtime/clock.ts';
import { IN_MEMORY, isPostgresUrl } from '../store/contracts/location.ts';
import type { StoreOptions } from '../store/open.ts';

export interface StateOptions {
  /** A file, a `postgres://` URL or `:memory:`. Default: `BRAZIER_STATE`, else a file in the XDG state folder. */
  readonly state?: string;
  /** Default: `BRAZIER_KEY` or `BRAZIER_KEY_FILE`, else a file that is made with the state. */
  readonly keyFile?: string;
  /** Default: the process's. */
  readonly env?: Readonly<Record<string, string | undefined>>;
  /** What relative paths start from. Default: the process's. */
  readonly cwd?: string;
  readonly clock?: Clock;
}

function stateFolder({ env = process.env }: StateOptions): string {
  const { XDG_STATE_HOME: given, HOME: home } = env;
  return join(given && isAbsolute(given) ? given : join(home || homedir(), '.local', 'state'), 'brazier');
}

/** A file's path becomes absolute; anything else is left for the store to judge. */
export function resolveLocation(location: string, cwd: string = process.cwd()): string {
  return location === '' || location === IN_MEMORY || location.includes('://') ? location : resolve(cwd, location);
}

/** Where the state and its key are, from options, variables and defaults in that order. */
export function locateState(options: StateOptions): StoreOptions {
  const { env = process.env, cwd = process.cwd(), clock = systemClock } = options;
  const location = resolveLocation(options.state ?? (env.BRAZIER_STATE || join(stateFolder(options), 'state.db')), cwd);
  if (options.keyFile === undefined && env.BRAZIER_KEY) return { location, clock, key: env.BRAZIER_KEY };
  const usual = isPostgresUrl(location) ? join(stateFolder(options), 'postgres.key') : undefined;
  const keyFile = options.keyFile ?? (env.BRAZIER_KEY_FILE || usual);
  return { location, clock, keyFile: keyFile && resolve(cwd, keyFile) };
}

/** Where the sandbox is kept between commands: beside the state, and for as long. */
export function locateSandbox(options: StateOptions): string | undefined {
  const { location } = locateState(options);
  if (location === IN_MEMORY) return undefined;
  return isPostgresUrl(location) ? join(stateFolder(options), 'postgres.sandbox') : `${location}.sandbox`;
}
