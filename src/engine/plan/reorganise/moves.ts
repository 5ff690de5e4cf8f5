import type { Target } from '../../evaluate/target.ts';
import { nestedTemplate } from '../../source/template-type.ts';
import type { Instance } from '../../state/instance.ts';
import type { ResourcePath } from '../../state/path.ts';
import { pathText } from '../../state/path.ts';
import { isMarkedProtected, protectorOf } from '../../state/protection.ts';
import { type MoveBatch, pathAfter } from '../../state/reorganisation.ts';
import type { StackNode, Tree } from '../../state/tree.ts';
import { logEvent } from '../../step/events.ts';
import { addChildStack, addInstance } from '../../step/new-instance.ts';
import type { StackReader } from '../../step/stack-reader.ts';

// Moves change only records. A plan makes them in its own copy of the tree, and the worker makes the same ones in the
// commit that begins the operation. `decide` then finds each instance under its new name, and keeps or updates it.

/** The stack that holds the resource at this path, if it exists. */
function stackAround(tree: Tree, path: ResourcePath): StackNode | undefined {
  let node: StackNode | undefined = tree.root;
  for (const name of path.slice(0, -1)) {
    const composite: Instance | undefined = node?.current(name) ?? node?.named.get(name)?.at(-1);
    node = composite && tree.childOf(composite);
  }
  return node;
}

/** The instances of the resource at this path: the current one, and those that wait to be deleted. */
export const instancesAt = (tree: Tree, path: ResourcePath): readonly Instance[] =>
  stackAround(tree, path)?.named.get(path.at(-1) ?? '') ?? [];

/**
 * The stack that is to hold the resource at this path. A nested stack that does not exist yet gets a placeholder, which
 * takes its type from the template when the operation reaches it.
 */
export function ensureStackAround(run: StackReader, path: ResourcePath, operationId: string): StackNode {
  const { tree } = run;
  let node = tree.root;
  for (const name of path.slice(0, -1)) {
    const current = node.current(name);
    const child = current && tree.childOf(current);
    if (!child) current?.setCurrent(false);
    const { type } = nestedTemplate;
    const placeholder = { name, type, implementation: type, isPlaceholder: true, createdByOperation: operationId };
    node = child ?? addChildStack(run, addInstance(run, node, placeholder));
  }
  return node;
}

/** Takes instances out of their stack, and keeps with them what they had from it: their protection and address. */
function lift(tree: Tree, instances: readonly Instance[]): void {
  for (const instance of instances) {
    const isProtected = isMarkedProtected(tree, instance);
    if (isProtected !== (tree.root.state.isProtected === true)) instance.setProtected(isProtected);
    if (protectorOf(tree, instance) === 'environment') instance.redefine({ isDeleteRestricted: true });
    tree.detach(instance);
  }
}

/** The instances of one resource, outside any stack, and where they go. */
export interface Arrival {
  readonly instances: readonly Instance[];
  readonly origin: string;
  readonly to: ResourcePath;
}

/** Puts instances at their new paths. Outer paths go first, so that a moved nested stack can receive others. */
export function place(run: StackReader, arrivals: readonly Arrival[], operationId: string): void {
  for (const { instances, origin, to } of arrivals.toSorted((a, b) => a.to.length - b.to.length)) {
    const node = ensureStackAround(run, to, operationId);
    const name = to.at(-1) as string;
    const [occupant, arriving] = [node.current(name), instances.find(({ current }) => current)];
    // A reference to the very object that arrives has nothing left to do.
    if (occupant?.ownership === 'external' && occupant.physicalId === arriving?.physicalId) dropRecords(run, occupant);
    else if (arriving) occupant?.setCurrent(false);
    for (const instance of instances) {
      run.tree.attach(instance, node, name);
      instance.markMoved(operationId);
      logEvent(run, instance, `Moved from ${origin}`);
    }
  }
}

/**
 * A nested stack or group whose type changes is replaced, with all its members. If the operation has moved something
 * into it, it becomes a placeholder instead, and keeps its stack.
 */
export function keepStackOfArrivals(
  { tree, operationId }: StackReader,
  node: StackNode,
  { resource, type }: Target,
): void {
  const current = node.current(resource.name);
  const child = current && tree.childOf(current);
  if (!child || type.kind !== 'composite' || [type.type, type.formerName].includes(current.implementation)) return;
  const isArrival = (instance: Instance): boolean =>
    instance.movedByOperation === operationId || (tree.childOf(instance)?.instances().some(isArrival) ?? false);
  if (current.isPlaceholder || current.movedByOperation === operationId || !isArrival(current)) return;
  current.makePlaceholder();
  tree.undefineChild(child);
}

/** A later batch can move everything out of a placeholder that an earlier one added. */
function dropEmptyPlaceholders(run: StackReader): void {
  const { tree } = run;
  for (const instance of [...tree.instances.values()].reverse())
    if (instance.isPlaceholder && tree.childOf(instance)?.named.size === 0) dropRecords(run, instance);
}

/** Removes an instance from the state, with its parts and members, and leaves their objects alone. */
export function dropRecords(run: StackReader, instance: Instance): void {
  const { tree, services } = run;
  const child = tree.childOf(instance);
  for (const inner of [...tree.partsOf(instance).values(), ...(child?.instances() ?? [])]) dropRecords(run, inner);
  if (child) {
    const deletedAt = services.clock.now();
    tree.changeStack(child, { action: 'DELETE', status: 'COMPLETE', reason: 'Its resources were moved', deletedAt });
    tree.dropChild(child);
  }
  tree.remove(instance);
}

/** Makes the moves, batch after batch. One whose resource does not exist is skipped. */
export function applyMoves(run: StackReader, batches: readonly MoveBatch[], operationId: string): void {
  const { tree } = run;
  for (const batch of batches) {
    const arrivals = batch
      .map(({ from, to }) => ({ instances: instancesAt(tree, from), origin: pathText(from), to }))
      .filter(({ instances }) => instances.length > 0);
    for (const { instances } of arrivals) lift(tree, instances);
    place(run, arrivals, operationId);
    // What has left a nested stack is still missing from it under its new name.
    const departures = tree.root.state.departures?.map((each) => ({ ...each, path: pathAfter(each.path, batch) }));
    if (departures) tree.changeStack(tree.root, { departures });
  }
  if (batches.length > 1) dropEmptyPlaceholders(run);
}
