import type { ChildView } from '../../../provider/composite-type.ts';
import { ResourceFailure } from '../../../provider/context.ts';
import { pythonText } from '../../../template/value/python.ts';
import { selectPath } from '../../../template/value/select-path.ts';
import { list, type MapValue, map, string, type Value } from '../../../template/value/value.ts';

export const memberAttributes = {
  refs: { type: 'list', doc: "The members' ids." },
  refs_map: { type: 'map', doc: "The members' ids, by name." },
} as const;

export const nameOf = ([name]: readonly Value[]): string => (name ? pythonText(name) : '');

/** The attributes of a group that Heat does not show as outputs of the group's stack. */
const WITHOUT_OUTPUT = /^(refs_map|removed_rsrc_list|current_size|show|resource\.[^.]*)?$/;

/** As in Heat, a group's stack has the output `refs_map`, and one for each attribute that its parent reads. */
export const groupOutputs = (read: readonly (readonly Value[])[]): (readonly Value[])[] => [
  ...read.flatMap((path) => {
    const name = nameOf(path);
    if (name === 'refs') return [path.slice(0, 1)];
    return WITHOUT_OUTPUT.test(name) && !(name.startsWith('resource.') && path.length > 1) ? [] : [path];
  }),
  [string('refs_map')],
];

interface References {
  readonly byName: MapValue;
  readonly inOrder: Value;
}

/** Caches the members' ids. The key is the array of member names, which each view of the group creates anew. */
const references = new WeakMap<readonly string[], References>();
/** Caches the map form of an attribute. The key is its list form, which the view already caches. */
const namedValues = new WeakMap<readonly Value[], MapValue>();

/** One attribute of each of these members, as a list or by name. */
export async function ofEach(
  child: ChildView,
  members: readonly string[],
  path: readonly Value[],
  shape: 'list' | 'map',
): Promise<Value> {
  if (path.length === 0)
    throw new ResourceFailure("this attribute must be followed by the name of a member's attribute");
  const values = await child.attributeOfEach(members, path);
  if (shape === 'list') return values;
  const byName = namedValues.get(values.items) ?? map(members.map((name, at) => [name, values.items[at] as Value]));
  namedValues.set(values.items, byName);
  return byName;
}

/** The members' ids. Every resource of a stack may ask for one of them, so they are listed once for each view. */
function referencesOf(child: ChildView, members: readonly string[]): References {
  const known = references.get(members);
  if (known) return known;
  const byName = map(members.map((member) => [member, child.reference(member)]));
  const found = { byName, inOrder: list([...byName.entries.values()]) };
  references.set(members, found);
  return found;
}

/**
 * Answers `refs`, `refs_map`, `resource.KEY` and `resource.KEY.attribute`; `undefined` for any other name. `find` gives
 * the member for a key.
 */
export async function referenceAttribute(
  child: ChildView,
  members: readonly string[],
  path: readonly Value[],
  find: (key: string) => string | undefined,
): Promise<Value | undefined> {
  const [name, rest] = [nameOf(path), path.slice(1)];
  if (name === 'refs') return selectPath(referencesOf(child, members).inOrder, rest);
  if (name === 'refs_map') return selectPath(referencesOf(child, members).byName, rest);
  const [, key, attribute] = /^resource\.([^.]*)(?:\.(.*))?$/s.exec(name) ?? [];
  if (key === undefined) return undefined;
  const member = find(key);
  if (member === undefined) throw new ResourceFailure(`Member '${key}' not found in group resource`);
  const inner = attribute === undefined ? rest : [string(attribute), ...rest];
  return inner.length > 0 ? child.attribute(member, inner) : child.reference(member);
}

/** Every attribute form of a group whose members have fixed names. Any other name is one of the members' attributes. */
export async function groupAttribute(child: ChildView, path: readonly Value[]): Promise<Value> {
  const { members } = child;
  const find = (key: string): string | undefined =>
    referencesOf(child, members).byName.entries.has(key) ? key : undefined;
  const byReference = await referenceAttribute(child, members, path, find);
  if (byReference) return byReference;
  return nameOf(path) === 'attributes'
    ? ofEach(child, members, path.slice(1), 'map')
    : ofEach(child, members, path, 'list');
}
