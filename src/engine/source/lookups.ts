import type { Cloud } from '../../openstack/cloud.ts';
import { LookupError } from '../../openstack/errors.ts';
import { memoized } from '../../runtime/promises.ts';
import type { PropertySchema, PropertySchemas } from '../../template/schema/schema.ts';
import type { MapValue, StringValue, Value } from '../../template/value/value.ts';
import { own } from './properties.ts';
import type { TypeRegistry } from './type-registry.ts';

/** Turns names into ids and back, asking the cloud once for each. */
export class Lookups {
  readonly #types: TypeRegistry;
  readonly #found = new Map<string, Promise<string>>();
  readonly #names = new Map<string, Promise<string | undefined>>();

  /** `known` is what `entries` gave for an earlier set of look-ups. */
  constructor(types: TypeRegistry, known: Iterable<readonly [string, string]> = []) {
    this.#types = types;
    for (const [key, id] of known) this.#found.set(key, Promise.resolve(id));
  }

  /** Each name that was found, with its id. */
  async entries(): Promise<[key: string, id: string][]> {
    const entries = await Promise.allSettled(
      Array.from(this.#found, async ([key, id]): Promise<[string, string]> => [key, await id]),
    );
    return entries.flatMap((entry) => (entry.status === 'fulfilled' ? [entry.value] : []));
  }

  /** Look-ups that start with what these know, and whose findings stay their own. */
  copy(): Lookups {
    const copy = new Lookups(this.#types);
    for (const [key, id] of this.#found) copy.#found.set(key, id);
    return copy;
  }

  knows(kind: string): boolean {
    return this.#types.lookups.has(kind);
  }

  /** Drops the cached ids of names that the operation is about to give to new objects. */
  forget(names: ReadonlySet<string>): void {
    for (const key of this.#found.keys()) if (names.has(key.slice(key.indexOf(' ') + 1))) this.#found.delete(key);
  }

  find(cloud: Cloud, kind: string, nameOrId: string): Promise<string> {
    return this.pin(`${kind} ${nameOrId}`, () => this.#ask(cloud, kind, nameOrId));
  }

  /** Whether there is an object of this kind with this id now. The answer is not kept. */
  exists(cloud: Cloud, kind: string, id: string): Promise<boolean> {
    return this.#ask(cloud, kind, id).then(
      () => true,
      (error: unknown) => (error instanceof LookupError ? false : Promise.reject(error)),
    );
  }

  #ask(cloud: Cloud, kind: string, nameOrId: string): Promise<string> {
    const lookup = this.#types.lookups.get(kind);
    if (!lookup) throw new Error(`no resource module can look up ${kind}`);
    return lookup(cloud, nameOrId);
  }

  /** Reads a fact once, and keeps it among the `entries` that a plan passes on to its operation. */
  pin(key: string, read: () => Promise<string>): Promise<string> {
    return memoized(this.#found, key, read);
  }

  /** The name of the object with this id. `undefined` if there is no such object, or if its kind has no names. */
  nameOf(cloud: Cloud, kind: string, id: string): Promise<string | undefined> {
    return memoized(this.#names, `${kind} ${id}`, async () => this.#types.lookups.get(kind)?.nameOf?.(cloud, id));
  }
}

export type Path = readonly (string | number)[];

/** Gives the value to put in place of a name. `isKept` if the handlers look it up themselves. */
export type NameResolver = (kind: string, name: StringValue, path: Path, isKept: boolean) => Promise<Value>;

/** Calls `visit` for each non-empty string that a schema describes, at any depth. */
export function forEachString(
  schemas: PropertySchemas,
  properties: MapValue,
  visit: (schema: PropertySchema, value: StringValue, path: Path) => void,
): void {
  const descend = (schema: PropertySchema | undefined, value: Value, path: Path): void => {
    if (!schema) return;
    if (value.kind === 'string' && value.value !== '') visit(schema, value, path);
    else if (value.kind === 'map' && schema.fields) {
      for (const [key, item] of value.entries) descend(own(schema.fields, key), item, [...path, key]);
    } else if (value.kind === 'list' && (schema.items || schema.refersTo || schema.keepsNamesOf)) {
      const items = { ...(schema.items ?? schema), refersTo: schema.items?.refersTo ?? schema.refersTo };
      for (const [index, item] of value.items.entries()) descend(items, item, [...path, index]);
    }
  };
  for (const [key, value] of properties.entries) descend(own(schemas, key), value, [key]);
}

export function valueAt(root: Value | undefined, [step, ...rest]: Path): Value | undefined {
  if (step === undefined) return root;
  if (root?.kind === 'list') return valueAt(root.items[step as number], rest);
  return root?.kind === 'map' ? valueAt(root.entries.get(step as string), rest) : undefined;
}

function withValueAt(root: Value, [step, ...rest]: Path, value: Value): Value {
  if (step === undefined) return value;
  if (root.kind === 'list') {
    return {
      ...root,
      items: root.items.with(step as number, withValueAt(root.items[step as number] as Value, rest, value)),
    };
  }
  const { entries } = root as MapValue;
  const inner = withValueAt(entries.get(step as string) as Value, rest, value);
  return { ...(root as MapValue), entries: new Map(entries).set(step as string, inner) };
}

/** The properties with each name resolved; the same object if nothing had to change. */
export async function resolveNames(
  schemas: PropertySchemas,
  given: MapValue,
  resolve: NameResolver,
): Promise<MapValue> {
  const found: Promise<readonly [Path, StringValue, Value]>[] = [];
  forEachString(schemas, given, ({ refersTo, keepsNamesOf }, name, path) => {
    const kind = refersTo ?? keepsNamesOf;
    if (kind) found.push(resolve(kind, name, path, !refersTo).then((id) => [path, name, id]));
  });
  if (found.length === 0) return given;
  let resolved: Value = given;
  for (const [path, name, id] of await Promise.all(found)) {
    if (id.kind !== 'string' || id.value !== name.value) resolved = withValueAt(resolved, path, id);
  }
  return resolved as MapValue;
}
