import type { Limits } from '../../template/limits.ts';
import type { SourceFile } from '../../template/model/model.ts';
import { writeYaml } from '../../template/parse/write-yaml.ts';
import { parseYaml } from '../../template/parse/yaml.ts';
import { map, type Span, type Value } from '../../template/value/value.ts';

const MAX_LINES = 60;
const MAX_LINE_LENGTH = 400;

/** The part of a template that defines one resource. */
export interface Excerpt {
  readonly file: string;
  /** Absent if the lines were rewritten as YAML, so that they are not lines of the file. */
  readonly firstLine?: number;
  readonly lines: readonly string[];
}

const isNotAfter = (a: Span | undefined, b: Span): boolean =>
  a !== undefined && (a.line < b.line || (a.line === b.line && a.column <= b.column));

/** The entries that lead from the top of a document to a position in it. */
export function entriesTo(value: Value, span: Span): [key: string, value: Value][] {
  if (value.kind !== 'map') return [];
  const entry = [...value.entries].findLast(([key]) => isNotAfter(value.keySpans?.get(key), span));
  return entry ? [entry, ...entriesTo(entry[1], span)] : [];
}

/** Heat's clients send every file as JSON, and nested templates as a single line, which nobody wrote or can read. */
export function rewrittenBlock(file: SourceFile, span: Span, limits: Limits): string | undefined {
  if (!/^\s*\{/.test(file.text)) return undefined;
  const [, resource] = entriesTo(parseYaml(file, limits).value, span);
  return resource && writeYaml(map([resource]), { readable: true });
}

export const clipLines = (text: string): string[] =>
  text
    .trimEnd()
    .split('\n', MAX_LINES)
    .map((line) => line.slice(0, MAX_LINE_LENGTH));

/** The resource whose name is at `span`: its line and those indented below it. */
export function excerptAt(file: SourceFile, span: Span, limits: Limits): Excerpt | undefined {
  const rewritten = rewrittenBlock(file, span, limits);
  if (rewritten) return { file: file.name, lines: clipLines(rewritten) };
  const lines = file.text.split(/\r\n?|\n/, span.line - 1 + MAX_LINES).slice(span.line - 1);
  const indent = lines[0]?.search(/\S/) ?? -1;
  if (indent < 0) return undefined;
  const end = lines.findIndex((line, at) => at > 0 && line.slice(0, indent + 1).trim() !== '');
  const block = (end < 0 ? lines : lines.slice(0, end)).map((line) => line.slice(indent));
  return { file: file.name, firstLine: span.line, lines: clipLines(block.join('\n')) };
}
