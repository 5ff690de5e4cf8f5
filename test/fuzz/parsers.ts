import { parseRule, RuleSyntaxError } from '../../src/api/policy/rule-parser.ts';
import { splitMultipart } from '../../src/resources/mime.ts';
import type { Random } from '../../src/runtime/random.ts';
import { GlobSet } from '../../src/template/environment/glob-set.ts';
import { DEFAULT_LIMITS } from '../../src/template/limits.ts';
import { writeYaml } from '../../src/template/parse/write-yaml.ts';
import { parseYaml } from '../../src/template/parse/yaml.ts';
import { matchesPattern, PatternError } from '../../src/template/regex/pattern.ts';
import { OFFLINE_CONSTRAINTS } from '../../src/template/schema/custom-constraints.ts';
import { JsonSyntaxError, parseJsonText } from '../../src/template/value/json-text.ts';
import { fromPlain } from '../../src/template/value/plain.ts';
import { toNumber } from '../../src/template/value/python.ts';
import { string } from '../../src/template/value/value.ts';
import { evaluateYaql, YaqlError } from '../../src/template/yaql/index.ts';

// The parsers that this project wrote, and inputs for them. `npm run fuzz` also looks for slow inputs.

export interface Parser {
  /** Pieces of its language, from which inputs are put together. */
  readonly tokens: readonly string[];
  /** Valid beginnings, which take an input past the parser's first checks. */
  readonly starts: readonly string[];
  /** The error with which it refuses an input. Any other is a crash. */
  readonly refusal?: new (
    ...args: never[]
  ) => Error;
  read(text: string): unknown;
}

const split = (tokens: string): string[] => [
  ...tokens.split(' ').map((token) => token.replaceAll('␣', ' ')),
  '😀',
  '\ud800',
];

const MULTIPART = 'Content-Type: multipart/mixed; boundary=b\n\n--b\n';
const YAQL_DATA = fromPlain({ list: [1, 2, 3], text: 'a b' });

export const PARSERS: Readonly<Record<string, Parser>> = {
  YAML: {
    tokens: split(
      `a 1 0x _ : :␣ -␣ - , [ ] { } " ' \\ \n \r ␣ ␣␣ \t # &x␣ *x␣ <<:␣ !␣ !!int␣ !!binary␣ | > ?␣ --- ... % . \u00a0 a:\n␣ \n-␣ \na:␣`,
    ),
    starts: ['', 'a: ', 'a: &x {b: 1}\nc:\n  ', '- ', 'a: |\n ', '{"a": ', 'a: ['],
    read: (text) => writeYaml(parseYaml({ name: 'file', text }, DEFAULT_LIMITS).value, { readable: true }),
  },
  JSON: {
    tokens: split('[ ] { } , : " \\ \\u "a": 1 0 - . e ␣ \n null NaN a'),
    starts: ['', '[', '"', '{"a":'],
    refusal: JsonSyntaxError,
    read: (text) => parseJsonText(text),
  },
  YAQL: {
    tokens: split(
      "$ $.data.list $.data.text . ( ) [ ] { } , => -> + - * 1 9 a ' \\ ` ␣ not␣ ␣and␣ =~ .select($) .len() .flatten() .toList() .reverse() .orderBy($) .split('') .replace(a,aa) +[1] [0] let($)-> .format(a) {0} str( .distinct()",
    ),
    starts: ['', '$.data.list', '$.data.text', "'", 'range(999)', "regex('"],
    refusal: YaqlError,
    read: (text) => evaluateYaql(text, YAQL_DATA, DEFAULT_LIMITS),
  },
  patterns: {
    tokens: split(
      String.raw`a é . ^ $ | ( ) (?: (?= (?<! (?> (?i: (?P<n> (?# (?x) [ [^ ] - * + ? {2} {,9} {999} { \ \1 \b \w \W # ␣ (a*)* a? \u0000-\U0010ffff`,
    ),
    starts: ['', '(?i)', '(?x)', '(a)', '['],
    refusal: PatternError,
    read: (text) => ['a'.repeat(50), 'aé 😀\n'].map((subject) => matchesPattern(text, subject, DEFAULT_LIMITS)),
  },
  wildcards: {
    tokens: split('a b * ? [ ] [! - [a-z]'),
    starts: [''],
    read: (text) => new GlobSet([text]).matching('a'.repeat(20)),
  },
  MIME: {
    tokens: split(
      `\n \r\n ␣ \t a : a:␣b\n ; = " \\ ' % =41 =\n --b\n --b-- -- filename= filename*= ;␣name=" Content-Type:␣ text/ Content-Disposition:␣ Content-Transfer-Encoding:␣base64\n Content-Transfer-Encoding:␣quoted-printable\n ${MULTIPART.replaceAll(' ', '␣')}`,
    ),
    starts: [
      '',
      MULTIPART,
      `${MULTIPART}Content-Type: `,
      `${MULTIPART}Content-Disposition: `,
      'Content-Type: multipart/a',
    ],
    read: (text) => splitMultipart(text),
  },
  'policy rules': {
    tokens: split("( ) ␣ not␣ ␣and␣ ␣or␣ role:a rule:b @ ! : ' %( )s a"),
    starts: ['', 'role:a', '('],
    refusal: RuleSyntaxError,
    read: parseRule,
  },
  'numbers and custom constraints': {
    tokens: split('0 1 9 a f - + . : / _ e * , ␣ \t T Z :: @'),
    starts: ['', '10.0.0.', '2030-01-01', '* * * * '],
    read: (text) => [toNumber(string(text)), ...Array.from(OFFLINE_CONSTRAINTS.values(), (check) => check(text, 0))],
  },
};

/** A text in which a few tokens repeat, since that is what makes a parser slow or deep. */
export interface Input {
  readonly before: string;
  readonly repeated: string;
  readonly middle: string;
  /** Repeated as often, to close what the first part opened. */
  readonly closing: string;
}

export function randomInput({ tokens, starts }: Parser, random: Random): Input {
  const pick = (from: readonly string[]): string => from[random.below(from.length)] as string;
  const some = (least: number, most: number): string =>
    Array.from({ length: least + random.below(most - least + 1) }, () => pick(tokens)).join('');
  return {
    before: pick(starts) + some(0, 2),
    repeated: some(1, 3),
    middle: some(0, 3),
    closing: random.fraction() < 0.3 ? some(1, 2) : '',
  };
}

export function textOf({ before, repeated, middle, closing }: Input, length: number): string {
  const times = Math.ceil(length / (repeated + closing).length);
  return before + repeated.repeat(times) + middle + closing.repeat(times);
}

/** Throws only if the parser crashes. */
export function feed({ read, refusal }: Parser, text: string): void {
  try {
    read(text);
  } catch (error) {
    if (!(refusal && error instanceof refusal)) throw error;
  }
}
