import { fail } from './error.ts';

export type Token = { readonly text: string; readonly at: number } & (
  | { readonly kind: 'constant'; readonly value: null | boolean | bigint | number | string }
  /** A `function` token includes its opening parenthesis, which must follow the name directly. */
  | { readonly kind: 'word' | 'function' | 'variable' | 'symbol' | 'end' }
);

const WORD = String.raw`[\p{L}\p{N}_]`;
const NAME = String.raw`[\p{L}_]${WORD}*`;
const TOKEN = new RegExp(
  [
    String.raw`(?<space>[ \t\r\n]+)`,
    String.raw`(?<variable>\$${WORD}*)`,
    String.raw`(?<number>\d+(?:\.\d+)?(?!${WORD}))`,
    String.raw`(?<call>${NAME}\()`,
    `(?<word>(?!__)${NAME})`,
    String.raw`(?<quoted>'(?:[^'\\]|\\[^\n])*'|"(?:[^"\\]|\\[^\n])*")`,
    String.raw`(?<verbatim>\x60(?:[^\x60\\]|\\[^\n])*\x60)`,
    String.raw`=>|->|\?\.|=~|!~|[<>!]=|[-+*/.<>=()[\]{},]`,
  ].join('|'),
  'uy',
);

const CONSTANTS = new Map([
  ['true', true],
  ['false', false],
  ['null', null],
]);
const OPERATOR_WORDS = new Set(['and', 'or', 'not', 'in', 'mod']);
const ESCAPES: Record<string, string> = { a: '\x07', b: '\b', f: '\f', n: '\n', r: '\r', t: '\t', v: '\v' };
const MAX_DIGITS = 4300;

/** Escapes that Python does not know, such as the `\d` of a pattern, keep their backslash. */
export function decodeEscapes(text: string): string {
  return text.replace(/\\(U.{8}|u.{4}|x..|[0-7]{1,3}|[\\'"abfnrtv])/g, (whole, body: string) => {
    if (/^[0-7]/.test(body)) return String.fromCodePoint(Number.parseInt(body, 8));
    if (body.length === 1) return ESCAPES[body] ?? body;
    const code = Number(`0x${body.slice(1)}`);
    return code <= 0x10ffff ? String.fromCodePoint(code) : fail(`bad escape ${whole} in a string`);
  });
}

function classify({ 0: text, index: at, groups = {} }: RegExpExecArray): Token {
  const constant = (value: null | boolean | bigint | number | string): Token => ({ kind: 'constant', value, text, at });
  if (groups.number) {
    if (text.length > MAX_DIGITS) fail(`the number at position ${at} has more than ${MAX_DIGITS} digits`);
    return constant(text.includes('.') ? Number(text) : BigInt(text));
  }
  if (groups.quoted) return constant(decodeEscapes(text.slice(1, -1)));
  if (groups.verbatim) return constant(text.slice(1, -1).replaceAll('\\`', '`'));
  if (CONSTANTS.has(text)) return constant(CONSTANTS.get(text) ?? null);
  if (groups.variable) return { kind: 'variable', text, at };
  if (groups.call) return { kind: 'function', text, at };
  return { kind: groups.word && !OPERATOR_WORDS.has(text) ? 'word' : 'symbol', text, at };
}

export function tokenize(expression: string): Token[] {
  const tokens: Token[] = [];
  for (let at = 0; at < expression.length; at = TOKEN.lastIndex) {
    TOKEN.lastIndex = at;
    const found = TOKEN.exec(expression);
    if (!found) {
      const character = expression[at] as string;
      const problem = '\'"`'.includes(character) ? 'unterminated string' : `illegal character "${character}"`;
      return fail(`${problem} at position ${at}`);
    }
    if (!found.groups?.space) tokens.push(classify(found));
  }
  return [...tokens, { kind: 'end', text: '', at: expression.length }];
}
