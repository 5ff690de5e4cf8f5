import { floatText } from '../value/json-text.ts';
import type { Value } from '../value/value.ts';
import { resolvePlain } from './yaml-scalar.ts';

/** Indicators, and the dates and special keys that a full YAML 1.1 reader does not take for text. */
const NOT_PLAIN = /^(?:[ ,[\]{}#&*!|>'"%@`]|[-?:](?: |$)|---|\.\.\.|\d{4}-\d\d?-\d\d?|(?:<<|=)$)|: | #|[: ]$/;
/** Beyond this a reader no longer looks for the colon after a key. */
const MAX_SIMPLE_KEY_LENGTH = 128;

function escapeCharacter(character: string): string {
  const hex = (character.codePointAt(0) as number).toString(16).toUpperCase();
  if ('"\\\n\r\t'.includes(character)) return JSON.stringify(character).slice(1, -1);
  if (hex.length <= 2) return `\\x${hex.padStart(2, '0')}`;
  return hex.length > 4 ? `\\U${hex.padStart(8, '0')}` : `\\u${hex.padStart(4, '0')}`;
}

function writeText(text: string): string {
  if (/[^ -~]/.test(text)) return `"${text.replace(/["\\]|[^ -~]/gu, escapeCharacter)}"`;
  const plain = !NOT_PLAIN.test(text) && !/^[-+]?[\d_.:]{4000}/.test(text) && resolvePlain(text).kind === 'string';
  return plain ? text : `'${text.replaceAll("'", "''")}'`;
}

/** YAML 1.1 knows a float by its dot. */
function writeFloat(value: number): string {
  const text = floatText(value);
  return Number.isFinite(value) ? text.replace(/^(-?\d+)e/, '$1.0e') : text.replace(/inf|nan/, '.$&');
}

const isBlock = (value: Value): boolean =>
  (value.kind === 'list' && value.items.length > 0) || (value.kind === 'map' && value.entries.size > 0);

/** Several lines as a literal block, if they are plain ASCII that such a block gives back unchanged. */
function literalBlock(text: string, indent: string): string | undefined {
  if (!/^[!-~][ -~]*\n[ -~\n]*$/.test(text) || /\n\s*\n$|\n +$/.test(text)) return undefined;
  const lines = text.replace(/\n$/, '').split('\n');
  return [text.endsWith('\n') ? '|' : '|-', ...lines.map((line) => line && `${indent}  ${line}`)].join('\n');
}

function writeEntry(key: string, value: Value, indent: string, readable: boolean): string {
  const name = writeText(key);
  const head = name.length > MAX_SIMPLE_KEY_LENGTH ? `? ${name}\n${indent}:` : `${name}:`;
  const literal = readable && value.kind === 'string' && literalBlock(value.value, indent);
  if (!isBlock(value)) return `${head} ${literal || write(value, indent, readable)}`;
  const inner = value.kind === 'list' ? indent : `${indent}  `;
  return `${head}\n${inner}${write(value, inner, readable)}`;
}

/** `indent` goes before every line but the first. */
function write(value: Value, indent: string, readable: boolean): string {
  switch (value.kind) {
    case 'null':
    case 'unknown':
      return 'null';
    case 'string':
      return writeText(value.value);
    case 'float':
      return writeFloat(value.value);
    case 'list':
      return value.items.map((item) => `- ${write(item, `${indent}  `, readable)}`).join(`\n${indent}`) || '[]';
    case 'map': {
      const entries = readable ? [...value.entries] : [...value.entries].sort(([a], [b]) => (a < b ? -1 : 1));
      return entries.map(([key, item]) => writeEntry(key, item, indent, readable)).join(`\n${indent}`) || '{}';
    }
    default:
      return String(value.value);
  }
}

/**
 * ASCII block-style YAML that reads back as the same value under YAML 1.1. Keys are sorted, as Heat writes them, unless
 * `readable`, which keeps their order and writes scripts as literal blocks.
 */
export const writeYaml = (value: Value, { readable = false } = {}): string => `${write(value, '', readable)}\n`;
