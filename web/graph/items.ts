import type { ResourceInfo } from '../../src/api/dashboard/protocol.ts';
import { naturally } from '../lib/format.ts';
import { groupBy } from '../lib/group-by.ts';
import { byParent, keyOf, type Resources } from '../stack/live.ts';

/** A box of the graph: a resource, or a bundle of resources of one type. */
export interface Item {
  readonly key: string;
  readonly name: string;
  readonly type: string;
  readonly resource?: ResourceInfo;
  /** Keys of the items in the same stack that this item depends on. */
  readonly needs: readonly string[];
  readonly members: readonly Item[];
  /** Every resource inside it, at any depth. */
  readonly inside: readonly ResourceInfo[];
}

/** In a stack of more resources than this, resources of one type are bundled. */
const BUNDLE_THRESHOLD = 40;
const SMALLEST_BUNDLE = 5;

/** Each item's rank: the length of the longest chain of dependencies that leads to it. */
export function ranksOf(items: readonly Item[]): ReadonlyMap<string, number> {
  const dependants = new Map<string, Item[]>(items.map(({ key }) => [key, []]));
  const unmet = new Map(items.map(({ key, needs }) => [key, needs.length]));
  for (const item of items) for (const need of item.needs) dependants.get(need)?.push(item);
  const ranks = new Map(items.filter(({ needs }) => needs.length === 0).map(({ key }) => [key, 0]));
  for (const [key, rank] of ranks) {
    for (const next of dependants.get(key) ?? []) {
      unmet.set(next.key, (unmet.get(next.key) ?? 0) - 1);
      if (unmet.get(next.key) === 0) ranks.set(next.key, rank + 1);
    }
  }
  return ranks;
}

const contentsOf = (items: readonly Item[]): ResourceInfo[] =>
  items.flatMap(({ resource, inside }) => (resource ? [resource, ...inside] : inside));

/** Items of one type and rank cannot depend on each other, so one box can represent them. */
function bundled(items: readonly Item[], parent: string): readonly Item[] {
  const ranks = ranksOf(items);
  const groups = groupBy(items, ({ key, type }) => `${parent} ${ranks.get(key)} ${type}`);
  const standsFor = new Map<string, string>();
  const result = [...groups].flatMap(([key, like]): Item[] => {
    if (like.length < SMALLEST_BUNDLE) return like;
    for (const item of like) standsFor.set(item.key, key);
    const members = like.map((item) => ({ ...item, needs: [] }));
    const needs = like.flatMap((item) => item.needs);
    const name = `${like[0]?.name}, …`;
    return [{ key, name, type: like[0]?.type ?? '', needs, members, inside: contentsOf(like) }];
  });
  return result.map((item) => ({ ...item, needs: [...new Set(item.needs.map((key) => standsFor.get(key) ?? key))] }));
}

export function itemsOf(resources: Resources): readonly Item[] {
  const membersOf = byParent(resources.values());
  function below(parent: string): readonly Item[] {
    const items = (membersOf.get(parent) ?? []).map((resource): Item => {
      const { path, resource_name: name, resource_type: type, depends_on } = resource;
      const key = keyOf(path);
      const needs = depends_on.map((need) => keyOf(path.with(-1, need))).filter((need) => resources.has(need));
      const members = below(key);
      return { key, name, type, resource, needs, members, inside: contentsOf(members) };
    });
    items.sort((a, b) => naturally(a.name, b.name));
    if (items.length <= BUNDLE_THRESHOLD) return items;
    const fewer = bundled(items, parent);
    // A group of like members is a bundle already.
    return fewer.length === 1 && parent !== keyOf([]) ? items : fewer;
  }
  return below(keyOf([]));
}
