import { checkLength, spend, spendOnText } from '../budget.ts';
import { type Data, isNumeric, joinAll, type Numeric, represent, typeName } from '../data.ts';
import { fail } from '../error.ts';
import { any, either, named, type Overload, text } from '../signature.ts';
import { elementAt } from './collections.ts';
import { scaleAndRound } from './math.ts';
import { codePoints, repeatText } from './strings.ts';

/** Python's `str.format`. */

const SPECIFICATION =
  /^(?:(?<fill>.)?(?<align>[<>=^]))?(?<sign>[-+ ])?(?<alternate>#)?(?<zero>0)?(?<width>\d+)?(?<grouping>[,_])?(?:\.(?<precision>\d+))?(?<type>[bcdeEfFgGosxX%])?$/su;
const FIELD = /\{\{|\}\}|\{((?:[^{}]|\{[^{}]*\})*)\}|[{}]/g;
const RADIXES: Record<string, number> = { b: 2, o: 8, x: 16, d: 10 };

type Specification = Partial<Record<string, string>>;

const plainText = (value: Data): string => (typeof value === 'string' ? value : represent(value));

function fixed(value: number, precision: number): string {
  const digits = String(scaleAndRound(value, precision)).padStart(precision + 1, '0');
  return precision === 0 ? digits : `${digits.slice(0, -precision)}.${digits.slice(-precision)}`;
}

function scientific(value: number, precision: number): { mantissa: string; exponent: number } {
  const guess = Number(value.toExponential().split('e')[1]);
  const digits = String(scaleAndRound(value, precision - guess)).padEnd(precision + 1, '0');
  const mantissa = precision === 0 ? digits.slice(0, 1) : `${digits[0]}.${digits.slice(1, precision + 1)}`;
  return { mantissa, exponent: digits.length > precision + 1 ? guess + 1 : guess };
}

const exponentText = (exponent: number): string =>
  `e${exponent < 0 ? '-' : '+'}${String(Math.abs(exponent)).padStart(2, '0')}`;

const withoutZeros = (digits: string): string => (digits.includes('.') ? digits.replace(/\.?0*$/, '') : digits);

/** Formats a float that is not negative. */
function floatDigits(value: number, type: string, givenPrecision: string | undefined): string {
  if (!Number.isFinite(value) || (type === '' && givenPrecision === undefined)) return represent(value);
  const precision = Number(givenPrecision ?? 6);
  if (type === 'f') return fixed(value, precision);
  if (type === '%') return `${floatDigits(value * 100, 'f', givenPrecision)}%`;
  const significant = type === 'e' ? precision + 1 : Math.max(precision, 1);
  const { mantissa, exponent } = scientific(value, significant - 1);
  if (type === 'e') return mantissa + exponentText(exponent);
  if (exponent < -4 || exponent >= significant - Number(type === '')) {
    return withoutZeros(mantissa) + exponentText(exponent);
  }
  const digits = withoutZeros(fixed(value, significant - 1 - exponent));
  return type === '' && !digits.includes('.') ? `${digits}.0` : digits;
}

function group(digits: string, separator: string, radix: number): string {
  const [whole = '', rest = ''] = radix === 10 ? digits.split(/(\D.*)/) : [digits];
  const size = radix === 10 ? 3 : 4;
  spend(whole.length);
  return (
    [...whole].map((digit, at) => (at > 0 && (whole.length - at) % size === 0 ? separator : '') + digit).join('') + rest
  );
}

/** The sign and base mark, and the digits: zeros are padded between the two. */
function numberParts(
  value: Numeric,
  { sign, alternate, grouping, precision, type = '' }: Specification,
): [string, string] {
  const letter = type.toLowerCase();
  const radix = typeof value === 'bigint' ? RADIXES[letter || 'd'] : undefined;
  if (radix ? precision !== undefined : !'efg%'.includes(letter)) {
    fail(`this format does not suit ${typeName(value)} ${represent(value)}`);
  }
  const negative = value < 0 || Object.is(value, -0);
  const size = negative ? -value : value;
  const digits = radix ? size.toString(radix) : floatDigits(Number(size), letter, precision);
  const prefix =
    (negative ? '-' : (sign?.replace('-', '') ?? '')) + (alternate && radix && radix !== 10 ? `0${letter}` : '');
  const cased = (part: string): string => (type === letter ? part : part.toUpperCase());
  return [cased(prefix), cased(grouping ? group(digits, grouping, radix ?? 10) : digits)];
}

function formatValue(given: Data, written: string): string {
  if (written === '') return plainText(given);
  const specification: Specification = SPECIFICATION.exec(written)?.groups ?? fail(`invalid format "${written}"`);
  const { zero, width, precision, type } = specification;
  const value = typeof given === 'boolean' ? BigInt(given) : given;
  let [prefix, body] = ['', ''];
  if (type === 'c' && typeof value === 'bigint' && value >= 0n && value <= 0x10ffffn) {
    body = String.fromCodePoint(Number(value));
  } else if (isNumeric(value)) [prefix, body] = numberParts(value, specification);
  else if (typeof value === 'string' && (type ?? 's') === 's') {
    spend(precision ? value.length / 4 : 0);
    body = precision ? [...value].slice(0, Number(precision)).join('') : value;
  } else fail(`the format "${written}" does not suit ${typeName(value)}`);

  const { fill = zero ?? ' ', align = isNumeric(value) ? (zero ? '=' : '>') : '<' } = specification;
  const missing = Math.max(0, Number(width ?? 0) - prefix.length - codePoints(body).length);
  checkLength(missing);
  if (align === '=') return prefix + repeatText(fill, missing) + body;
  const before = align === '>' ? missing : align === '^' ? Math.floor(missing / 2) : 0;
  return repeatText(fill, before) + prefix + body + repeatText(fill, missing - before);
}

function format(template: string, positional: readonly Data[], names: ReadonlyMap<string, Data>): string {
  let automatic = 0;

  function field(written: string): string {
    const parts = /^([^[.!:]*)((?:\[[^\]]+\])*)(?:!([rsa]))?(?::(.*))?$/s.exec(written);
    const [, name = '', path = '', conversion, specification = ''] = parts ?? fail(`invalid field {${written}}`);
    let value = /^\d*$/.test(name) ? positional[name === '' ? automatic++ : Number(name)] : names.get(name);
    if (value === undefined) return fail(`"format" has no argument for {${written}}`);
    for (const [, key = ''] of path.matchAll(/\[([^\]]+)\]/g)) {
      value = elementAt(value, /^\d{1,15}$/.test(key) ? BigInt(key) : key);
    }
    if (conversion) value = conversion === 's' ? plainText(value) : represent(value);
    return formatValue(value, expand(specification));
  }

  function expand(source: string): string {
    const pieces: string[] = [];
    let end = 0;
    for (const { 0: token, 1: inside, index } of source.matchAll(FIELD)) {
      spend(4);
      if (token.length === 1) fail(`a single "${token}" in a format string`);
      const piece = inside === undefined ? token.slice(1) : field(inside);
      spendOnText(piece.length);
      pieces.push(source.slice(end, index), piece);
      end = index + token.length;
    }
    return joinAll([...pieces, source.slice(end)], '');
  }
  return expand(template);
}

export const formatting: readonly Overload[] = [either('format', [text(), any.many, named], format)];
