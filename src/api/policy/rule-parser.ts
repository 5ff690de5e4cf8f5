// The rule language of oslo.policy: checks of the form `kind:match`, joined by `not`, `and`, `or` and brackets.

export type Check =
  | { readonly op: 'and' | 'or'; readonly operands: readonly Check[] }
  | { readonly op: 'not'; readonly operand: Check }
  | { readonly op: 'match'; readonly kind: string; readonly match: string };

export const allOf = (...operands: Check[]): Check => ({ op: 'and', operands });
export const anyOf = (...operands: Check[]): Check => ({ op: 'or', operands });
export const matching = (kind: string, match: string): Check => ({ op: 'match', kind, match });

export class RuleSyntaxError extends Error {
  override readonly name = 'RuleSyntaxError';
}

const MAX_DEPTH = 100;

/** Brackets count only at the ends of a word, because `%(name)s` has a pair inside. */
function tokenize(text: string): string[] {
  return text.split(/\s+/).flatMap((word) => {
    let [start, end] = [0, word.length];
    while (word[start] === '(') start++;
    while (end > start && word[end - 1] === ')') end--;
    return [...word.slice(0, start), ...(end > start ? [word.slice(start, end)] : []), ...word.slice(end)];
  });
}

function parseCheck(word: string): Check {
  if (word === '@') return allOf();
  if (word === '!') return anyOf();
  const colon = word.indexOf(':');
  if (colon < 1 || /^(["']).*\1$/.test(word))
    throw new RuleSyntaxError(`expected a check such as role:member, found ${JSON.stringify(word)}`);
  const kind = word.slice(0, colon);
  if (kind === 'http' || kind === 'https')
    throw new RuleSyntaxError(`checks that ask another server (${kind}:) are not supported`);
  return matching(kind, word.slice(colon + 1));
}

/** An empty rule lets everyone pass. `not` binds tightest, and `or` loosest. Throws `RuleSyntaxError`. */
export function parseRule(text: string): Check {
  if (text === '') return allOf();
  const tokens = tokenize(text);
  let at = 0;

  function accept(token: string): boolean {
    const isNext = tokens[at]?.toLowerCase() === token;
    if (isNext) at++;
    return isNext;
  }

  function operand(depth: number): Check {
    if (depth > MAX_DEPTH) throw new RuleSyntaxError(`the rule is nested more than ${MAX_DEPTH} levels deep`);
    if (accept('not')) return { op: 'not', operand: operand(depth + 1) };
    if (accept('(')) {
      const inner = sequence('or', depth + 1);
      if (!accept(')')) throw unexpected('"and", "or" or ")"');
      return inner;
    }
    if (at === tokens.length) throw unexpected('a check');
    return parseCheck(tokens[at++] as string);
  }

  function sequence(op: 'and' | 'or', depth: number): Check {
    const operands: Check[] = [];
    do operands.push(op === 'or' ? sequence('and', depth) : operand(depth));
    while (accept(op));
    return operands.length === 1 ? (operands[0] as Check) : { op, operands };
  }

  const unexpected = (wanted: string): RuleSyntaxError =>
    new RuleSyntaxError(`expected ${wanted}, found ${at < tokens.length ? JSON.stringify(tokens[at]) : 'the end'}`);

  const check = sequence('or', 0);
  if (at < tokens.length) throw unexpected('"and" or "or"');
  return check;
}

/** The older form of a rule: a list of alternatives, each a list of checks that must all pass. */
export function parseListRule(alternatives: readonly (readonly string[])[]): Check {
  if (alternatives.length === 0) return allOf();
  const written = alternatives.filter((checks) => checks.length > 0);
  return { op: 'or', operands: written.map((checks) => ({ op: 'and', operands: checks.map(parseCheck) })) };
}
