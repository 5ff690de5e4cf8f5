import { createHash } from 'node:crypto';
import * as v from 'valibot';
import type { ChildDefinition, MemberChanges } from '../../../provider/composite-type.ts';
import type { JsonObject } from '../../../runtime/json.ts';
import type { DocumentRecord } from '../../../store/contracts/store.ts';
import type { Facade, StackSource } from '../../../template/model/model.ts';
import { decodeValue, encodeValue } from '../../../template/value/plain.ts';
import { type MapValue, map } from '../../../template/value/value.ts';
import { codec, deletionPolicy, json, texts } from './codec.ts';

const file = v.object({ name: v.string(), text: v.string() });
const pairs = v.array(v.tuple([v.string(), v.string()]));

const sourceCodec = codec(
  'template',
  v.object({
    template: file,
    environments: v.array(file),
    files: pairs,
    links: v.array(v.tuple([v.string(), pairs])),
    parameters: json,
  }),
);

export function encodeSource({ template, environments, files, links, parameters }: StackSource): JsonObject {
  const byName = <T>([a]: readonly [string, T], [b]: readonly [string, T]): number => (a < b ? -1 : 1);
  return sourceCodec.encode({
    template: { ...template },
    environments: environments.map((environment) => ({ ...environment })),
    files: [...files].sort(byName),
    links: [...(links ?? [])].sort(byName).map(([name, names]) => [name, [...names].sort(byName)]),
    parameters: encodeValue(map([...parameters].sort(byName))),
  });
}

export function decodeSource({ id, body }: Pick<DocumentRecord, 'id' | 'body'>): StackSource {
  const { template, environments, files, links, parameters } = sourceCodec.decode(body, id);
  return {
    template,
    environments,
    files: new Map(files),
    links: new Map(links.map(([name, names]) => [name, new Map(names)])),
    parameters: (decodeValue(parameters) as MapValue).entries,
  };
}

/**
 * The id of a source's document: the same for the same source of the same stack, whichever version stored it.
 * The hash is keyed, because ids are not encrypted and sources hold secrets.
 */
export function definitionIdOf(rootId: string, body: JsonObject, key: Uint8Array): string {
  const content = JSON.stringify({ ...body, v: undefined });
  return createHash('sha256').update(key).update(rootId).update(content).digest('hex').slice(0, 32);
}

export interface ChildSource extends ChildDefinition {
  readonly facade: Facade;
}

export const childCodec = codec(
  'nested template',
  v.object({
    template: v.union([v.object({ document: json }), v.object({ file: v.string() }), v.object({ text: v.string() })]),
    parameters: json,
    facade: v.tuple([json, json, deletionPolicy]),
    held: v.optional(texts),
    /** The batches of a rolling update that follow. The stack's `batchesBegun` says how many of them apply. */
    later: v.optional(v.array(v.object({ set: v.array(v.tuple([v.string(), json])), drop: texts }))),
  }),
);

/** A child's definition stays encoded in memory, where that form is smaller and quicker to compare. */
export type StoredChild = Readonly<Parameters<typeof childCodec.encode>[0]>;

export function encodeChild(
  { template, parameters, facade, held }: ChildSource,
  later: readonly MemberChanges[] = [],
): StoredChild {
  const encodeChanges = ({ set, drop }: MemberChanges) => ({
    set: set.map(([name, value]) => [name, encodeValue(value)] as const),
    drop,
  });
  return {
    template: 'document' in template ? { document: encodeValue(template.document) } : template,
    parameters: encodeValue(map(parameters)),
    facade: [encodeValue(facade.metadata), encodeValue(facade.updatePolicy), facade.deletionPolicy],
    held,
    later: later.length > 0 ? later.map(encodeChanges) : undefined,
  };
}

export function decodeChild({ template, parameters, facade }: StoredChild): ChildSource {
  return {
    template: 'document' in template ? { document: decodeValue(template.document) as MapValue } : template,
    parameters: (decodeValue(parameters) as MapValue).entries,
    facade: { metadata: decodeValue(facade[0]), updatePolicy: decodeValue(facade[1]), deletionPolicy: facade[2] },
  };
}

/** A generated child after these batches. */
export function withBatches<C extends ChildDefinition>(child: C, batches: readonly MemberChanges[]): C {
  const { document } = child.template as { document: MapValue };
  const members = new Map((document.entries.get('resources') as MapValue).entries);
  const held = new Set(child.held);
  for (const { set, drop } of batches) {
    for (const name of [...drop, ...set.map(([name]) => name)]) held.delete(name);
    for (const name of drop) members.delete(name);
    for (const [name, definition] of set) members.set(name, definition);
  }
  return { ...child, template: { document: map([...document.entries, ['resources', map(members)]]) }, held: [...held] };
}

/** What a stored child is once this many of its later batches have begun. */
export function childAfter(stored: StoredChild, batchesBegun: number): StoredChild {
  if (!stored.later) return stored;
  const batches = stored.later
    .slice(0, batchesBegun)
    .map(({ set, drop }) => ({ set: set.map(([name, json]) => [name, decodeValue(json)] as const), drop }));
  return encodeChild(withBatches({ ...decodeChild(stored), held: stored.held }, batches));
}

/** For a long array, another that was last found equal to it. Every member of a group may hold the same two. */
const equalArrays = new WeakMap<object, WeakRef<object>>();

/** Whether two stored forms are the same, key order and secret marks included. */
export function sameStored(a: unknown, b: unknown): boolean {
  if (a === b || typeof a !== 'object' || typeof b !== 'object' || !a || !b) return a === b;
  if (!Array.isArray(a) || !Array.isArray(b))
    return Object.keys({ ...a, ...b }).every((key) => sameStored(Reflect.get(a, key), Reflect.get(b, key)));
  const isLong = a.length > 32;
  if (isLong && equalArrays.get(a)?.deref() === b) return true;
  const same = a.length === b.length && a.every((item, index) => sameStored(item, b[index]));
  if (same && isLong) equalArrays.set(a, new WeakRef(b));
  return same;
}
