import { delimiter } from 'node:path';
import type { OpenOptions } from '../app/open.ts';
import { DEFAULT_LIMITS, type Limits } from '../template/limits.ts';
import { UsageError } from './exit.ts';
import type { Io } from './io.ts';
import { shellQuoted } from './render/text.ts';

/** The flags that every command takes. */
export interface GlobalOptions {
  readonly osCloud?: string;
  readonly osRegionName?: string;
  readonly server?: string;
  readonly state?: string;
  readonly keyFile?: string;
  readonly plugin?: readonly string[];
  readonly signalUrl?: string;
  readonly signalListen?: string;
  readonly faults?: string;
  readonly limit?: readonly string[];
  readonly maskSecrets?: boolean;
  readonly debug?: boolean;
}

export interface Settings extends OpenOptions {
  readonly limits: Limits;
  /** Those that the user has set. A server has other defaults for the rest. */
  readonly givenLimits: Partial<Limits>;
  /** The server to run stack commands through, in place of a state. */
  readonly server?: string;
}

const kebab = (name: string): string => name.replace(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`);

export const LIMIT_NAMES: readonly string[] = Object.keys(DEFAULT_LIMITS);

function parseLimit(setting: string): [string, number] {
  const [, name = '', value = ''] = /^([^=]*)=?(.*)$/s.exec(setting.trim()) ?? [];
  const key = LIMIT_NAMES.find((known) => kebab(known) === kebab(name));
  if (!key) {
    throw new UsageError(
      `There is no limit "${name}". The limits are ${LIMIT_NAMES.join(', ')}. Dashed spellings such as file-bytes work too.`,
    );
  }
  if (!/^\d{1,15}$/.test(value)) throw new UsageError(`The limit ${name} must be a whole number, not "${value}".`);
  return [key, Number(value)];
}

function signalUrlOf({ signalUrl, signalListen }: GlobalOptions): string | undefined {
  if (signalListen && !signalUrl)
    throw new UsageError('--signal-listen needs --signal-url, to tell guests where to call.');
  if (signalUrl === undefined || (/^https?:\/\/[^?#]+$/.test(signalUrl) && URL.canParse(signalUrl)))
    return signalUrl?.replace(/\/+$/, '');
  throw new UsageError(`--signal-url takes a URL such as http://192.0.2.10:8000, not "${signalUrl}".`);
}

/** A flag overrides its environment variable, and `--state` also overrides `BRAZIER_SERVER`. */
export function readSettings({ env, cwd, clock, random }: Io, flags: GlobalOptions): Settings {
  const limits = [env.BRAZIER_LIMITS ?? '', ...(flags.limit ?? [])].flatMap((list) => list.split(','));
  const givenLimits = Object.fromEntries(limits.filter(Boolean).map(parseLimit));
  const signalUrl = signalUrlOf(flags);
  return {
    guests: { url: () => signalUrl },
    env: flags.osRegionName ? { ...env, OS_REGION_NAME: flags.osRegionName } : env,
    cwd,
    clock,
    random,
    cloud: flags.osCloud,
    server: flags.server ?? ((flags.state === undefined && env.BRAZIER_SERVER) || undefined),
    state: flags.state,
    keyFile: flags.keyFile,
    plugins: flags.plugin ?? env.BRAZIER_PLUGINS?.split(delimiter).filter(Boolean),
    faults: flags.faults,
    limits: { ...DEFAULT_LIMITS, ...givenLimits },
    givenLimits,
  };
}

/** A command line that reaches the same stacks as this one did. A database password is left out. */
export function commandLine(words: readonly string[], flags: GlobalOptions): string {
  const given = {
    '--os-cloud': [flags.osCloud],
    '--os-region-name': [flags.osRegionName],
    '--server': [flags.server],
    '--state': [
      flags.state?.replace(/^(\w+:\/\/[^:/@]*):.*@/, '$1:PASSWORD@').replace(/(password=)[^&]*/, '$1PASSWORD'),
    ],
    '--key-file': [flags.keyFile],
    '--signal-url': [flags.signalUrl],
    '--signal-listen': [flags.signalListen],
    '--plugin': flags.plugin ?? [],
    '--faults': [flags.faults],
    '--limit': flags.limit ?? [],
  };
  const repeated = Object.entries(given).flatMap(([flag, values]) =>
    values.flatMap((value) => (value ? [flag, value] : [])),
  );
  return ['brazier', ...words, ...repeated].map(shellQuoted).join(' ');
}
