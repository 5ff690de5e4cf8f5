import { mkdirSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { resolve } from 'node:path';
import { decodeText } from '../runtime/decode-text.ts';
import type { Json } from '../runtime/json.ts';
import type { Context } from './context.ts';
import { UsageError } from './exit.ts';

/** "no such file or directory", from Node's "ENOENT: no such file or directory, open '…'". */
function cause(error: unknown): string {
  return (error as Error).message.replace(/^E[A-Z]+: ([^,]*).*/s, '$1');
}

export function readText({ cwd }: Context, file: string): string {
  let bytes: Buffer;
  try {
    bytes = readFileSync(resolve(cwd, file));
  } catch (error) {
    throw new UsageError(`${file} cannot be read: ${cause(error)}.`);
  }
  return decodeText(bytes, file);
}

export function parseJson(text: string, origin: string): Json {
  try {
    return JSON.parse(text);
  } catch (error) {
    throw new UsageError(`${origin} is not JSON: ${cause(error)}.`);
  }
}

export function makeFolder({ cwd }: Context, folder: string): void {
  try {
    mkdirSync(resolve(cwd, folder), { recursive: true });
  } catch (error) {
    throw new UsageError(`The folder ${folder} cannot be made: ${cause(error)}.`);
  }
}

/** Never overwrites, and returns once the text is on disk. */
export function writeNewFile({ cwd }: Context, file: string, text: string, mode = 0o666): void {
  try {
    writeFileSync(resolve(cwd, file), text, { flag: 'wx', mode, flush: true });
  } catch (error) {
    throw new UsageError(`${file} cannot be written: ${cause(error)}.`);
  }
}

/** Writes a private file. It overwrites only an empty file or one of the same kind, so that a typo destroys nothing. */
export function replaceFile(context: Context, file: string, text: string, isSameKind: (text: string) => boolean): void {
  const path = resolve(context.cwd, file);
  const old = statSync(path, { throwIfNoEntry: false });
  if (old?.isFile() && old.size > 0 && !isSameKind(readFileSync(path, 'utf8'))) {
    throw new UsageError(`${file} exists and is another kind of file, so it is not overwritten.`);
  }
  if (old?.isFile()) rmSync(path);
  writeNewFile(context, file, text, 0o600);
}
