import type { CompletionContext, CompletionResult } from '@codemirror/autocomplete';
import type { Text } from '@codemirror/state';
import type { PropertyHints, TypeHint } from '../../src/api/dashboard/protocol.ts';
import { request } from '../lib/api.ts';

// Completes resource types and their properties. It goes by indentation, because half-typed YAML does not parse.

const answers = new Map<string, Promise<unknown>>();

function cached<T>(path: string): Promise<T | undefined> {
  if (!answers.has(path))
    answers.set(
      path,
      request(path).catch(() => void answers.delete(path)),
    );
  return answers.get(path) as Promise<T | undefined>;
}

interface Line {
  readonly number: number;
  /** The column of its key. A list's dash counts as indentation. */
  readonly indent: number;
  readonly key?: string;
  readonly value?: string;
}

/** The lines above or below a line, nearest first, without blank lines and comments. */
function* linesFrom(document: Text, start: number, step: 1 | -1): Generator<Line> {
  for (let number = start + step; number >= 1 && number <= document.lines; number += step) {
    const { text } = document.line(number);
    const [, margin = '', key, value] = /^([ -]*)(?:([^\s:]+):(?: +["']?([^\s"']*)|$))?/.exec(text) ?? [];
    if (!/^\s*(#|$)/.test(text)) yield { number, indent: margin.length, key, value };
  }
}

/** The keys that enclose a position, outermost first. */
function enclosingKeys(document: Text, number: number, indent: number): Line[] {
  const keys: Line[] = [];
  for (const line of linesFrom(document, number, -1)) if (line.indent < (keys[0]?.indent ?? indent)) keys.unshift(line);
  return keys;
}

/** The other entries of the map that a line is in. */
function* siblingsOf(document: Text, { number, indent }: Line): Generator<Line> {
  for (const step of [-1, 1] as const) {
    for (const line of linesFrom(document, number, step)) {
      if (line.indent < indent) break;
      if (line.indent === indent) yield line;
    }
  }
}

async function completeType(from: number): Promise<CompletionResult> {
  const types = (await cached<TypeHint[]>('types')) ?? [];
  return { from, validFor: /^[\w:]*$/, options: types.map(({ type, doc }) => ({ label: type, info: doc })) };
}

async function completeProperty(document: Text, keys: Line[], from: number): Promise<CompletionResult | null> {
  const at = keys.findLastIndex(({ key }) => key?.toLowerCase() === 'properties');
  const section = keys[at];
  const type = section && [...siblingsOf(document, section)].find(({ key }) => key?.toLowerCase() === 'type')?.value;
  if (!type?.includes('::')) return null;
  let hints = await cached<PropertyHints>(`types/${encodeURIComponent(type)}`);
  for (const { key = '' } of keys.slice(at + 1)) hints = hints?.[key]?.fields;
  const options = Object.entries(hints ?? {}).map(([name, { type, doc, required }]) => ({
    label: name,
    apply: `${name}: `,
    detail: required ? `${type}, required` : type,
    info: doc,
    boost: required ? 1 : 0,
  }));
  return { from, validFor: /^\w*$/, options };
}

export function completeTemplate({ state, pos, explicit }: CompletionContext): Promise<CompletionResult | null> | null {
  const line = state.doc.lineAt(pos);
  const [, margin, typeKey, word = ''] =
    /^([ -]*)([tT]ype: +["']?)?([\w:]*)$/.exec(state.sliceDoc(line.from, pos)) ?? [];
  if (margin === undefined || (word === '' && !explicit)) return null;
  const keys = enclosingKeys(state.doc, line.number, margin.length);
  if (keys[0]?.key?.toLowerCase() !== 'resources') return null;
  if (!typeKey) return word.includes(':') ? null : completeProperty(state.doc, keys, pos - word.length);
  const isResource = keys.length === 2 || /^resource(_def)?$/.test(keys.at(-1)?.key ?? '');
  return isResource ? completeType(pos - word.length) : null;
}
