// YAML 1.1 scalars as PyYAML resolves them, except that dates stay text.
import { MAX_NUMERAL_LENGTH, toNumber } from '../value/python.ts';
import { boolean, float, integer, NULL, string, type Value } from '../value/value.ts';

const NULL_WORD = /^(?:~|null|Null|NULL|)$/;
const TRUE_WORD = /^(?:yes|Yes|YES|true|True|TRUE|on|On|ON)$/;
const FALSE_WORD = /^(?:no|No|NO|false|False|FALSE|off|Off|OFF)$/;
const INTEGER = /^[-+]?(?:0b_*[01][01_]*|0[0-7_]*|0x_*[\da-fA-F][\da-fA-F_]*|[1-9][\d_]*(?::[0-5]?\d)*)$/;
const DECIMAL = /^(?:[-+]?\d[\d_]*\.[\d_]*|\.\d[\d_]*)(?:[eE][-+]\d+)?$/;
const OTHER_FLOAT = /^(?:[-+]?\d[\d_]*(?::[0-5]?\d)+\.[\d_]*|[-+]?\.(?:inf|Inf|INF)|\.(?:nan|NaN|NAN))$/;

const digitsOf = (text: string): string => text.replace(/^[-+]|_/g, '');

function readInteger(text: string): Value {
  const digits = digitsOf(text);
  const size = digits.includes(':')
    ? digits.split(':').reduce((sum, part) => sum * 60n + BigInt(part), 0n)
    : BigInt(digits.replace(/^0(?=\d)/, '0o'));
  return integer(text.startsWith('-') ? -size : size);
}

function readFloat(text: string): Value {
  const parts = digitsOf(text)
    .replace(/^\.inf$/i, 'Infinity')
    .split(':');
  const size = parts.reduce((sum, part) => sum * 60 + Number(part), 0);
  return float(text.startsWith('-') ? -size : size);
}

export function resolvePlain(text: string): Value {
  if (text.length <= 5) {
    if (NULL_WORD.test(text)) return NULL;
    if (TRUE_WORD.test(text)) return boolean(true);
    if (FALSE_WORD.test(text)) return boolean(false);
  }
  if (text.length > MAX_NUMERAL_LENGTH || !/^[-+.\d]/.test(text)) return string(text);
  if (INTEGER.test(text)) return readInteger(text);
  return DECIMAL.test(text) || OTHER_FLOAT.test(text) ? readFloat(text) : string(text);
}

/** `type` is a standard tag's own name, such as `int`. Undefined if there is no such type or the text is not of it. */
export function resolveTagged(type: string, text: string): Value | undefined {
  if (type === 'str' || type === 'timestamp') return string(text);
  if (type === 'null') return NULL;
  if (type === 'binary') return string(Buffer.from(text, 'base64').toString());
  const plain = resolvePlain(text.toLowerCase());
  if (type === 'bool') return plain.kind === 'boolean' ? plain : undefined;
  if (type === 'int') return plain.kind === 'integer' ? plain : undefined;
  if (type !== 'float') return undefined;
  const number = plain.kind === 'float' ? plain : toNumber(string(text));
  return number && float(Number(number.value));
}
