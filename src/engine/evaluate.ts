import type { BoundStack } from '../template/model.ts';
import { toJsonText } from '../template/plain.ts';
import { hasUnknown, list, type Span, UNKNOWN, type Value } from '../template/value.ts';

/** One stack's resources as its functions see them: real ones in an operation, foreseen ones in a plan. */
export interface Resources {
  bound(): BoundStack;
  reference(name: string): Value;
  /** A promise only if something has to be fetched. */
  attribute(name: string, path: readonly Value[], span?: Span): Value | Promise<Value>;
  isFailed(name: string): boolean;
}

export const pathKey = (path: readonly Value[]): string => toJsonText(list(path));

/**
 * Evaluates an expression, fetching the attributes that it turns out to need. Functions do no I/O, so each pass treats
 * what is being fetched as unknown, and the next has it.
 */
export async function evaluate(resources: Resources, expression: Value): Promise<Value> {
  if (expression.kind === 'null' || (expression.kind === 'map' && expression.entries.size === 0)) return expression;
  const fetched = new Map<string, Value>();
  for (;;) {
    const fetching = new Map<string, Promise<unknown>>();
    const attribute = (name: string, path: readonly Value[], span?: Span): Value => {
      if (path.some(hasUnknown)) return UNKNOWN;
      const keyOf = (): string => `${name} ${pathKey(path)}`;
      if (fetched.size + fetching.size > 0) {
        const known = fetched.get(keyOf()) ?? (fetching.has(keyOf()) ? UNKNOWN : undefined);
        if (known) return known;
      }
      const answer = resources.attribute(name, path, span);
      if (!(answer instanceof Promise)) return answer;
      const stored = answer.then((value) => fetched.set(keyOf(), value));
      // Its failure is reported below, unless evaluation has thrown first.
      stored.catch(() => undefined);
      fetching.set(keyOf(), stored);
      return UNKNOWN;
    };
    const value = resources.bound().evaluate(expression, { reference: (name) => resources.reference(name), attribute });
    if (fetching.size === 0) return value;
    await Promise.all(fetching.values());
  }
}
