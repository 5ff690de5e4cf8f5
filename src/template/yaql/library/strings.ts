import { checkLength, spend } from '../budget.ts';
import { type Data, isTruthy, joinAll, textOf } from '../data.ts';
import { fail } from '../error.ts';
import {
  any,
  dict,
  either,
  flag,
  func,
  int,
  items,
  method,
  named,
  type Overload,
  text,
  textOrNull,
} from '../signature.ts';

const SPACES = new Set(
  '\t\n\v\f\r\x1c\x1d\x1e\x1f \x85\xa0\u1680\u2000\u2001\u2002\u2003\u2004\u2005\u2006\u2007\u2008\u2009\u200a\u2028\u2029\u202f\u205f\u3000',
);

/** Positions count code points, as Python's do. A string with no surrogate pairs is indexed directly. */
export function codePoints(value: string): string | string[] {
  if (!/[\ud800-\udbff]/.test(value)) return value;
  spend(value.length / 4);
  return [...value];
}

/** Counts the steps of a search at its worst: comparing the whole pattern at every position. */
function spendOnSearch(value: string, sought: string): void {
  spend((Math.max(0, value.length - sought.length) * sought.length) / 1000);
}

function cut(value: string, start: number, end?: number): string {
  const part = codePoints(value).slice(start, end);
  return typeof part === 'string' ? part : part.join('');
}

function strip(value: string, characters: string | null, sides: 'left' | 'right' | 'both'): string {
  spend((characters?.length ?? 0) / 4);
  const unwanted = characters === null ? SPACES : new Set(characters);
  const points = codePoints(value);
  let [start, end] = [0, points.length];
  while (sides !== 'right' && start < end && unwanted.has(points[start] as string)) start++;
  while (sides !== 'left' && start < end && unwanted.has(points[end - 1] as string)) end--;
  return cut(value, start, end);
}

function splitAtSpaces(value: string, maxSplits: number): string[] {
  const parts: string[] = [];
  for (let at = 0; at < value.length; at++) {
    if (SPACES.has(value[at] as string)) continue;
    spend(1);
    const start = at;
    if (parts.length === maxSplits) at = value.length;
    while (at < value.length && !SPACES.has(value[at] as string)) at++;
    parts.push(value.slice(start, at));
  }
  return parts;
}

function split(value: string, separator: string | null, maxSplits: number): string[] {
  if (separator === null) return splitAtSpaces(value, maxSplits);
  if (separator === '') fail('the separator is empty');
  spendOnSearch(value, separator);
  const parts: string[] = [];
  let start = 0;
  for (let at = value.indexOf(separator); at >= 0 && parts.length !== maxSplits; at = value.indexOf(separator, start)) {
    spend(1);
    parts.push(value.slice(start, at));
    start = at + separator.length;
  }
  return [...parts, value.slice(start)];
}

function characterList(value: string): string[] {
  spend(value.length);
  return [...value];
}

const reversed = (value: string): string => characterList(value).reverse().join('');

function replace(value: string, old: string, replacement: string, count: number): string {
  if (old !== '') return joinAll(split(value, old, count), replacement);
  const gaps = ['', ...characterList(value), ''];
  return count < 0 || count >= gaps.length
    ? joinAll(gaps, replacement)
    : joinAll([...gaps.slice(0, count), gaps.slice(count).join('')], replacement);
}

export function repeatText(value: string, times: number): string {
  if (times <= 0 || value === '') return '';
  checkLength(value.length * times);
  return value.repeat(times);
}

const finder = (name: 'indexOf' | 'lastIndexOf'): Overload =>
  method(name, [text(), text('sub'), int('start', 0), int('length', -1)], (value, sought, start, length) => {
    const size = codePoints(value).length;
    const from = start < 0 ? Math.max(0, start + size) : start;
    const window = cut(value, from, length < 0 ? undefined : from + length);
    spendOnSearch(window, sought);
    const at = from > size ? -1 : window[name](sought);
    return BigInt(at < 0 ? -1 : from + codePoints(window.slice(0, at)).length);
  });

const join = (collection: Iterable<Data>, separator: string): string =>
  joinAll(Array.from(collection, textOf), separator);

const DIGITS = '0123456789';
const LOWERCASE = 'abcdefghijklmnopqrstuvwxyz';
const UPPERCASE = LOWERCASE.toUpperCase();
const PUNCTUATION = '!"#$%&\'()*+,-./:;<=>?@[\\]^_`{|}~';
const WHITESPACE = ' \t\n\r\v\f';
const ALPHABETS = new Map([
  ['digits', DIGITS],
  ['hexdigits', `${DIGITS}abcdefABCDEF`],
  ['octdigits', '01234567'],
  ['asciiLowercase', LOWERCASE],
  ['lowercase', LOWERCASE],
  ['asciiUppercase', UPPERCASE],
  ['uppercase', UPPERCASE],
  ['asciiLetters', LOWERCASE + UPPERCASE],
  ['letters', LOWERCASE + UPPERCASE],
  ['punctuation', PUNCTUATION],
  ['whitespace', WHITESPACE],
  ['printable', DIGITS + LOWERCASE + UPPERCASE + PUNCTUATION + WHITESPACE],
]);

const separatorAndLimit = [text(), textOrNull('separator', null), int('maxSplits', -1)] as const;
const chars = textOrNull('chars', null);

export const strings: readonly Overload[] = [
  func('str', [any('value')], textOf),
  func('isString', [any()], (value) => typeof value === 'string'),
  func('concat', [text.many], (parts) => joinAll(parts, '')),
  func('*', [text(), int()], repeatText),
  func('*', [int(), text()], (times, value) => repeatText(value, times)),
  func('in', [text(), text()], (part, whole) => {
    spendOnSearch(whole, part);
    return whole.includes(part);
  }),
  either('len', [text()], (value) => BigInt(codePoints(value).length)),
  method('toUpper', [text()], (value) => value.toUpperCase()),
  method('toLower', [text()], (value) => value.toLowerCase()),
  method('toCharArray', [text()], characterList),
  method('split', separatorAndLimit, split),
  method('rightSplit', separatorAndLimit, (value, separator, maxSplits) =>
    split(reversed(value), separator && reversed(separator), maxSplits)
      .map(reversed)
      .reverse(),
  ),
  method('join', [items(), text('separator')], join),
  method('join', [text(), items('sequence')], (separator, collection) => join(collection, separator)),
  method('trim', [text(), chars], (value, characters) => strip(value, characters, 'both')),
  method('trimLeft', [text(), chars], (value, characters) => strip(value, characters, 'left')),
  method('trimRight', [text(), chars], (value, characters) => strip(value, characters, 'right')),
  either('norm', [textOrNull(), chars], (value, characters) => strip(value ?? '', characters, 'both') || null),
  either(
    'isEmpty',
    [textOrNull(), flag('trim', true), chars],
    (value, trim, characters) => !(value && trim ? strip(value, characters, 'both') : value),
  ),
  method('replace', [text(), text('old'), text('new'), int('count', -1)], replace),
  method('replace', [text(), dict('replacements'), int('count', -1)], (value, replacements, count) =>
    replacements.pairs().reduce((result, [old, next]) => replace(result, textOf(old), textOf(next), count), value),
  ),
  method('substring', [text(), int('start'), int('length', -1)], (value, start, length) => {
    const size = codePoints(value).length;
    const from = start < 0 ? start + size : start;
    return cut(value, from, from + (length < 0 ? size : length));
  }),
  finder('indexOf'),
  finder('lastIndexOf'),
  method('startsWith', [text(), text.many], (value, starts) => starts.some((start) => value.startsWith(start))),
  method('endsWith', [text(), text.many], (value, ends) => ends.some((end) => value.endsWith(end))),
  func('characters', [named], (wanted) => {
    const alphabets = [...wanted].map(([name, on]) => {
      const alphabet = ALPHABETS.get(name) ?? fail(`"characters" has no argument "${name}"`);
      return isTruthy(on) ? alphabet : '';
    });
    return [...new Set(characterList(alphabets.join('')))];
  }),
];
