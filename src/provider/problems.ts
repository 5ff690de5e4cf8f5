import type { Presence, Problem } from './type-schema.ts';

// Building blocks for `validate`. Each returns a list, which is empty if there is nothing to report.

type Path = string | readonly (string | number)[];

export const problemIf = (condition: unknown, path: Path, message: string): Problem[] =>
  condition ? [{ path: [path].flat(), message }] : [];

export const warningIf = (condition: unknown, path: Path, message: string): Problem[] =>
  problemIf(condition, path, message).map((problem) => ({ ...problem, severity: 'warning' }));

/** Checks that each map of a list property sets exactly one of two keys. */
export function exactlyOneIn(
  items: readonly unknown[] | undefined,
  presence: Presence,
  path: Path,
  keys: readonly [string, string],
): Problem[] {
  return (items ?? []).flatMap((item, index) => {
    const here = [...[path].flat(), index];
    const count = keys.filter((key) => (item as Record<string, unknown> | undefined)?.[key]).length;
    const mayBecomeOne = count === 0 && keys.some((key) => !presence.known(...here, key));
    return problemIf(count !== 1 && !mayBecomeOne, here, `exactly one of ${keys.join(' and ')} must be given`);
  });
}
