import { createHash } from 'node:crypto';
import { mkdir, readFile, rm, stat, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { IN_MEMORY } from '../../app/state.ts';
import { locateState, type StateOptions, stateFolder } from '../../app/state-location.ts';
import type { Random } from '../../runtime/random.ts';
import { SettingsError } from '../config-files.ts';
import { SECRET_FORMAT } from '../settings.ts';

export interface SecretOptions extends StateOptions {
  /** Replace the stored secret, which signs everybody out. */
  readonly newSecret?: boolean;
}

/** The stored secret, unless it is damaged or other users could have read it. */
async function readSecret(file: string): Promise<string | undefined> {
  const found = await stat(file).catch(() => undefined);
  if (!found) return undefined;
  if (found.mode & 0o077)
    throw new SettingsError(`other users can read the secret in ${file}: start with --new-secret`);
  const secret = (await readFile(file, 'utf8')).trim();
  return SECRET_FORMAT.test(secret) ? secret : undefined;
}

/**
 * Personal mode's secret, which stays the same across restarts so that open pages and saved `clouds.yaml` files keep
 * working. It is in a file of the user's and not in the state, which others may share. Each state and cloud has its own.
 */
export async function personalSecret(options: SecretOptions, cloudName: string, random: Random): Promise<string> {
  const fresh = `s${random.hex(40)}`;
  const { location } = locateState(options);
  if (location === IN_MEMORY) return fresh;
  const name = createHash('sha256').update(`${location} ${cloudName}`).digest('hex').slice(0, 16);
  const file = join(stateFolder(options), 'secrets', name);
  try {
    const stored = options.newSecret ? undefined : await readSecret(file);
    if (stored) return stored;
    await mkdir(dirname(file), { recursive: true, mode: 0o700 });
    // The mode applies only to a new file.
    await rm(file, { force: true });
    await writeFile(file, `${fresh}\n`, { mode: 0o600 });
    return fresh;
  } catch (error) {
    const { code } = error as NodeJS.ErrnoException;
    throw code ? new SettingsError(`cannot keep the secret in ${file} (${code}): set BRAZIER_SECRET instead`) : error;
  }
}
