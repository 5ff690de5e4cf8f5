import { CloudError } from '../../openstack/errors.ts';
import { isEquivalent } from '../../provider/rest/fields.ts';
import type { PropertySchema, PropertySchemas } from '../../template/schema/schema.ts';
import { toPlain } from '../../template/value/plain.ts';
import { hasSecret, list, map, markSecret, sameValue, type Value } from '../../template/value/value.ts';
import { forEachString } from '../source/lookups.ts';
import { own } from '../source/properties.ts';
import type { Properties } from '../state/instance.ts';
import type { StackReader } from '../step/stack-reader.ts';
import { type DiffEntry, diffValues } from './value-diff.ts';

/** Rewrites a live value in the spelling and order of `expected`, so that a diff shows only the real differences. */
function aligned(live: Value, expected: Value, schema: PropertySchema | undefined): Value {
  if (isEquivalent(toPlain(expected), toPlain(live), schema)) return expected;
  if (live.kind === 'map' && expected.kind === 'map') {
    // A service fills in the keys of a structured map that the template leaves out.
    const compared = [...live.entries].filter(([key]) => !schema?.fields || expected.entries.has(key));
    return map(
      compared.map(([key, item]) => {
        const wanted = expected.entries.get(key);
        return [key, wanted ? aligned(item, wanted, schema?.fields && own(schema.fields, key)) : item];
      }),
    );
  }
  if (live.kind !== 'list' || expected.kind !== 'list') return live;
  const unmatched = [...live.items];
  const matched = expected.items.map((wanted) => {
    const at = unmatched.findIndex((item) => isEquivalent(toPlain(wanted), toPlain(item), schema?.items));
    return at >= 0 && unmatched.splice(at, 1) && wanted;
  });
  return list([...matched.flatMap((item) => item || (unmatched.shift() ?? [])), ...unmatched]);
}

/** Prepares a live value for a diff against `expected`. If only the order differs, that order is kept so that it shows. */
export function asExpected(live: Value, expected: Value, schema: PropertySchema | undefined): Value {
  if (hasSecret(expected)) return markSecret(live);
  const result = aligned(live, expected, schema);
  return sameValue(result, expected) ? live : result;
}

/** The names that a template gave, by the kind and id that each was resolved to. */
function namesGiven(schemas: PropertySchemas, { given, resolved }: Properties): [string, string][] {
  const written = new Map<string, string>();
  const names: [string, string][] = [];
  forEachString(schemas, given, (_schema, { value }, path) => written.set(path.join(), value));
  forEachString(schemas, resolved, ({ refersTo }, { value: id }, path) => {
    const name = written.get(path.join());
    if (refersTo && name !== undefined && name !== id) names.push([`${refersTo} ${id}`, name]);
  });
  return names;
}

export interface PropertyChange {
  readonly schemas: PropertySchemas;
  readonly property: string;
  /** `before` and `after` have names resolved to ids. */
  readonly before: Value | undefined;
  readonly after: Value | undefined;
  /** Properties whose `given` side may have the name for an id, which saves asking the cloud. */
  readonly known: readonly Properties[];
}

/** The diff of one property, with the names of the flavors, images and other objects that it refers to. */
export async function diffProperty(run: StackReader, change: PropertyChange): Promise<DiffEntry[]> {
  const { schemas, property, before, after, known } = change;
  const references: { kind: string; id: string; value: Value }[] = [];
  for (const side of [before, after]) {
    forEachString(schemas, map(side ? [[property, side]] : []), ({ refersTo: kind }, value) => {
      if (kind && !value.secret) references.push({ kind, id: value.value, value });
    });
  }
  const given = new Map(references.length > 0 ? known.flatMap((properties) => namesGiven(schemas, properties)) : []);
  const ask = (kind: string, id: string): Promise<string | undefined> =>
    run.lookups.nameOf(run.services.cloud, kind, id).catch((error: unknown) => {
      // The id is shown instead.
      if (error instanceof CloudError) return undefined;
      throw error;
    });
  const named = references.map(
    async ({ kind, id, value }) => [value, given.get(`${kind} ${id}`) ?? (await ask(kind, id))] as const,
  );
  const names = new Map(await Promise.all(named));
  return diffValues(property, before, after, (value) => names.get(value) || undefined);
}
