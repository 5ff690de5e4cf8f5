import type { Instance } from './instance.ts';
import { pathText } from './path.ts';
import type { Tree } from './tree.ts';

/** Whether `protect` covers the instance. The nearest setting counts: its own, an enclosing resource's, the root's. */
export function isMarkedProtected(tree: Tree, instance: Instance): boolean {
  for (let at: Instance | undefined = instance; at; at = tree.above(at))
    if (at.isProtected !== undefined) return at.isProtected;
  return tree.root.state.isProtected === true;
}

/** What protects the instance from being deleted, replaced or wiped, if anything does. */
export function protectorOf(tree: Tree, instance: Instance): 'command' | 'environment' | undefined {
  for (let at: Instance | undefined = instance; at; at = tree.above(at))
    if (at.isDeleteRestricted) return 'environment';
  return isMarkedProtected(tree, instance) ? 'command' : undefined;
}

/** Whether there is something to protect: the object was finished, and is not known to be gone. */
export const isWorthProtecting = (tree: Tree, instance: Instance): boolean =>
  instance.phase === 'ready' && !instance.gone && instance.ownership !== 'external' && !tree.childOf(instance);

/** The protected instances that deleting this one would destroy: itself, or members of its nested stack. */
export function protectedWithin(tree: Tree, instance: Instance): Instance[] {
  if (instance.isRetained) return [];
  const members = tree.childOf(instance)?.instances();
  if (members) return members.flatMap((member) => protectedWithin(tree, member));
  return isWorthProtecting(tree, instance) && protectorOf(tree, instance) ? [instance] : [];
}

/** Says that a resource is protected, and how to end that. */
export function describeProtection(tree: Tree, instance: Instance, protector = protectorOf(tree, instance)): string {
  const path = pathText([...tree.stackOf(instance).state.path, instance.name]);
  return protector === 'command'
    ? `${path} is protected; "brazier unprotect ${tree.root.state.name} ${path}" ends that`
    : `${path} is protected by "restricted_actions: delete"; an update that drops only that from the environment ends it`;
}
