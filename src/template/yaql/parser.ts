import { fail } from './error.ts';
import { type Token, tokenize } from './lexer.ts';

export interface Call {
  readonly kind: 'call';
  /** A function's name, an operator, or one of `#list`, `#map` and `#index`. */
  readonly name: string;
  /** `undefined` where an argument is skipped: `f(1,,3)`. */
  readonly positional: readonly (Node | undefined)[];
  /** `key => value`, which also gives named arguments. */
  readonly rules: readonly (readonly [Node, Node])[];
}

export type Node =
  | { readonly kind: 'constant'; readonly value: null | boolean | bigint | number | string }
  | { readonly kind: 'word' | 'variable'; readonly name: string }
  | { readonly kind: 'dot'; readonly target: Node; readonly member: Node; readonly nullSafe: boolean }
  | Call;

/** From loosest to tightest. */
const LEVELS = ['->', 'or', 'and', 'not', '> < >= <= != = in', '+ -', '* / mod', '=~ !~', 'sign', '[', '. ?.'];
const POWER = new Map(LEVELS.flatMap((level, index) => level.split(' ').map((symbol) => [symbol, index + 1] as const)));
const MAX_DEPTH = 200;
const MAX_LENGTH = 256 * 1024;

const operation = (name: string, ...positional: Node[]): Call => ({ kind: 'call', name, positional, rules: [] });

/** Throws `YaqlError`. */
export function parse(expression: string): Node {
  if (expression.length > MAX_LENGTH) fail(`the expression is longer than the limit of ${MAX_LENGTH} characters`);
  return new Parser(tokenize(expression)).whole();
}

class Parser {
  readonly #tokens: readonly Token[];
  #index = 0;
  #depth = 0;

  constructor(tokens: readonly Token[]) {
    this.#tokens = tokens;
  }

  whole(): Node {
    const node = this.#expression(0);
    return this.#next.kind === 'end' ? node : this.#unexpected();
  }

  get #next(): Token {
    return this.#tokens[this.#index] as Token;
  }

  #unexpected(): never {
    const { kind, text, at } = this.#next;
    if (kind === 'end') return fail('unexpected end of the expression');
    const hint = text === '=' && this.#tokens[this.#index - 1]?.text === '=' ? ' (equality is a single "=")' : '';
    return fail(`unexpected "${text}" at position ${at}${hint}`);
  }

  #accept(symbol: string): boolean {
    const found = this.#next.kind === 'symbol' && this.#next.text === symbol;
    if (found) this.#index++;
    return found;
  }

  #expect(symbol: string): void {
    if (!this.#accept(symbol)) this.#unexpected();
  }

  /** Reads for as long as operators bind tighter than `floor`. */
  #expression(floor: number): Node {
    if (++this.#depth > MAX_DEPTH) fail(`the expression is nested more than ${MAX_DEPTH} deep`);
    let left = this.#operand();
    for (;;) {
      const { kind, text } = this.#next;
      const power = kind === 'symbol' && text !== 'not' ? (POWER.get(text) ?? 0) : 0;
      if (power <= floor) break;
      this.#index++;
      left = this.#infix(left, text, power);
    }
    this.#depth--;
    return left;
  }

  #infix(left: Node, symbol: string, power: number): Node {
    if (symbol === '[') {
      const index = this.#arguments('#index', ']');
      return { ...index, positional: [left, ...index.positional] };
    }
    const right = this.#expression(symbol === '->' ? power - 1 : power);
    if (symbol.endsWith('.')) return { kind: 'dot', target: left, member: right, nullSafe: symbol === '?.' };
    return operation(symbol, left, right);
  }

  #operand(): Node {
    const token = this.#next;
    if (token.kind !== 'symbol' && token.kind !== 'end') this.#index++;
    if (token.kind === 'constant') return { kind: 'constant', value: token.value };
    if (token.kind === 'word') return { kind: 'word', name: token.text };
    if (token.kind === 'variable') return { kind: 'variable', name: token.text.slice(1) || '1' };
    if (token.kind === 'function') return this.#arguments(token.text.slice(0, -1), ')');
    if (this.#accept('[')) return this.#arguments('#list', ']');
    if (this.#accept('{')) return this.#arguments('#map', '}');
    if (this.#accept('not')) return operation('#not', this.#expression(POWER.get('not') as number));
    if (this.#accept('-') || this.#accept('+')) {
      return operation(token.text, this.#expression(POWER.get('sign') as number));
    }
    this.#expect('(');
    const inner = this.#expression(0);
    this.#expect(')');
    return inner;
  }

  #arguments(name: string, closer: string): Call {
    const positional: (Node | undefined)[] = [];
    const rules: [Node, Node][] = [];
    if (this.#accept(closer)) return { kind: 'call', name, positional, rules };
    do {
      while (rules.length === 0 && this.#accept(',')) positional.push(undefined);
      const first = this.#expression(0);
      if (this.#accept('=>')) rules.push([first, this.#expression(0)]);
      else if (rules.length === 0) positional.push(first);
      else this.#unexpected();
    } while (this.#accept(','));
    this.#expect(closer);
    return { kind: 'call', name, positional, rules };
  }
}
