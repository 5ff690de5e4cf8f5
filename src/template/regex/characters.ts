/** Spells characters and classes in the syntax that JavaScript (with the `u` flag) and RE2 share. */

export type Range = readonly [from: number, to: number];

export interface CharacterOptions {
  readonly ignoreCase: boolean;
  readonly ascii: boolean;
}

const LAST_CODE_POINT = 0x10ffff;
const UNICODE_WORD = '\\p{L}\\p{N}_';
// Other cases are added for only this many characters of a range. A wider range holds both cases already.
const MAX_FOLDED_RANGE = 256;

const rangesOf = (pairs: string): Range[] =>
  Array.from({ length: pairs.length / 2 }, (_, index) => [
    pairs.charCodeAt(2 * index),
    pairs.charCodeAt(2 * index + 1),
  ]);

const ASCII_RANGES: Record<string, Range[]> = { d: rangesOf('09'), s: rangesOf('\t\r  '), w: rangesOf('09AZ__az') };
const UNICODE_SPACE = rangesOf(
  '\t\r\x1c \x85\x85\xa0\xa0\u1680\u1680\u2000\u200a\u2028\u2029\u202f\u202f\u205f\u205f\u3000\u3000',
);

export function spellCodePoint(code: number): string {
  const character = String.fromCodePoint(code);
  if (code >= 0xd800 && code <= 0xdfff) return `\\u{${code.toString(16)}}`;
  return code > 0x7f || /\w/.test(character) ? character : `\\x${code.toString(16).padStart(2, '0')}`;
}

const spellRanges = (ranges: readonly Range[]): string =>
  ranges
    .map(([from, to]) => (from === to ? spellCodePoint(from) : `${spellCodePoint(from)}-${spellCodePoint(to)}`))
    .join('');

function complement(ranges: readonly Range[]): Range[] {
  return [...ranges, [LAST_CODE_POINT + 1, 0] as const].map(([from], index) => [
    (ranges[index - 1]?.[1] ?? -1) + 1,
    from - 1,
  ]);
}

function otherCases([from, to]: Range, ascii: boolean): string {
  let others = '';
  const last = Math.min(to, ascii ? 0x7f : from + MAX_FOLDED_RANGE);
  for (let code = from; code <= last; code++) {
    const character = String.fromCodePoint(code);
    for (const other of [character.toLowerCase(), character.toUpperCase()]) {
      if (other !== character && other.length === character.length) others += other;
    }
  }
  return others;
}

/** The inside of a class for `\d`, `\S` and their like. Unicode's `\W` has none. */
function spellCategory(letter: string, ascii: boolean): string {
  const kind = letter.toLowerCase();
  if (ascii || kind === 's') {
    const ranges = ascii ? (ASCII_RANGES[kind] as Range[]) : UNICODE_SPACE;
    return spellRanges(letter === kind ? ranges : complement(ranges));
  }
  return { d: '\\p{Nd}', D: '\\P{Nd}', w: UNICODE_WORD }[letter] ?? '';
}

/** `members` are ranges and category letters. */
export function spellClass(members: readonly (Range | string)[], negated: boolean, options: CharacterOptions): string {
  const { ignoreCase, ascii } = options;
  const inside = members
    .map((member) =>
      typeof member === 'string'
        ? spellCategory(member, ascii)
        : spellRanges([member]) + (ignoreCase ? otherCases(member, ascii) : ''),
    )
    .join('');
  if (ascii || !members.includes('W')) return `[${negated ? '^' : ''}${inside}]`;
  if (inside === '') return `[${negated ? '' : '^'}${UNICODE_WORD}]`;
  return negated ? `(?:(?![${inside}])[${UNICODE_WORD}])` : `(?:[${inside}]|[^${inside}${UNICODE_WORD}])`;
}

export const countCategories = (source: string): number => source.split(/\\p/i).length - 1;

/** The same pattern without Unicode's categories, for a text that is all ASCII. */
export const forAsciiText = (source: string): string =>
  source.replaceAll(UNICODE_WORD, '\\w').replaceAll('\\p{Nd}', '\\d').replaceAll('\\P{Nd}', '\\D');
