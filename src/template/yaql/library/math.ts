import { INTEGER_BITS, spend, tooManyBits } from '../budget.ts';
import { compare, type Data, isNumeric, type Numeric, represent, typeName } from '../data.ts';
import { fail } from '../error.ts';
import { any, bigint, func, int, numeric, type Overload } from '../signature.ts';

const magnitude = (value: bigint): bigint => (value < 0n ? -value : value);

/** Exact on two integers, and otherwise on floats. */
const arithmetic = (
  name: string,
  integers: (left: bigint, right: bigint) => Numeric,
  floats: (left: number, right: number) => number,
): Overload =>
  func(name, [numeric(), numeric()], (left, right) =>
    typeof left === 'bigint' && typeof right === 'bigint' ? integers(left, right) : floats(Number(left), Number(right)),
  );

function nonZero<T extends Numeric>(divisor: T): T {
  return Number(divisor) === 0 ? fail('division by zero') : divisor;
}

/** The result has the sign of the divisor. */
function modulo(left: bigint, right: bigint): bigint {
  return ((left % nonZero(right)) + right) % right;
}

function floatModulo(left: number, right: number): number {
  const rest = left % nonZero(right);
  return rest !== 0 && rest < 0 !== right < 0 ? rest + right : rest === 0 ? 0 * Math.sign(right) : rest;
}

function floatPower(base: number, exponent: number): number {
  const result = (exponent < 0 ? nonZero(base) : base) ** exponent;
  return Number.isFinite(result) ? result : fail('the result of "pow" is not a finite real number');
}

function power(base: bigint, exponent: bigint): Numeric {
  if (exponent < 0n) return floatPower(Number(base), Number(exponent));
  if (magnitude(base) <= 1n) return base ** (exponent === 0n ? 0n : 2n - (exponent % 2n));
  if ((magnitude(base).toString(2).length - 1) * Number(exponent) > INTEGER_BITS) tooManyBits();
  return base ** exponent;
}

function modularPower(base: bigint, exponent: bigint, modulus: bigint): bigint {
  if (exponent < 0n) fail('"pow" with a modulus needs an exponent that is not negative');
  const stepsPerBit = 1 + modulus.toString(16).length / 10;
  let result = modulo(1n, modulus);
  for (const bit of exponent.toString(2)) {
    spend(stepsPerBit);
    result = modulo(result * result * (bit === '1' ? base : 1n), modulus);
  }
  return result;
}

function divideToEven(numerator: bigint, denominator: bigint): bigint {
  const rest = modulo(numerator, denominator);
  const floor = (numerator - rest) / denominator;
  return 2n * rest > denominator || (2n * rest === denominator && floor % 2n !== 0n) ? floor + 1n : floor;
}

/** `value * 10 ** digits`, rounded as Python rounds: from the exact binary value, and a tie to the even side. */
export function scaleAndRound(value: Numeric, digits: number): bigint {
  let [numerator, denominator] = [value, 1n];
  for (; typeof numerator === 'number' && !Number.isInteger(numerator); numerator *= 2) {
    spend(0.1);
    denominator *= 2n;
  }
  if (Math.abs(digits) > INTEGER_BITS / 4) tooManyBits();
  spend(Math.abs(digits) / 10);
  const scale = 10n ** BigInt(Math.abs(digits));
  return digits < 0
    ? divideToEven(BigInt(numerator), denominator * scale)
    : divideToEven(BigInt(numerator) * scale, denominator);
}

function round(value: Numeric, digits: number): Numeric {
  if (typeof value === 'bigint') return digits >= 0 ? value : scaleAndRound(value, digits) * 10n ** BigInt(-digits);
  if (!Number.isFinite(value)) return value;
  return Number(`${value < 0 ? '-' : ''}${scaleAndRound(Math.abs(value), digits)}e${-digits}`);
}

const cannotConvert = (value: Data, to: string): never =>
  fail(`cannot convert ${typeof value === 'object' ? typeName(value) : represent(value)} to ${to}`);

/** Python allows spaces around a number and underscores between its digits. */
function bareNumber(text: string): string {
  spend(text.length / 4);
  return text.trim().replace(/(?<=\d)_(?=\d)/g, '');
}

function toInteger(value: Data): bigint {
  if (typeof value === 'string') {
    const digits = bareNumber(value);
    if (/^[-+]?\d{1,4300}$/.test(digits)) return BigInt(digits);
  } else if (typeof value === 'number') {
    if (Number.isFinite(value)) return BigInt(Math.trunc(value));
  } else if (value === null || typeof value !== 'object') return BigInt(value ?? 0);
  return cannotConvert(value, 'an integer');
}

function toFloat(value: Data): number {
  if (typeof value === 'string') {
    const digits = bareNumber(value).toLowerCase();
    if (/^[-+]?(?:(?:\d+(?:\.\d*)?|\.\d+)(?:e[-+]?\d+)?|nan|inf|infinity)$/.test(digits)) {
      return Number(digits.replace(/inf.*/, 'Infinity'));
    }
  } else if (value === null || typeof value !== 'object') return Number(value);
  return cannotConvert(value, 'a float');
}

function shiftCount(bits: number): bigint {
  if (bits < 0) fail('negative shift count');
  return BigInt(Math.min(bits, INTEGER_BITS));
}

export const larger = (left: Data, right: Data): Data => (compare(right, left) > 0 ? right : left);
export const smaller = (left: Data, right: Data): Data => (compare(right, left) > 0 ? left : right);

export const math: readonly Overload[] = [
  arithmetic(
    '-',
    (left, right) => left - right,
    (left, right) => left - right,
  ),
  arithmetic(
    '*',
    (left, right) => left * right,
    (left, right) => left * right,
  ),
  arithmetic(
    '/',
    (left, right) => (left - modulo(left, right)) / right,
    (left, right) => left / nonZero(right),
  ),
  arithmetic('mod', modulo, floatModulo),
  arithmetic('pow', power, floatPower),
  func('pow', [bigint(), bigint(), bigint('c')], modularPower),
  func('-', [numeric()], (value) => -value),
  func('+', [numeric()], (value) => value),
  func('abs', [numeric()], (value) => (typeof value === 'bigint' ? magnitude(value) : Math.abs(value))),
  func('sign', [numeric()], (value) => BigInt(Number(value > 0) - Number(value < 0))),
  func('round', [numeric('number'), int('ndigits', 0)], round),
  func('max', [any(), any()], larger),
  func('min', [any(), any()], smaller),
  func('int', [any('value')], toInteger),
  func('float', [any('value')], toFloat),
  func('hex', [bigint()], (value) => `${value < 0n ? '-' : ''}0x${magnitude(value).toString(16)}`),
  func('isInteger', [any()], (value) => typeof value === 'bigint'),
  func('isNumber', [any()], isNumeric),
  func('bitwiseAnd', [bigint(), bigint()], (left, right) => left & right),
  func('bitwiseOr', [bigint(), bigint()], (left, right) => left | right),
  func('bitwiseXor', [bigint(), bigint()], (left, right) => left ^ right),
  func('bitwiseNot', [bigint()], (value) => ~value),
  func('shiftBitsLeft', [bigint('value'), int('bitsNumber')], (value, bits) => value << shiftCount(bits)),
  func('shiftBitsRight', [bigint('value'), int('bitsNumber')], (value, bits) => value >> shiftCount(bits)),
];
