import { DEFAULT_LIMITS } from '../limits.ts';
import { boolean, float, integer, list, NULL, string, type Value } from './value.ts';

/** A float as Python prints it: `1.0`, `1e+16`, `1e-05`, `inf`. */
export function floatText(value: number): string {
  if (Number.isNaN(value)) return 'nan';
  if (!Number.isFinite(value)) return value > 0 ? 'inf' : '-inf';
  if (Object.is(value, -0)) return '-0.0';
  const size = Math.abs(value);
  if (size !== 0 && (size >= 1e16 || size < 1e-4))
    return value.toExponential().replace(/e([+-])(\d)$/, (_, sign, digit) => `e${sign}0${digit}`);
  return Number.isInteger(value) ? `${value}.0` : String(value);
}

/** Python's order of strings, which is also that of their UTF-8 bytes; JavaScript's differs beyond U+FFFF. */
export const byCodePoints = (a: string, b: string): number => Buffer.compare(Buffer.from(a), Buffer.from(b));

export interface JsonStyle {
  /** As Python's `json.dumps` writes: a space after `,` and `:`, and only ASCII. */
  readonly python?: boolean;
  readonly sortKeys?: boolean;
  /** Spaces for each level. With none, the text is one line. */
  readonly indent?: number;
}

const escapeUnit = (unit: string): string => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`;

/** JSON with exact numbers and key order. An unknown is written as null. */
export function toJsonText(value: Value, { python = false, sortKeys = false, indent = 0 }: JsonStyle = {}): string {
  const colon = python || indent > 0 ? ': ' : ':';
  const step = ' '.repeat(indent);
  const join = (items: readonly string[], margin: string): string =>
    indent > 0 && items.length > 0
      ? `\n${margin}${step}${items.join(`,\n${margin}${step}`)}\n${margin}`
      : items.join(python ? ', ' : ',');
  const quote = (text: string): string =>
    python ? JSON.stringify(text).replace(/[\u007f-\uffff]/g, escapeUnit) : JSON.stringify(text);
  const write = (node: Value, margin: string): string => {
    switch (node.kind) {
      case 'null':
      case 'unknown':
        return 'null';
      case 'string':
        return quote(node.value);
      case 'float':
        if (Number.isFinite(node.value)) return floatText(node.value);
        return python ? String(node.value) : 'null';
      case 'list':
        return `[${join(
          node.items.map((item) => write(item, margin + step)),
          margin,
        )}]`;
      case 'map': {
        const entries = [...node.entries];
        if (sortKeys) entries.sort(([a], [b]) => byCodePoints(a, b));
        return `{${join(
          entries.map(([key, item]) => quote(key) + colon + write(item, margin + step)),
          margin,
        )}}`;
      }
      default:
        return String(node.value);
    }
  };
  return write(value, '');
}

/** The message never quotes the text, which may be a secret. */
export class JsonSyntaxError extends SyntaxError {
  readonly offset: number;

  constructor(problem: string, offset: number) {
    super(`${problem} at character ${offset + 1}`);
    this.offset = offset;
  }
}

/** Lets a reader of documents add positions and notice repeated keys. */
export interface JsonBuilder {
  readonly maxDepth: number;
  readonly maxValues: number;
  /** Called for every value and key, with its offsets in the text. */
  place(value: Value, start: number, end: number): Value;
  map(pairs: readonly (readonly [key: Value, item: Value])[]): Value;
}

const BARE: JsonBuilder = {
  maxDepth: DEFAULT_LIMITS.valueDepth * 4,
  maxValues: DEFAULT_LIMITS.valueNodes * 2,
  place: (value) => value,
  map: (pairs) => ({
    kind: 'map',
    entries: new Map(pairs.map(([key, item]) => [key.kind === 'string' ? key.value : '', item])),
  }),
};

const SPACE = /[ \t\r\n]*/y;
const ATOM = /-?(?:0|[1-9]\d{0,4299})(\.\d+)?([eE][+-]?\d+)?|true|false|null|NaN|-?Infinity/y;
const WORDS: ReadonlyMap<string, Value> = new Map<string, Value>([
  ['true', boolean(true)],
  ['false', boolean(false)],
  ['null', NULL],
  ['NaN', float(Number.NaN)],
  ['Infinity', float(Number.POSITIVE_INFINITY)],
  ['-Infinity', float(Number.NEGATIVE_INFINITY)],
]);

/** Reads JSON as Python does, keeping key order, `1.0` and big integers. Throws `JsonSyntaxError`. */
export function parseJsonText(text: string, builder: JsonBuilder = BARE): Value {
  let at = 0;
  let count = 0;

  const peek = (): string | undefined => {
    SPACE.lastIndex = at;
    SPACE.test(text);
    at = SPACE.lastIndex;
    return text[at];
  };
  const expect = (mark: string): void => {
    if (peek() !== mark) throw new JsonSyntaxError(`expected ${mark === '"' ? 'a quoted key' : `"${mark}"`}`, at);
    at++;
  };
  const readString = (): Value => {
    const start = at++;
    while (at < text.length && text[at] !== '"') at += text[at] === '\\' ? 2 : 1;
    try {
      return string(JSON.parse(text.slice(start, ++at)));
    } catch {
      throw new JsonSyntaxError('malformed string', start);
    }
  };
  const readSeries = <T>(close: string, readOne: () => T): T[] => {
    const series: T[] = [];
    at++;
    if (peek() !== close) {
      series.push(readOne());
      while (peek() === ',') {
        at++;
        series.push(readOne());
      }
    }
    expect(close);
    return series;
  };
  const readPair = (depth: number): [Value, Value] => {
    if (peek() !== '"') expect('"');
    const key = read(depth);
    expect(':');
    return [key, read(depth)];
  };
  const readAtom = (): Value => {
    ATOM.lastIndex = at;
    const match = ATOM.exec(text);
    if (!match) throw new JsonSyntaxError('expected a value', at);
    at = ATOM.lastIndex;
    return WORDS.get(match[0]) ?? (match[1] || match[2] ? float(Number(match[0])) : integer(BigInt(match[0])));
  };
  const read = (depth: number): Value => {
    const first = peek();
    const start = at;
    if (++count > builder.maxValues) throw new JsonSyntaxError(`more than ${builder.maxValues} values`, at);
    if (depth > builder.maxDepth) throw new JsonSyntaxError(`nested more than ${builder.maxDepth} levels deep`, at);
    let value: Value;
    if (first === '"') value = readString();
    else if (first === '[') value = list(readSeries(']', () => read(depth + 1)));
    else if (first === '{') value = builder.map(readSeries('}', () => readPair(depth + 1)));
    else value = readAtom();
    return builder.place(value, start, at);
  };

  const document = read(0);
  if (peek() !== undefined) throw new JsonSyntaxError('unexpected text after the value', at);
  return document;
}
