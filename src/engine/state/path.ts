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
