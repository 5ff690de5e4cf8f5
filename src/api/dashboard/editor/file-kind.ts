import { isUtf8 } from 'node:buffer';
import { decodeText, EncodingError } from '../../../runtime/decode-text.ts';
import { isError } from '../../../template/diagnostics/diagnostic.ts';
import { ENVIRONMENT_SECTIONS } from '../../../template/environment/environment-file.ts';
import { OWN_SECTIONS } from '../../../template/environment/reorganisation.ts';
import type { Limits } from '../../../template/limits.ts';
import { VERSION_KEYS } from '../../../template/model/template.ts';
import { parseYaml } from '../../../template/parse/yaml.ts';

export type FileKind = 'template' | 'environment' | 'other';

/** UTF-8 is kept exactly, with any byte order mark. Undefined if the bytes are not text. */
export function textIn(bytes: Uint8Array): string | undefined {
  try {
    return isUtf8(bytes) ? Buffer.from(bytes).toString() : decodeText(bytes, 'the file');
  } catch (error) {
    if (error instanceof EncodingError) return undefined;
    throw error;
  }
}

/** A file with a syntax error is judged by its unindented keys, so that the editor can still show the error. */
function topLevelKeys(text: string, limits: Limits): string[] {
  const { value, diagnostics } = parseYaml({ name: 'file', text }, limits);
  if (diagnostics.some(isError)) return text.match(/(?<=^\ufeff?|")\w+(?="?:)/gm) ?? [];
  return value.kind === 'map' ? [...value.entries.keys()] : [];
}

export function kindOf(bytes: Uint8Array, limits: Limits): FileKind {
  const keys = topLevelKeys(textIn(bytes) ?? '', limits);
  if (keys.some((key) => VERSION_KEYS.includes(key) || key === 'resources' || key === 'Resources')) return 'template';
  return keys.some((key) => [...ENVIRONMENT_SECTIONS, ...OWN_SECTIONS].includes(key)) ? 'environment' : 'other';
}
