import { type Range, spellClass, spellCodePoint } from './characters.ts';
import { PatternError } from './error.ts';

/** A piece of translated pattern. On a text of n characters it can match in at most `factor * n ** degree` ways. */
interface Piece {
  readonly source: string;
  readonly factor: number;
  readonly degree: number;
  readonly kind?: 'character' | 'anchor' | 'repeat';
}

export interface Translation extends Piece {
  /** Python's name for each group, in order. Group 1 is called `g1` in the source. */
  readonly groupNames: readonly (string | undefined)[];
  /** A backreference ignores case, which only the engine's own flag can do. */
  readonly foldsCase: boolean;
}

/** Python's `$`, which also holds before a final newline. */
export const END_OF_LAST_LINE = '(?=\\n?$)';

const MAX_DEPTH = 100;
// Compiling cannot be interrupted, so size is what bounds it.
const MAX_LENGTH = 16_384;
const CONTROL_ESCAPES: Record<string, number> = { a: 7, b: 8, t: 9, n: 10, v: 11, f: 12, r: 13 };

const character = (source: string): Piece => ({ source, factor: 1, degree: 0, kind: 'character' });
const anchor = (source: string): Piece => ({ source, factor: 1, degree: 0, kind: 'anchor' });

/** Reads Python's dialect. `flags` are the letters of its inline flags. */
export function translate(pattern: string, flags: string): Translation {
  if (pattern.length > MAX_LENGTH) throw new PatternError(`the pattern is longer than ${MAX_LENGTH} characters`);
  return new Translator(pattern, flags).run();
}

class Translator {
  readonly #text: string;
  readonly #groupNames: (string | undefined)[] = [];
  readonly #closed = new Set<number>();
  #flags: string;
  #at = 0;
  #depth = 0;
  #atomicGroups = 0;
  #foldsCase = false;

  constructor(text: string, flags: string) {
    this.#text = text;
    this.#flags = flags;
  }

  run(): Translation {
    for (let flags = this.#take(/\(\?([aimsux]+)\)/y); flags; flags = this.#take(/\(\?([aimsux]+)\)/y)) {
      this.#flags += flags[1];
      this.#skipComments();
    }
    const whole = this.#alternatives();
    if (this.#at < this.#text.length) this.#fail('unbalanced parenthesis');
    return { ...whole, groupNames: this.#groupNames, foldsCase: this.#foldsCase };
  }

  #fail(problem: string): never {
    throw new PatternError(`invalid pattern "${this.#text}": ${problem} at position ${this.#at}`);
  }

  #take(token: RegExp): RegExpExecArray | null {
    token.lastIndex = this.#at;
    const found = token.exec(this.#text);
    if (found) this.#at = token.lastIndex;
    return found;
  }

  #has(flag: string): boolean {
    return this.#flags.includes(flag);
  }

  #skipComments(): void {
    this.#take(this.#has('x') ? /(?:[ \t-\r]|#[^\n]*|\(\?#[^)]*\))*/y : /(?:\(\?#[^)]*\))*/y);
  }

  #alternatives(): Piece {
    let { source, factor, degree } = this.#sequence();
    while (this.#take(/\|/y)) {
      const next = this.#sequence();
      [source, factor, degree] = [`${source}|${next.source}`, factor + next.factor, Math.max(degree, next.degree)];
    }
    return { source, factor, degree };
  }

  #sequence(): Piece {
    const pieces: Piece[] = [];
    for (this.#skipComments(); !'|)'.includes(this.#text[this.#at] ?? '|'); this.#skipComments()) {
      const repeat = this.#take(/(?:([*+?])|\{(?!\})(\d*)(,?)(\d*)\})([?+]?)/y);
      pieces.push(repeat ? this.#repeat(pieces.pop(), repeat) : this.#atom());
    }
    return {
      source: pieces.map(({ source }) => source).join(''),
      factor: pieces.reduce((product, { factor }) => product * factor, 1),
      degree: pieces.reduce((sum, { degree }) => sum + degree, 0),
    };
  }

  #repeat(piece: Piece | undefined, [, sign, low, comma, high, mode]: RegExpExecArray): Piece {
    if (!piece || piece.kind === 'anchor') this.#fail('nothing to repeat');
    if (piece.kind === 'repeat') this.#fail('multiple repeat');
    const min = sign ? Number(sign === '+') : Number(low);
    const max = sign === '?' ? 1 : sign || (comma && !high) ? Infinity : comma ? Number(high) : min;
    if (min > max) this.#fail('the least repeat count is above the greatest');
    if (min >= 2 ** 31 || (max >= 2 ** 31 && max !== Infinity)) this.#fail('the repeat count is too large');
    const counted = `(?:${piece.source}){${min},${max === Infinity ? '' : max}}`;
    const source = mode === '+' ? this.#atomic(counted) : counted + mode;
    if (piece.factor > 1 || piece.degree > 0) {
      return { source, factor: (piece.factor + 1) ** max, degree: piece.degree && piece.degree * max, kind: 'repeat' };
    }
    // A group can be empty, so its compulsory rounds cost time whatever the length of the text.
    const rounds = piece.kind === 'character' ? 1 : Math.max(min, 1);
    return max === Infinity
      ? { source, factor: rounds, degree: 1, kind: 'repeat' }
      : { source, factor: rounds * (max - min + 1), degree: 0, kind: 'repeat' };
  }

  /** JavaScript has no atomic groups. A lookahead, which is never backtracked into, and a backreference act as one. */
  #atomic(source: string): string {
    const name = `a${this.#atomicGroups++}`;
    return `(?:(?=(?<${name}>${source}))\\k<${name}>)`;
  }

  #atom(): Piece {
    const [first] = this.#take(/./suy) as RegExpExecArray;
    switch (first) {
      case '(':
        return this.#group();
      case '[':
        return this.#characterClass();
      case '\\':
        return this.#escape();
      case '.':
        return character(this.#has('s') ? '[\\s\\S]' : '[^\\n]');
      case '^':
        return anchor(this.#has('m') ? '(?<![^\\n])' : '^');
      case '$':
        return anchor(this.#has('m') ? '(?![^\\n])' : END_OF_LAST_LINE);
      default:
        return this.#literal(first.codePointAt(0) as number);
    }
  }

  #literal(code: number): Piece {
    return character(this.#has('i') ? this.#spellClass([[code, code]]) : spellCodePoint(code));
  }

  #spellClass(members: readonly (Range | string)[], negated = false): string {
    return spellClass(members, negated, { ignoreCase: this.#has('i'), ascii: this.#has('a') });
  }

  #group(): Piece {
    const named = this.#take(/\?P<([\p{L}_][\p{L}\p{N}_]*)>/uy)?.[1];
    if (named !== undefined && this.#groupNames.includes(named)) this.#fail(`the group name "${named}" is used twice`);
    if (named !== undefined || !this.#take(/\?/y)) {
      const number = this.#groupNames.push(named);
      const group = this.#enclosed((inside) => `(?<g${number}>${inside})`);
      this.#closed.add(number);
      return group;
    }
    const reference = this.#take(/P=([^)]*)\)/y);
    if (reference) return this.#backreference(this.#groupNames.indexOf(reference[1]) + 1);
    const look = this.#take(/<?[=!]/y);
    if (look) return this.#enclosed((inside) => `(?${look[0]}${inside})`);
    if (this.#take(/>/y)) return this.#enclosed((inside) => this.#atomic(inside));
    const scoped = this.#take(/([aimsux]*)(?:-([imsx]+))?:/y);
    if (scoped) {
      const outer = this.#flags;
      this.#flags = [...(outer + scoped[1])].filter((flag) => !scoped[2]?.includes(flag)).join('');
      const group = this.#enclosed((inside) => `(?:${inside})`);
      this.#flags = outer;
      return group;
    }
    if (this.#take(/[aimsux]+\)/y)) this.#fail('flags for the whole pattern must come first');
    if (this.#take(/\(/y)) this.#fail('conditional groups are not supported');
    return this.#fail('unknown kind of group (a named one is written "(?P<name>...)")');
  }

  #enclosed(wrap: (inside: string) => string): Piece {
    if (++this.#depth > MAX_DEPTH) this.#fail(`groups are nested more than ${MAX_DEPTH} deep`);
    const inside = this.#alternatives();
    if (!this.#take(/\)/y)) this.#fail('missing ")"');
    this.#depth--;
    return { ...inside, source: wrap(inside.source) };
  }

  #backreference(number: number): Piece {
    if (!this.#closed.has(number)) this.#fail('reference to a group that is unknown or still open');
    this.#foldsCase ||= this.#has('i');
    return { source: `\\k<g${number}>`, factor: 1, degree: 1 };
  }

  #escape(): Piece {
    const position = this.#take(/[AZbB]/y)?.[0];
    if (position === 'A' || position === 'Z') return anchor(position === 'A' ? '^' : '$');
    if (position) {
      const word = this.#spellClass(['w']);
      const [afterWord, afterOther] = position === 'b' ? '!=' : '=!';
      return anchor(`(?:(?<=${word})(?${afterWord}${word})|(?<!${word})(?${afterOther}${word}))`);
    }
    const number = this.#take(/(?![0-7]{3})[1-9]\d?/y);
    if (number) return this.#backreference(Number(number[0]));
    const member = this.#escapedMember();
    return typeof member === 'number' ? this.#literal(member) : character(this.#spellClass([member]));
  }

  /** After a backslash: a code point, or the letter of a category. */
  #escapedMember(): number | string {
    const digits = this.#take(/(?:x[\da-fA-F]{2}|u[\da-fA-F]{4}|U[\da-fA-F]{8})|([0-7]{1,3})/y);
    if (digits) {
      const code = digits[1] ? Number.parseInt(digits[1], 8) : Number.parseInt(digits[0].slice(1), 16);
      return code > (digits[1] ? 0xff : 0x10ffff) ? this.#fail(`the escape \\${digits[0]} is out of range`) : code;
    }
    const [letter] = this.#take(/./suy) ?? this.#fail('a backslash ends the pattern');
    if ('dDsSwW'.includes(letter)) return letter;
    if (!/[a-zA-Z\d]/.test(letter)) return letter.codePointAt(0) as number;
    return CONTROL_ESCAPES[letter] ?? this.#fail(`bad escape \\${letter}`);
  }

  #classMember(): number | string {
    const [first] = this.#take(/./suy) ?? this.#fail('missing "]"');
    return first === '\\' ? this.#escapedMember() : (first.codePointAt(0) as number);
  }

  #characterClass(): Piece {
    const negated = this.#take(/\^/y) !== null;
    const members: (Range | string)[] = [];
    do {
      const from = this.#classMember();
      if (this.#take(/-(?!\])/y)) {
        const to = this.#classMember();
        if (typeof from === 'string' || typeof to === 'string' || from > to) this.#fail('bad character range');
        members.push([from, to]);
      } else members.push(typeof from === 'string' ? from : [from, from]);
    } while (!this.#take(/\]/y));
    return character(this.#spellClass(members, negated));
  }
}
