export function groupBy<T, K>(items: Iterable<T>, keyFor: (item: T) => K): Map<K, T[]> {
  const groups = new Map<K, T[]>();
  for (const item of items) if (!groups.get(keyFor(item))?.push(item)) groups.set(keyFor(item), [item]);
  return groups;
}
