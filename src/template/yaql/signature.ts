import { Pattern } from '../regex/pattern.ts';
import { spendOnInteger, spendOnText } from './budget.ts';
import { type Data, DataSet, Dict, isCollection, isList, isNumeric, isTruthy, itemsOf, Scope, Stream } from './data.ts';

/** An argument as written. It is evaluated only if and when a function wants it. */
export interface Argument {
  readonly scope: Scope;
  /** The argument's text, if it is a bare word. */
  readonly word: string | undefined;
  /** The argument's value. It is evaluated at most once. */
  value(): Data;
  within(scope: Scope): Data;
}

export type Rule = readonly [key: Argument, value: Argument];
export type Lambda = (...values: Data[]) => Data;

export interface Arguments {
  readonly positional: readonly (Argument | undefined)[];
  readonly rules: readonly Rule[];
  readonly scope: Scope;
}

const MISMATCH = Symbol('mismatch');

/** Hands out the arguments of one call to one overload's parameters. */
class Binder {
  readonly given: Arguments;
  position = 0;
  rulesTaken = 0;

  constructor(given: Arguments) {
    this.given = given;
  }

  next(name: string): Argument | undefined {
    const argument = this.given.positional[this.position++];
    if (argument) return argument;
    const rule = this.given.rules.find(([key]) => key.word === name);
    if (rule) this.rulesTaken++;
    return rule?.[1];
  }
}

interface Parameter<T> {
  take(binder: Binder): T | typeof MISMATCH;
}

/** A kind of parameter. The names are those that `name => value` can use. */
interface Kind<T> {
  (name?: string): Parameter<T>;
  <D>(name: string, fallback: D): Parameter<T | D>;
  /** All remaining positional arguments. */
  readonly many: Parameter<T[]>;
}

function kind<T>(read: (argument: Argument) => T | typeof MISMATCH): Kind<T> {
  const one = (name = '', ...fallback: unknown[]): Parameter<unknown> => ({
    take(binder) {
      const argument = binder.next(name);
      return argument ? read(argument) : fallback.length > 0 ? fallback[0] : MISMATCH;
    },
  });
  const many: Parameter<T[]> = {
    take(binder) {
      const values = binder.given.positional.slice(binder.position).map((given) => (given ? read(given) : MISMATCH));
      binder.position = Infinity;
      return values.includes(MISMATCH) ? MISMATCH : (values as T[]);
    },
  };
  return Object.assign(one, { many }) as Kind<T>;
}

function valueKind<S extends Data, T = S>(accepts: (data: Data) => data is S, convert?: (data: S) => T): Kind<T> {
  return kind((argument) => {
    const data = argument.value();
    if (!accepts(data)) return MISMATCH;
    return convert ? convert(data) : (data as unknown as T);
  });
}

function chargedByLength<T extends string | null>(data: T): T {
  spendOnText(data?.length ?? 0);
  return data;
}

export const any = kind((argument) => argument.value());
export const flag = kind((argument) => isTruthy(argument.value()));
export const text = valueKind((data) => typeof data === 'string', chargedByLength);
export const textOrNull = valueKind((data) => data === null || typeof data === 'string', chargedByLength);
export const numeric = valueKind(isNumeric);
export const bigint = valueKind((data) => typeof data === 'bigint');
/** An integer that serves as an index or a count. */
export const int = valueKind((data) => typeof data === 'bigint', Number);
export const list = valueKind(isList);
export const items = valueKind(isCollection, itemsOf);
export const dict = valueKind((data) => data instanceof Dict);
export const set = valueKind((data) => data instanceof DataSet);
export const regex = valueKind((data) => data instanceof Pattern);
export const context = valueKind((data) => data instanceof Scope);
export const unevaluated = kind((argument) => argument);
/** An expression that is evaluated anew for each `$`. */
export const lambda = kind(
  (argument): Lambda =>
    (...values) =>
      argument.within(new Scope(argument.scope, values)),
);
export const callerScope: Parameter<Scope> = { take: ({ given }) => given.scope };

/** All `key => value` arguments. */
export const rules: Parameter<readonly Rule[]> = {
  take(binder) {
    binder.rulesTaken = binder.given.rules.length;
    return binder.given.rules;
  },
};

/** All `name => value` arguments. */
export const named: Parameter<Map<string, Data>> = {
  take(binder) {
    const words = binder.given.rules.filter(([key]) => key.word !== undefined);
    binder.rulesTaken = words.length;
    return new Map(words.map(([key, value]) => [key.word as string, value.value()]));
  },
};

export type Form = 'function' | 'method';

export interface Overload {
  readonly names: readonly string[];
  readonly forms: readonly Form[];
  /** Returns `undefined` if the arguments do not fit this overload. */
  apply(given: Arguments): Data | undefined;
}

type Signature<V extends unknown[]> = { [K in keyof V]: Parameter<V[K]> };

function settle(result: Data | Generator<Data>): Data {
  if (typeof result === 'string') spendOnText(result.length);
  else if (typeof result === 'bigint') spendOnInteger(result);
  else if (typeof result === 'object' && result !== null && 'next' in result) return new Stream(result);
  return result;
}

/** `names` holds the aliases, separated by spaces. A generator's items become a lazy stream. */
const declare =
  (...forms: Form[]) =>
  <V extends unknown[]>(
    names: string,
    parameters: readonly [...Signature<V>],
    run: NoInfer<(...values: V) => Data | Generator<Data>>,
  ): Overload => ({
    names: names.split(' '),
    forms,
    apply(given) {
      const binder = new Binder(given);
      const values: unknown[] = [];
      for (const parameter of parameters) {
        const value = parameter.take(binder);
        if (value === MISMATCH) return undefined;
        values.push(value);
      }
      if (binder.position < given.positional.length || binder.rulesTaken < given.rules.length) return undefined;
      return settle(run(...(values as V)));
    },
  });

/** Called as `f(x)`; operators are functions too. */
export const func = declare('function');
/** Called as `x.f()`. */
export const method = declare('method');
export const either = declare('function', 'method');
