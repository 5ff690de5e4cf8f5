import { closestMatch } from '../diagnostics/suggest.ts';
import { spend } from './budget.ts';
import type { Scope } from './data.ts';
import { type Data, Dict, isCollection, itemsOf, Stream, typeName } from './data.ts';
import { fail } from './error.ts';
import { valueAt } from './library/collections.ts';
import { library, UNSUPPORTED } from './library/index.ts';
import type { Call, Node } from './parser.ts';
import type { Argument, Arguments, Form } from './signature.ts';

class WrittenArgument implements Argument {
  readonly scope: Scope;
  readonly #node: Node;
  /** The argument's value, once it has been evaluated. */
  known: Data | undefined;

  constructor(node: Node, scope: Scope, known?: Data) {
    this.#node = node;
    this.scope = scope;
    this.known = known;
  }

  get word(): string | undefined {
    return this.#node.kind === 'word' ? this.#node.name : undefined;
  }

  value(): Data {
    if (this.known === undefined) this.known = this.within(this.scope);
    return this.known;
  }

  within(scope: Scope): Data {
    return evaluate(this.#node, scope);
  }
}

export function evaluate(node: Node, scope: Scope): Data {
  spend(1);
  switch (node.kind) {
    case 'constant':
      return node.value;
    case 'word':
      return node.name;
    case 'variable':
      return scope.variable(node.name);
    case 'call':
      return call(node, scope);
    case 'dot': {
      const target = evaluate(node.target, scope);
      if (target === null && node.nullSafe) return null;
      if (node.member.kind === 'word') return attribute(target, node.member.name);
      if (node.member.kind !== 'call') return fail('a "." must be followed by a key or a method');
      return call(node.member, scope, new WrittenArgument(node.target, scope, target));
    }
  }
}

/** `target.key`. For a collection it gives the key's value in each item. */
function attribute(target: Data, key: string): Data {
  if (target instanceof Dict) return valueAt(target, key);
  if (!isCollection(target)) return fail(`cannot get "${key}" of ${typeName(target)}`);
  function* ofEach(items: Iterable<Data>): Generator<Data> {
    for (const item of items) yield attribute(item, key);
  }
  return new Stream(ofEach(itemsOf(target)));
}

function call({ name, positional, rules }: Call, scope: Scope, receiver?: WrittenArgument): Data {
  spend((positional.length + rules.length) / 4);
  const written = positional.map((node) => node && new WrittenArgument(node, scope));
  if (receiver) written.unshift(receiver);
  const given: Arguments = {
    positional: written,
    rules: rules.map(([key, value]) => [new WrittenArgument(key, scope), new WrittenArgument(value, scope)]),
    scope,
  };
  const defined = receiver ? undefined : scope.function(name);
  if (defined) {
    const named = given.rules.map(([key, value]) => [key.word ?? '', value.value()] as const);
    const values = written.map((argument) => argument?.value() ?? null);
    return defined(values, new Map(named));
  }
  const form = receiver ? 'method' : 'function';
  for (const overload of library[form].get(name) ?? []) {
    const result = overload.apply(given);
    if (result !== undefined) return result;
  }
  const types = written.map((argument) => (argument?.known === undefined ? '...' : typeName(argument.known)));
  return fail(explainMismatch(name, form, [...types, ...given.rules.map(([key]) => `${key.word ?? '...'} => ...`)]));
}

function explainMismatch(name: string, form: Form, types: readonly string[]): string {
  if (library[form].has(name)) {
    const what = name === '#index' ? 'indexing' : name.startsWith('#') ? `a ${name.slice(1)}` : `"${name}"`;
    return `${what} does not take (${types.join(', ')})`;
  }
  if (UNSUPPORTED.has(name)) return `"${name}" is not supported`;
  if (name === 'not') return 'unknown function "not": put a space before the parenthesis';
  if (library.method.has(name)) return `"${name}" is a method: write value.${name}(...)`;
  if (library.function.has(name)) return `"${name}" is a function, not a method: write ${name}(value, ...)`;
  const nearest = closestMatch(name, [...library[form].keys()]);
  return `unknown ${form} "${name}"${nearest ? `; did you mean "${nearest}"?` : ''}`;
}
