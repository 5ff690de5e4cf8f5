import { compilePattern, type Match, type MatchRange, Pattern } from '../../regex/pattern.ts';
import { currentLimits, spend, spendOnText } from '../budget.ts';
import { type Data, Dict, joinAll, Scope, typeName } from '../data.ts';
import { fail } from '../error.ts';
import { decodeEscapes } from '../lexer.ts';
import { type Argument, any, flag, func, int, method, type Overload, regex, text, unevaluated } from '../signature.ts';
import { codePoints } from './strings.ts';

const STEPS_PER_MATCH = 5;

function compile(source: string, flags = ''): Pattern {
  spend(source.length / 2);
  return compilePattern(source, flags);
}

/** A `count` of zero means all matches. */
function find(pattern: Pattern, value: string, count: number): Match[] {
  if (count < 0) return [];
  const limits = currentLimits();
  const cost = STEPS_PER_MATCH + pattern.groupNames.length;
  const mostMatches = Math.ceil(limits.yaqlSteps / cost) + 1;
  const matches = pattern.find(value, { limits, spend, count: Math.min(count || mostMatches, mostMatches) });
  spend(matches.length * cost);
  return matches;
}

const occurs = (pattern: Pattern, value: string): boolean => find(pattern, value, 1).length > 0;
const textAt = (value: string, stretch: MatchRange | undefined): string | null =>
  stretch ? value.slice(...stretch) : null;

/** Evaluates `selector` with the match as `$1`, its groups as `$2` and on, and named groups by name as well. */
function select(pattern: Pattern, value: string, match: Match, selector: Argument | undefined): Data {
  if (!selector) return textAt(value, match[0]);
  const position = (offset: number | undefined): bigint => {
    spendOnText((offset ?? 0) / 16);
    return BigInt(offset === undefined ? -1 : codePoints(value.slice(0, offset)).length);
  };
  const records = match.map(
    (stretch) =>
      new Dict([
        ['value', textAt(value, stretch)],
        ['start', position(stretch?.[0])],
        ['end', position(stretch?.[1])],
      ]),
  );
  const names = pattern.groupNames.flatMap((name, index) =>
    name ? [[name, records[index + 1] as Dict] as const] : [],
  );
  return selector.within(new Scope(selector.scope, records, new Map(names)));
}

/** The text between the matches, with what `between` makes of each match. */
function interleave<T>(value: string, matches: readonly Match[], between: (match: Match) => T[]): (string | T)[] {
  const parts = matches.flatMap((match, index) => [
    value.slice(matches[index - 1]?.[0][1] ?? 0, match[0][0]),
    ...between(match),
  ]);
  return [...parts, value.slice(matches.at(-1)?.[0][1] ?? 0)];
}

function split(pattern: Pattern, value: string, maxSplit: number): Data[] {
  return interleave(value, find(pattern, value, maxSplit), ([, ...groups]) => groups.map((at) => textAt(value, at)));
}

/** Literal texts and group numbers. */
function readReplacement(pattern: Pattern, replacement: string): (string | number)[] {
  spend(replacement.length / 4);
  return replacement.split(/(\\(?:g<\w*>|0[0-7]{0,2}|[0-7]{3}|\d{1,2}|.))/s).map((piece, index) => {
    if (index % 2 === 0) return piece;
    const [, name, digits = name] = /^\\(?:g<(\w*)>|([1-9]\d?))$/.exec(piece) ?? [];
    if (digits === undefined) {
      if (/^\\(?![abfnrtv])[a-zA-Z]/.test(piece)) fail(`bad escape ${piece} in the replacement`);
      return /^\\['"]/.test(piece) ? piece : decodeEscapes(piece);
    }
    const group = /^\d+$/.test(digits) ? Number(digits) : pattern.groupNames.indexOf(digits) + 1 || Infinity;
    return group <= pattern.groupNames.length ? group : fail(`${piece} in the replacement names no group`);
  });
}

function replace(pattern: Pattern, value: string, replacement: string, count: number): string {
  const pieces = readReplacement(pattern, replacement);
  const fill = (match: Match): string[] => {
    spend(pieces.length);
    return pieces.map((piece) => (typeof piece === 'string' ? piece : (textAt(value, match[piece]) ?? '')));
  };
  return joinAll(interleave(value, find(pattern, value, count), fill), '');
}

function replaceBy(pattern: Pattern, value: string, selector: Argument, count: number): string {
  const fill = (match: Match): string[] => {
    const result = select(pattern, value, match, selector) ?? '';
    return typeof result === 'string' ? [result] : fail(`"replaceBy" needs strings, not ${typeName(result)}`);
  };
  return joinAll(interleave(value, find(pattern, value, count), fill), '');
}

const selector = unevaluated('selector', undefined);
const count = int('count', 0);

export const regexes: readonly Overload[] = [
  func(
    'regex',
    [text('pattern'), flag('ignoreCase', false), flag('multiLine', false), flag('dotAll', false)],
    (source, ...flags) => compile(source, [...'ims'].filter((_, index) => flags[index]).join('')),
  ),
  func('isRegex', [any()], (value) => value instanceof Pattern),
  func('escapeRegex', [text()], (value) => {
    spend(value.length / 4);
    return value.replace(/[-()[\]{}?*+|^$\\.&~# \t-\r]/g, '\\$&');
  }),
  method('matches', [regex(), text('string')], occurs),
  method('matches', [text(), text('regexp')], (value, source) => occurs(compile(source), value)),
  func('=~', [text(), regex()], (value, pattern) => occurs(pattern, value)),
  func('=~', [text(), text()], (value, source) => occurs(compile(source), value)),
  func('!~', [text(), regex()], (value, pattern) => !occurs(pattern, value)),
  func('!~', [text(), text()], (value, source) => !occurs(compile(source), value)),
  method('search', [regex(), text('string'), selector], (pattern, value, chosen) => {
    const [match] = find(pattern, value, 1);
    return match ? select(pattern, value, match, chosen) : null;
  }),
  method('searchAll', [regex(), text('string'), selector], function* (pattern, value, chosen) {
    for (const match of find(pattern, value, 0)) yield select(pattern, value, match, chosen);
  }),
  method('split', [regex(), text('string'), int('maxSplit', 0)], split),
  method('split', [text(), regex('regexp'), int('maxSplit', 0)], (value, pattern, most) => split(pattern, value, most)),
  method('replace', [regex(), text('string'), text('repl'), count], replace),
  method('replace', [text(), regex('regexp'), text('repl'), count], (value, pattern, ...rest) =>
    replace(pattern, value, ...rest),
  ),
  method('replaceBy', [regex(), text('string'), unevaluated('repl'), count], replaceBy),
  method('replaceBy', [text(), regex('regexp'), unevaluated('repl'), count], (value, pattern, ...rest) =>
    replaceBy(pattern, value, ...rest),
  ),
];
