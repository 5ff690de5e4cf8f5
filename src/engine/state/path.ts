/** Resource names from a root stack down. */
export type ResourcePath = readonly string[];

/** A path as users write it. A resource's name cannot contain a slash. */
export const pathText = (path: ResourcePath): string => path.join('/');

/** Whether `path` is `outer`, or leads to a resource inside it. */
export const isAtOrBelow = (path: ResourcePath, outer: ResourcePath): boolean =>
  outer.length <= path.length && outer.every((name, depth) => path[depth] === name);

/** Whether an operation that is confined to these targets visits the resource. Without targets it visits all. */
export const isTargeted = (path: ResourcePath, targets: readonly ResourcePath[] | undefined): boolean =>
  targets?.some((target) => isAtOrBelow(path, target) || isAtOrBelow(target, path)) ?? true;

/** The names that follow `parent` in the keys of a map by `pathText`. */
export function membersNamedIn(byPath: ReadonlyMap<string, unknown> | undefined, parent: ResourcePath): string[] {
  if (!byPath?.size) return [];
  const prefix = `${pathText(parent)}/`;
  return [
    ...new Set(
      [...byPath.keys()].flatMap((key) => (key.startsWith(prefix) ? key.slice(prefix.length).split('/', 1) : [])),
    ),
  ];
}

/** What a plan calls a group's new member, whose name only the operation makes up. */
export const provisionalName = (index: number): string => `(new ${index})`;

export const isProvisional = (path: ResourcePath): boolean => path.some((name) => /^\(new \d+\)$/.test(name));
