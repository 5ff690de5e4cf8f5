import { randomBytes } from 'node:crypto';
import {
  closeSync,
  existsSync,
  fsyncSync,
  linkSync,
  mkdirSync,
  openSync,
  readFileSync,
  renameSync,
  rmSync,
  writeFileSync,
} from 'node:fs';
import { dirname } from 'node:path';
import { errorCode, errorText, StoreError, StoreSettingError } from '../contracts/errors.ts';
import { IN_MEMORY, isBucketUrl, isPostgresUrl } from '../contracts/location.ts';

const KEY_BYTES = 32;

export interface KeyOptions {
  /** Holds one key a line, the newest first. Default: a file beside a SQLite state, made with the state. */
  readonly keyFile?: string;
  /** The keys themselves, in place of a file: 32 bytes each in base64 or hex, separated by commas. */
  readonly key?: string;
}

/** Where the encryption keys are kept: never in the state itself. */
export interface KeySource {
  /** For messages. */
  readonly name: string;
  exists(): boolean;
  /** The newest first. */
  load(): Buffer[];
  /** Makes a first key if there is none. Only for a state that holds nothing yet. */
  createIfMissing(): void;
  /** Puts a new key in front; false if Brazier may not make keys for this state. */
  addKey(): boolean;
}

function parseKeys(text: string, name: string): Buffer[] {
  const words = text.match(/[^\s,]+/g) ?? [];
  const keys = words.map((word) => Buffer.from(word, /^[0-9a-f]{64}$/i.test(word) ? 'hex' : 'base64'));
  if (keys.length === 0 || keys.some((key) => key.length !== KEY_BYTES)) {
    throw new StoreSettingError(
      `Cannot use ${name}: a key is 32 bytes in base64 or hex, as from "openssl rand -base64 32".`,
    );
  }
  return keys;
}

function givenKeys(keys: Buffer[]): KeySource {
  return {
    name: 'the given key',
    exists: () => true,
    load: () => keys,
    createIfMissing: () => {},
    addKey: () => false,
  };
}

function syncFolder(path: string): void {
  if (process.platform === 'win32') return;
  const folder = openSync(path, 'r');
  try {
    fsyncSync(folder);
  } finally {
    closeSync(folder);
  }
}

/** Writes a new key followed by `older`. The file appears whole or not at all, and is on disk before anything is encrypted with it. */
function publishKeys(path: string, older: readonly Buffer[], publish: (draft: string, path: string) => void): void {
  const draft = `${path}.${randomBytes(6).toString('hex')}`;
  const text = [randomBytes(KEY_BYTES), ...older].map((key) => `${key.toString('base64')}\n`).join('');
  try {
    mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
    writeFileSync(draft, text, { mode: 0o600, flush: true });
    publish(draft, path);
    syncFolder(dirname(path));
  } catch (error) {
    const anotherWasFirst = errorCode(error) === 'EEXIST' && existsSync(path);
    if (!anotherWasFirst) throw new StoreError(`The key file ${path} cannot be written (${errorText(error)}).`);
  } finally {
    if (existsSync(draft)) rmSync(draft);
  }
}

function keysInFile(path: string): KeySource {
  const name = `the key file ${path}`;
  const read = (): string => {
    try {
      return readFileSync(path, 'utf8');
    } catch (error) {
      const problem = errorCode(error) === 'ENOENT' ? 'is missing' : `cannot be read (${errorText(error)})`;
      throw new StoreSettingError(
        `The state is encrypted, and ${name} ${problem}. Put it back, or name where the key is.`,
      );
    }
  };
  const load = (): Buffer[] => parseKeys(read(), name);
  return {
    name,
    exists: () => existsSync(path),
    load,
    createIfMissing: () => {
      if (!existsSync(path)) publishKeys(path, [], linkSync);
    },
    addKey: () => {
      publishKeys(path, load(), renameSync);
      return true;
    },
  };
}

/** A runner's disk may be thrown away, and a key that was made on it would be lost, and the state with it. */
function withoutNewKeys(keys: KeySource): KeySource {
  keys.load();
  return { ...keys, createIfMissing: () => {}, addKey: () => false };
}

/** The file that holds a state's keys, if one does. */
export function keyFileOf(location: string, { key, keyFile }: KeyOptions): string | undefined {
  if (key !== undefined) return undefined;
  return (
    keyFile ??
    (location === IN_MEMORY || isPostgresUrl(location) || isBucketUrl(location) ? undefined : `${location}.key`)
  );
}

export function keySource(location: string, options: KeyOptions): KeySource {
  const file = keyFileOf(location, options);
  if (file !== undefined) return isBucketUrl(location) ? withoutNewKeys(keysInFile(file)) : keysInFile(file);
  if (options.key !== undefined) return givenKeys(parseKeys(options.key, 'the given key'));
  if (location === IN_MEMORY) return givenKeys([randomBytes(KEY_BYTES)]);
  if (isBucketUrl(location)) {
    throw new StoreSettingError(
      'A state in a bucket needs a key, and never makes one. Make it once with "openssl rand -base64 32", keep it ' +
        'safe, and give it to every runner in BRAZIER_KEY or --key-file.',
    );
  }
  throw new StoreSettingError(
    'A PostgreSQL state needs a key or a key file, the same for every process that shares it.',
  );
}
