import { chmodSync, closeSync, existsSync, mkdirSync, openSync, rmSync, statSync } from 'node:fs';
import { dirname } from 'node:path';
import { StoreSettingError } from '../contracts/errors.ts';

const PAGE_BYTES = 4096;

/** This file exists from before a state file is made until it has its tables, so only then may the state be empty. */
const creationMarker = (path: string): string => `${path}-creating`;

const touch = (path: string): void => closeSync(openSync(path, 'a', 0o600));

export function truncatedError(path: string): StoreSettingError {
  return new StoreSettingError(
    `The state ${path} has been emptied or cut short, so Brazier no longer knows which objects are its stacks'. ` +
      'Move the file aside, then run "brazier state restore BACKUP", or start afresh if it never held a stack.',
  );
}

/** Makes the file if there is none. Returns whether its creation, now or by a run that was killed, is unfinished. */
export function createIfMissing(path: string): boolean {
  mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
  // Closing any descriptor of a file drops this process's locks on it, so an existing state is never opened here.
  if (!existsSync(path)) for (const file of [creationMarker(path), path]) touch(file);
  if (!statSync(path).isFile()) throw new StoreSettingError(`The state must be a file, and ${path} is not one.`);
  return existsSync(creationMarker(path));
}

export function finishCreation(path: string): void {
  rmSync(creationMarker(path), { force: true });
}

/** SQLite does not notice these cases: it takes an empty file for a new one, and pads a partial page with zeros. */
export function isTruncated(path: string): boolean {
  // A full disk can leave a partial page, whose whole content is then still in the write-ahead log.
  const hasLog = Boolean(statSync(`${path}-wal`, { throwIfNoEntry: false })?.size);
  const { size } = statSync(path);
  return size < PAGE_BYTES || (size % PAGE_BYTES !== 0 && !hasLog);
}

/** SQLite gives new side files the mode of the main one. */
export function keepPrivate(path: string): void {
  for (const file of [path, `${path}-wal`, `${path}-shm`]) {
    const found = statSync(file, { throwIfNoEntry: false });
    if (found && found.mode & 0o077 && found.uid === process.getuid?.()) chmodSync(file, found.mode & 0o700);
  }
}
