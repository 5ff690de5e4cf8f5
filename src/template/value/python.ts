// Templates were written against Python's conversions and equality, so these are part of the language.
import { floatText } from './json-text.ts';
import { MASK } from './plain.ts';
import type { Value } from './value.ts';
import { type BooleanValue, boolean, type FloatValue, float, hasSecret, type IntegerValue, integer } from './value.ts';

const ESCAPES: Readonly<Record<string, string>> = { '\\': '\\\\', '\n': '\\n', '\r': '\\r', '\t': '\\t' };

function escapeCharacter(character: string): string {
  const hex = (character.codePointAt(0) as number).toString(16);
  const [letter, width] = hex.length <= 2 ? ['x', 2] : hex.length <= 4 ? ['u', 4] : ['U', 8];
  return ESCAPES[character] ?? `\\${letter}${hex.padStart(width, '0')}`;
}

function quoted(text: string): string {
  const escaped = text.replace(/\\|(?! )[\p{C}\p{Z}]/gu, escapeCharacter);
  return text.includes("'") && !text.includes('"') ? `"${escaped}"` : `'${escaped.replaceAll("'", "\\'")}'`;
}

const repr = (value: Value): string => (value.kind === 'string' ? quoted(value.value) : pythonText(value));

/** What `str()` gives: `True`, `None`, `1.0`, `['a', 1]`. */
export function pythonText(value: Value): string {
  switch (value.kind) {
    case 'null':
    case 'unknown':
      return 'None';
    case 'boolean':
      return value.value ? 'True' : 'False';
    case 'float':
      return floatText(value.value);
    case 'list':
      return `[${value.items.map(repr).join(', ')}]`;
    case 'map':
      return `{${Array.from(value.entries, ([key, item]) => `${quoted(key)}: ${repr(item)}`).join(', ')}}`;
    default:
      return String(value.value);
  }
}

const MAX_SHOWN_LENGTH = 120;

/** A value for a message: short, and masked if it holds a secret. */
export function shown(value: Value): string {
  if (hasSecret(value)) return MASK;
  const text = value.kind === 'string' ? JSON.stringify(value.value) : pythonText(value);
  return text.length > MAX_SHOWN_LENGTH ? `${text.slice(0, MAX_SHOWN_LENGTH)}...` : text;
}

/** A text that is the same for values that Python's `==` finds equal, such as `1`, `1.0` and `true`. */
export function equalityKey(value: Value): string {
  switch (value.kind) {
    case 'string':
      return JSON.stringify(value.value);
    case 'boolean':
      return value.value ? '1' : '0';
    case 'float':
      return String(Number.isInteger(value.value) ? BigInt(value.value) : value.value);
    case 'list':
      return `[${value.items.map(equalityKey).join()}]`;
    case 'map':
      return `{${Array.from(value.entries, ([key, item]) => JSON.stringify(key) + equalityKey(item))
        .sort()
        .join()}}`;
    default:
      return pythonText(value);
  }
}

export function isTruthy(value: Value): boolean {
  if (value.kind === 'list') return value.items.length > 0;
  if (value.kind === 'map') return value.entries.size > 0;
  return value.kind === 'unknown' || (value.kind !== 'null' && Boolean(value.value));
}

export function codePointLength(text: string): number {
  return text.length - (text.match(/[\ud800-\udbff][\udc00-\udfff]/g)?.length ?? 0);
}

/** Longer numerals are refused, as in Python, because converting them takes quadratic time. */
export const MAX_NUMERAL_LENGTH = 4300;

function numeral(text: string): string {
  return text.length > MAX_NUMERAL_LENGTH ? '' : text.trim().replace(/(?<=\d)_(?=\d)/g, '');
}

/** What `int()` gives, if it accepts the value. */
export function toInteger(value: Value): IntegerValue | undefined {
  if (value.kind === 'integer') return value;
  if (value.kind === 'boolean') return integer(Number(value.value));
  if (value.kind === 'float') return Number.isFinite(value.value) ? integer(Math.trunc(value.value)) : undefined;
  const text = value.kind === 'string' ? numeral(value.value) : '';
  return /^[+-]?\d+$/.test(text) ? integer(BigInt(text)) : undefined;
}

/** Text becomes an integer if it can and otherwise a float. A boolean counts as a number. */
export function toNumber(value: Value): IntegerValue | FloatValue | BooleanValue | undefined {
  if (value.kind === 'integer' || value.kind === 'float' || value.kind === 'boolean') return value;
  if (value.kind !== 'string') return undefined;
  const text = numeral(value.value).replace(/^([+-]?)inf(?:inity)?$/i, '$1Infinity');
  const isFloat = /^[+-]?(?:(?:\d+(?:\.\d*)?|\.\d+)(?:e[+-]?\d+)?|Infinity|nan)$/i.test(text);
  return toInteger(value) ?? (isFloat ? float(Number(text)) : undefined);
}

/** The words that OpenStack takes for true and false. */
export function toBoolean(value: Value): BooleanValue | undefined {
  const word = pythonText(value).trim();
  if (/^(?:1|t|true|on|y|yes)$/i.test(word)) return boolean(true);
  return /^(?:0|f|false|off|n|no)$/i.test(word) ? boolean(false) : undefined;
}
