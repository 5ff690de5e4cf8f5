import { type Diagnostic, orThrow } from '../../template/diagnostics/diagnostic.ts';
import type { BoundStack } from '../../template/model/model.ts';
import { toJsonText } from '../../template/value/plain.ts';
import { hasUnknown, list, type Span, UNKNOWN, type Value } from '../../template/value/value.ts';

/** One stack's resources as template functions see them: real ones in an operation, planned ones in a plan. */
export interface Resources {
  bound(): BoundStack;
  reference(name: string): Value;
  /** A promise only if something has to be fetched. */
  attribute(name: string, path: readonly Value[], span?: Span): Value | Promise<Value>;
  isFailed(name: string): boolean;
  isComposite(name: string): boolean;
  availabilityZones(): Value | Promise<Value>;
}

export const pathKey = (path: readonly Value[]): string => toJsonText(list(path));

/**
 * Evaluates an expression, fetching the attributes that it turns out to need. Functions do no I/O, so each pass treats
 * what is being fetched as unknown, and the next has it. With `report`, faults go there instead of being thrown.
 */
export async function evaluate(
  resources: Resources,
  expression: Value,
  report?: (faults: readonly Diagnostic[]) => void,
): Promise<Value> {
  if (expression.kind === 'null' || (expression.kind === 'map' && expression.entries.size === 0)) return expression;
  const fetched = new Map<string, Value>();
  for (;;) {
    const fetching = new Map<string, Promise<unknown>>();
    const fetch = (keyOf: () => string, ask: () => Value | Promise<Value>): Value => {
      if (fetched.size + fetching.size > 0) {
        const known = fetched.get(keyOf()) ?? (fetching.has(keyOf()) ? UNKNOWN : undefined);
        if (known) return known;
      }
      const answer = ask();
      if (!(answer instanceof Promise)) return answer;
      const stored = answer.then((value) => fetched.set(keyOf(), value));
      // A rejection is thrown by `Promise.all` below. This keeps it from being unhandled if evaluation throws first.
      stored.catch(() => undefined);
      fetching.set(keyOf(), stored);
      return UNKNOWN;
    };
    const result = resources.bound().tryEvaluate(expression, {
      reference: (name) => resources.reference(name),
      attribute: (name, path, span) =>
        path.some(hasUnknown)
          ? UNKNOWN
          : fetch(
              () => `${name} ${pathKey(path)}`,
              () => resources.attribute(name, path, span),
            ),
      availabilityZones: () =>
        fetch(
          () => 'zones',
          () => resources.availabilityZones(),
        ),
    });
    if (fetching.size === 0) {
      report?.(result.diagnostics);
      return report ? result.value : orThrow(result);
    }
    await Promise.all(fetching.values());
  }
}
