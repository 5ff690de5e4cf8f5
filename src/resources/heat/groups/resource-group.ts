import { defineComposite, type ExpandContext } from '../../../provider/composite-type.ts';
import type { Problem } from '../../../provider/resource-type.ts';
import { must, prop } from '../../../provider/schema-builders.ts';
import type { Json, JsonObject } from '../../../runtime/json.ts';
import { selectPath } from '../../../template/value/select-path.ts';
import { containing, list, type MapValue, string, UNKNOWN, type Value } from '../../../template/value/value.ts';
import { shownIn } from '../../adopted.ts';
import { groupAttribute, groupOutputs, memberAttributes, nameOf } from './attributes.ts';
import { checkSize, childOf, definitionOf, fieldOf, sampleOf } from './members.ts';
import { batchPolicies, policyBatches } from './rolling.ts';

/** An entry of a `resource_list` and the member that it named. It is stored, as a deleted member cannot be looked up. */
type Removal = readonly [entry: string, member: string];

const removalsIn = (memo: JsonObject): readonly Removal[] => (memo.removed as readonly Removal[] | undefined) ?? [];
const removedNames = (removals: readonly Removal[]): Set<string> => new Set(removals.map(([, member]) => member));

/** An entry that names no member is ignored, except when the group is first created, where it reserves the name. */
function removalsAfter(ctx: ExpandContext, entries: readonly Json[], mode: string): Removal[] {
  const earlier = removalsIn(ctx.memo);
  const known = new Map<string, string>(earlier);
  for (const { name, reference } of ctx.members ?? []) if (reference !== undefined) known.set(reference, name);
  for (const name of [...removedNames(earlier), ...(ctx.members ?? []).map(({ name }) => name)]) known.set(name, name);
  const listed = entries.map(String).flatMap((entry): Removal[] => {
    const member = ctx.members ? known.get(entry) : entry;
    return member === undefined ? [] : [[entry, member]];
  });
  const all = [...(mode === 'append' ? earlier : []), ...listed];
  return [...new Map(all.map((removal) => [JSON.stringify(removal), removal])).values()];
}

/** Members are named by index, so an entry below `nextIndex` stands for one that was removed or is being skipped. */
function unmatchedEntries(
  ctx: ExpandContext,
  entries: readonly string[],
  removals: readonly Removal[],
  nextIndex: number,
): Problem[] {
  if (entries.length === 0) return [];
  const memberOf = new Map(removals);
  const present = new Set(ctx.members?.map(({ name }) => name));
  return entries.flatMap((entry) => {
    const member = memberOf.get(entry) ?? '';
    if (present.has(member) || (/^(?:0|[1-9]\d*)$/.test(member) && Number(member) < nextIndex)) return [];
    const group = ctx.members ? 'the group' : 'a new group';
    return { path: ['removal_policies'], message: `"${entry}" in removal_policies matches no member of ${group}` };
  });
}

/** Makes a function that replaces the index variable in a value. Parts without it are shared between members, not copied. */
function indexing(variable: string): (value: Value, index: string) => Value {
  const hasVariable = containing((value) => value.kind === 'string' && value.value.includes(variable));
  return function withIndex(value, index): Value {
    if (!hasVariable(value)) return value;
    if (value.kind === 'string') return { ...value, value: value.value.replaceAll(variable, index) };
    if (value.kind === 'list') return { ...value, items: value.items.map((item) => withIndex(item, index)) };
    const entries = Array.from((value as MapValue).entries, ([key, item]) => [key, withIndex(item, index)] as const);
    return { ...(value as MapValue), entries: new Map(entries) };
  };
}

/** A property that is null counts as not given, so that a nested template's default applies. */
function memberDefinitions(resourceDef: Value, variable: string | undefined): (name: string) => Value {
  const [type, given, metadata] = ['type', 'properties', 'metadata'].map((key) => fieldOf(resourceDef, key));
  const shared =
    given?.kind === 'map'
      ? { ...given, entries: new Map([...given.entries].filter(([, value]) => value.kind !== 'null')) }
      : given;
  const withIndex = variable === undefined ? undefined : indexing(variable);
  return (name) => {
    const properties = withIndex ? shared && withIndex(shared, name) : UNKNOWN;
    return definitionOf({ type, properties, metadata });
  };
}

export const resourceGroup = defineComposite({
  type: 'OS::Heat::ResourceGroup',
  doc: 'Makes several resources from one definition. They are named 0, 1, 2 and so on.',
  properties: {
    count: prop.integer({ updatable: true, default: 1, constraints: [must.range(0)], doc: 'How many members it has.' }),
    resource_def: prop.exact(
      prop.mapOf(
        {
          type: prop.string({ required: true, doc: "The members' type." }),
          properties: prop.map({ doc: 'Their properties.' }),
          metadata: prop.map({ doc: 'Their metadata.' }),
        },
        { required: true, updatable: true, doc: 'The definition of each member.' },
      ),
    ),
    index_var: prop.string({
      default: '%index%',
      constraints: [must.length(3)],
      doc: "In the members' properties, this text is replaced by the member's name.",
    }),
    removal_policies: prop.listOf(
      prop.mapOf(
        { resource_list: prop.list({ default: [], doc: 'Names or ids of members.' }) },
        { doc: 'One set of members.' },
      ),
      { updatable: true, default: [], doc: 'Members to delete. Their names are not used again.' },
    ),
    removal_policies_mode: prop.string({
      updatable: true,
      default: 'append',
      constraints: [must.oneOf('append', 'update')],
      doc: 'Whether `removal_policies` adds to the names removed earlier, or takes their place.',
    }),
  },
  updatePolicy: batchPolicies,
  attributes: {
    ...memberAttributes,
    attributes: { type: 'map', doc: "Followed by an attribute's name: its value for each member, by name." },
    removed_rsrc_list: { type: 'list', doc: 'The names that have been removed.' },
  },
  openAttributes: true,
  childOutputs: groupOutputs,
  imported: ['removed_rsrc_list'],
  adopt: (entry) => ({ removed: shownIn<string[]>(entry, 'removed_rsrc_list')?.map((name) => [name, name]) }),

  expand(ctx, { count, resource_def = UNKNOWN, index_var, removal_policies, removal_policies_mode }) {
    const define = memberDefinitions(resource_def, index_var);
    const first = define('0');
    checkSize(ctx, count ?? 0, first);
    const entries = removal_policies?.flatMap((policy) => policy?.resource_list ?? [undefined]) ?? [undefined];
    const unknown = entries.includes(undefined) || fieldOf(first, 'type').kind === 'unknown';
    if (count === undefined || !removal_policies_mode || unknown) return sampleOf(count === 0 ? undefined : first);

    const removals = removalsAfter(ctx, entries as Json[], removal_policies_mode);
    const removed = removedNames(removals);
    let index = 0;
    const next = (taken?: ReadonlySet<string>): [string, Value] => {
      while (removed.has(String(index)) || taken?.has(String(index))) index++;
      return [String(index), define(String(index++))];
    };
    const wanted = new Map(Array.from({ length: count }, () => next()));
    const present = (ctx.members ?? []).filter(({ name }) => !removed.has(name));
    const taken = new Set(present.map(({ name }) => name));
    return {
      child: childOf(wanted),
      batches: policyBatches(ctx, { wanted, present, spare: () => next(taken) }),
      memo: { removed: removals },
      notes: unmatchedEntries(ctx, entries.map(String), removals, count + removed.size),
    };
  },

  async attribute(child, path) {
    if (nameOf(path) !== 'removed_rsrc_list') return groupAttribute(child, path);
    return selectPath(list([...removedNames(removalsIn(child.memo))].sort().map(string)), path.slice(1));
  },
});
