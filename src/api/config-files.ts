import { readdir, readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { decodeText, EncodingError } from '../runtime/decode-text.ts';
import { type Checked, type Diagnostic, isError } from '../template/diagnostics/diagnostic.ts';
import type { SourceFile } from '../template/model/model.ts';
import type { Span } from '../template/value/value.ts';

// Reading the operator's files: the settings, the policy and the global environment.

/** The server cannot start as it is configured. */
export class SettingsError extends Error {
  override readonly name = 'SettingsError';
}

export const placed = (span: Span | undefined, message: string): string =>
  span ? `${span.file}:${span.line}: ${message}` : message;

const errorOf = ({ span, message, help }: Diagnostic): SettingsError =>
  new SettingsError(placed(span, help ? `${message}; ${help}` : message));

/** The checked value, or a `SettingsError` for the first error that came with it. */
export function orRefuse<T>({ value, diagnostics }: Checked<T>): T {
  const fault = diagnostics.find(isError);
  if (fault) throw errorOf(fault);
  return value;
}

/** `what` names the file in an error: `config file`. */
export async function readConfigText(name: string, what: string): Promise<SourceFile> {
  try {
    return { name, text: decodeText(await readFile(name), name) };
  } catch (error) {
    if (error instanceof EncodingError) throw new SettingsError(error.message);
    throw new SettingsError(`cannot read the ${what} ${name} (${(error as NodeJS.ErrnoException).code})`);
  }
}

/** The paths of a folder's files in order of name, without hidden ones. */
export async function listConfigFolder(folder: string, what: string): Promise<string[]> {
  const entries = await readdir(folder, { withFileTypes: true }).catch((error: NodeJS.ErrnoException) => {
    throw new SettingsError(`cannot read the ${what} ${folder} (${error.code})`);
  });
  return entries
    .filter((entry) => !entry.isDirectory() && !entry.name.startsWith('.'))
    .map(({ name }) => join(folder, name))
    .sort();
}
