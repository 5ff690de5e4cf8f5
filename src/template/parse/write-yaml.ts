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

const singleQuoted = (text: string): string => `'${text.replaceAll("'", "''")}'`;

export interface YamlStyle {
  /** Keeps the order of keys, writes scripts as literal blocks, and leaves letters outside ASCII unescaped. */
  readonly readable?: boolean;
  /** Chooses the lists and maps that are written on one line, in brackets. */
  isInline?(value: Value): boolean;
}

function writeText(text: string, { readable }: YamlStyle): string {
  const unsafe = readable ? /["\\]|[^ -~\p{L}\p{M}\p{N}]/gu : /["\\]|[^ -~]/gu;
  if (/[^ -~]/.test(text)) return `"${text.replace(unsafe, escapeCharacter)}"`;
  const plain = !NOT_PLAIN.test(text) && !/^[-+]?[\d_.:]{4000}/.test(text) && resolvePlain(text).kind === 'string';
  return plain ? text : singleQuoted(text);
}

/** YAML 1.1 knows a float by its dot. */
function writeFloat(value: number): string {
  const text = floatText(value);
  return Number.isFinite(value) ? text.replace(/^(-?\d+)e/, '$1.0e') : text.replace(/inf|nan/, '.$&');
}

const isBlock = (value: Value, style: YamlStyle): boolean =>
  ((value.kind === 'list' && value.items.length > 0) || (value.kind === 'map' && value.entries.size > 0)) &&
  !style.isInline?.(value);

function writeInline(value: Value, style: YamlStyle): string {
  // Inside brackets, more characters have a meaning.
  const text = (given: string): string => {
    const written = writeText(given, style);
    return written === given && /[^\w./-]|^-$/.test(given) ? singleQuoted(given) : written;
  };
  if (value.kind === 'list') return `[${value.items.map((item) => writeInline(item, style)).join(', ')}]`;
  if (value.kind !== 'map') return value.kind === 'string' ? text(value.value) : write(value, '', style);
  const entries = Array.from(value.entries, ([key, item]) => {
    const name = text(key);
    return `${name.length > MAX_SIMPLE_KEY_LENGTH ? '? ' : ''}${name}: ${writeInline(item, style)}`;
  });
  return `{${entries.join(', ')}}`;
}

/** Several lines as a literal block, if they are plain ASCII that such a block gives back unchanged. */
function literalBlock(text: string, indent: string): string | undefined {
  if (!/^[!-~][ -~]*\n[ -~\n]*$/.test(text) || /\n\s*\n$|\n +$/.test(text)) return undefined;
  const lines = text.replace(/\n$/, '').split('\n');
  return [text.endsWith('\n') ? '|' : '|-', ...lines.map((line) => line && `${indent}  ${line}`)].join('\n');
}

function writeEntry(key: string, value: Value, indent: string, style: YamlStyle): string {
  const name = writeText(key, style);
  const head = name.length > MAX_SIMPLE_KEY_LENGTH ? `? ${name}\n${indent}:` : `${name}:`;
  const literal = style.readable && value.kind === 'string' && literalBlock(value.value, indent);
  if (!isBlock(value, style)) return `${head} ${literal || write(value, indent, style)}`;
  const inner = value.kind === 'list' ? indent : `${indent}  `;
  return `${head}\n${inner}${write(value, inner, style)}`;
}

/** `indent` goes before every line but the first. */
function write(value: Value, indent: string, style: YamlStyle): string {
  if ((value.kind === 'list' || value.kind === 'map') && !isBlock(value, style)) return writeInline(value, style);
  switch (value.kind) {
    case 'null':
    case 'unknown':
      return 'null';
    case 'string':
      return writeText(value.value, style);
    case 'float':
      return writeFloat(value.value);
    case 'list':
      return value.items.map((item) => `- ${write(item, `${indent}  `, style)}`).join(`\n${indent}`);
    case 'map': {
      const entries = style.readable ? [...value.entries] : [...value.entries].sort(([a], [b]) => (a < b ? -1 : 1));
      return entries.map(([key, item]) => writeEntry(key, item, indent, style)).join(`\n${indent}`);
    }
    default:
      return String(value.value);
  }
}

/**
 * YAML that reads back as the same value under YAML 1.1. By default it is as Heat writes it: ASCII, in block style, with
 * sorted keys.
 */
export const writeYaml = (value: Value, style: YamlStyle = {}): string => `${write(value, '', style)}\n`;
