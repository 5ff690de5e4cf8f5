import { createHash } from 'node:crypto';
import { Instance } from '../../state/instance.ts';
import { pathText } from '../../state/path.ts';
import { isMarkedProtected, protectorOf } from '../../state/protection.ts';
import type { Transfer } from '../../state/reorganisation.ts';
import type { StackNode, Tree } from '../../state/tree.ts';
import type { StackReader } from '../../step/stack-reader.ts';
import { instancesAt, place } from './moves.ts';

/** The id of a record in the stack that it moves to. It is derived, so that the plan and the operation agree on it. */
function idAfter(transfer: Transfer, id: string): string {
  const digits = createHash('sha256').update(`${transfer.id} ${id}`).digest('hex');
  return digits.slice(0, 32).replace(/^(.{8})(.{4})(.{4})(.{4})/, '$1-$2-$3-$4-');
}

/** Copies the records of the transferred resources from the other stack's tree to their paths in the reader's. */
export function copyTransferred(run: StackReader, source: Tree, transfer: Transfer, operationId: string): Instance[] {
  const { tree } = run;
  const rootId = tree.root.state.id;
  const renamed = (id: string): string => idAfter(transfer, id);
  const separately = new Set(transfer.moves.flatMap(({ from }) => instancesAt(source, from)));

  const copy = (instance: Instance, node: StackNode): Instance => {
    const { id: stackId, name: stackName } = source.stackOf(instance).state;
    const child = source.childOf(instance);
    const copied = new Instance({
      ...instance,
      id: renamed(instance.id),
      stackId: node.state.id,
      physicalId: child ? renamed(child.state.id) : instance.physicalId,
      owner: instance.owner && { ...instance.owner, id: renamed(instance.owner.id) },
      requires: instance.requires.map(renamed),
      firstAddress: instance.firstAddress ?? { stackId, stackName, name: instance.name },
      isProtected: isMarkedProtected(source, instance) || undefined,
      isDeleteRestricted: separately.has(instance)
        ? protectorOf(source, instance) === 'environment' || undefined
        : instance.isDeleteRestricted,
      isOffered: undefined,
      importedAt: undefined,
    });
    tree.add(copied);
    for (const part of source.partsOf(instance).values()) copy(part, node);
    if (!child) return copied;
    const identity = { id: renamed(child.state.id), rootId, parentId: node.state.id, ownerId: copied.id };
    const stack = tree.addStack({ ...child.state, ...identity }, node);
    if (child.definition) tree.defineChild(stack, child.definition);
    for (const member of child.instances()) if (!separately.has(member)) copy(member, stack);
    return copied;
  };

  const arrivals = transfer.moves.map(({ from, to }) => {
    const instances = instancesAt(source, from).map((instance) => copy(instance, tree.root));
    for (const instance of instances) tree.detach(instance);
    return { instances, origin: `${transfer.from.name}:${pathText(from)}`, to };
  });
  place(run, arrivals, operationId);
  return arrivals.flatMap(({ instances }) => instances);
}
