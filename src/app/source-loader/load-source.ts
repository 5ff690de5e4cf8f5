import type { Json } from '../../runtime/json.ts';
import { orThrow } from '../../template/diagnostics/diagnostic.ts';
import { DEFAULT_LIMITS, type Limits } from '../../template/limits.ts';
import type { SourceFile, StackSource } from '../../template/model/model.ts';
import { fromPlain } from '../../template/value/plain.ts';
import { collectSource } from './collect-source.ts';

export interface SourceRequest {
  /** A path or URL, or a text with a name for diagnostics. */
  readonly template: string | SourceFile;
  readonly environments?: readonly (string | SourceFile)[];
  readonly parameters?: Readonly<Record<string, Json>>;
  /** Texts for `get_file` and nested templates, by the names written for them, instead of reading those. */
  readonly files?: Readonly<Record<string, string>>;
  readonly cwd?: string;
  /** Templates and environments can name only files inside this folder, and no URL is read. */
  readonly filesRoot?: string;
  readonly limits?: Partial<Limits>;
}

/** Reads a template with every file that it names. Throws `TemplateError`. */
export async function loadSource({
  parameters = {},
  files = {},
  limits,
  ...request
}: SourceRequest): Promise<StackSource> {
  const collected = await collectSource({
    ...request,
    parameterValues: new Map(Object.entries(parameters).map(([name, value]) => [name, fromPlain(value)])),
    files: new Map(Object.entries(files)),
    limits: { ...DEFAULT_LIMITS, ...limits },
  });
  return orThrow(collected) as StackSource;
}
