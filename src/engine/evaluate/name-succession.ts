import type { PropertySchemas } from '../../template/schema/schema.ts';
import { string, type Value } from '../../template/value/value.ts';
import { forEachString, valueAt } from '../source/lookups.ts';
import type { Instance } from '../state/instance.ts';
import type { Tree } from '../state/tree.ts';

// A template may refer to its own objects by name. When an update passes such a name from one object to another, both
// have it for a while, so the cloud cannot say which is meant. The name then stands for the one that stays.

/** What a plan or an operation knows of the objects that come and go. */
export interface NameHolders {
  readonly tree: Tree;
  /** Asks the cloud. */
  exists(kind: string, id: string): Promise<boolean>;
  /** Whether the instance's object is deleted, or gets another name. */
  givesUp(instance: Instance, name: string): boolean;
  /** The id of the object that has this name in place of the instance's, if there is one. */
  successorOf(instance: Instance, name: string): Value | undefined;
}

/** The instances with this name whose objects exist, are the stack's own, and stay. */
function keepersOf(tree: Tree, name: string): Instance[] {
  const isObject = ({ phase, gone, physicalId, ownership }: Instance): boolean =>
    phase === 'ready' && !gone && physicalId !== undefined && ownership !== 'external';
  return tree.withObjectName(name).filter((instance) => isObject(instance) && !tree.isOutgoing(instance));
}

/** The holders as a running operation has left them so far. */
export function liveNameHolders(tree: Tree, exists: NameHolders['exists']): NameHolders {
  const givesUp = (instance: Instance, name: string): boolean =>
    tree.isOutgoing(instance) || !tree.withObjectName(name).includes(instance);
  return {
    tree,
    exists,
    givesUp,
    successorOf({ implementation }, name) {
      const id = keepersOf(tree, name).find((other) => other.implementation === implementation)?.physicalId;
      return id === undefined ? undefined : string(id);
    },
  };
}

/** What a name stands for, if one of the stack's objects is passing it on to another. */
export async function successorNamed(holders: NameHolders, kind: string, name: string): Promise<Value | undefined> {
  for (const former of holders.tree.withObjectName(name)) {
    const successor = former.physicalId && holders.givesUp(former, name) && holders.successorOf(former, name);
    if (successor && (await holders.exists(kind, former.physicalId as string))) return successor;
  }
  return undefined;
}

async function hasPassedOn(holders: NameHolders, kind: string, name: string, id: string): Promise<boolean> {
  const { tree } = holders;
  const former = tree.withHandle(id).find(({ ownership }) => ownership !== 'external');
  if (former) return holders.givesUp(former, name) && holders.successorOf(former, name) !== undefined;
  // An object whose name must be unique was deleted before its successor was made.
  const [successor] = keepersOf(tree, name);
  return (
    !!successor && (await holders.exists(kind, successor.physicalId as string)) && !(await holders.exists(kind, id))
  );
}

/** A name that was never turned into an id stands for the successor already, if the user was made with it or later. */
async function hasKeptNamePassedOn(holders: NameHolders, kind: string, name: string, user: Instance): Promise<boolean> {
  const successor = await successorNamed(holders, kind, name);
  if (successor?.kind !== 'string') return successor !== undefined;
  const { createdAt = 0, createdByOperation } = holders.tree.byHandle(successor.value) ?? {};
  return createdByOperation !== user.createdByOperation && createdAt >= user.createdAt;
}

/** A property with a name that has passed to another of the stack's objects since it was looked up. */
export interface PassedName {
  readonly property: string;
  /** The former object cannot be deleted unless this one follows the name. */
  readonly blocksDelete: boolean;
}

export async function passedNamesOf(
  holders: NameHolders,
  schemas: PropertySchemas,
  user: Instance,
): Promise<PassedName[]> {
  const { tree } = holders;
  const { given, resolved } = user.applied;
  const checks: Promise<PassedName[]>[] = [];
  forEachString(schemas, given, ({ refersTo, keepsNamesOf }, { value: name }, path) => {
    const kind = refersTo ?? keepsNamesOf;
    const id = kind === undefined ? undefined : valueAt(resolved, path);
    if (!kind || id?.kind !== 'string' || (id.value === name && refersTo)) return;
    if (tree.withObjectName(name).length === 0) return;
    const check =
      id.value === name ? hasKeptNamePassedOn(holders, kind, name, user) : hasPassedOn(holders, kind, name, id.value);
    checks.push(check.then((passed) => (passed ? [{ property: String(path[0]), blocksDelete: !refersTo }] : [])));
  });
  return checks.length === 0 ? [] : (await Promise.all(checks)).flat();
}
