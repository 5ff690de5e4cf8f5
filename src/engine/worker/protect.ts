import { addHistoryEntry } from '../apply/history.ts';
import { raiseRevision } from '../apply/operation-status.ts';
import { instancesAt } from '../plan/reorganise/moves.ts';
import type { RefusalReason } from '../state/codec/documents.ts';
import type { ProtectRequest } from '../state/messages.ts';
import { pathText } from '../state/path.ts';
import { describeProtection, isMarkedProtected, protectedWithin } from '../state/protection.ts';
import { isBusy } from '../state/stack-state.ts';
import type { StackNode, Tree } from '../state/tree.ts';
import type { StackReader } from '../step/stack-reader.ts';
import { inProgress, obstacleTo } from './preconditions.ts';

/** Protects resources, or with no paths the whole stack, or ends that. A setting covers all that is inside. */
export function changeProtection(
  run: StackReader,
  { paths, isProtected, user, message }: ProtectRequest,
): RefusalReason | undefined {
  const { tree } = run;
  const { state } = tree.root;
  if (state.deletedAt !== undefined) return obstacleTo('update', state);
  if (isBusy(state)) return inProgress(state);
  const missing = paths.find((path) => instancesAt(tree, path).length === 0);
  if (missing) return { kind: 'invalid', message: `${state.name} has no resource ${pathText(missing)}.` };

  const clearInside = (node: StackNode | undefined): void => {
    for (const member of node?.instances() ?? []) {
      member.setProtected(undefined);
      clearInside(tree.childOf(member));
    }
  };
  if (paths.length === 0) {
    tree.changeStack(tree.root, { isProtected: isProtected || undefined });
    clearInside(tree.root);
  }
  for (const instance of paths.flatMap((path) => instancesAt(tree, path))) {
    instance.setProtected(undefined);
    if (isProtected || isMarkedProtected(tree, instance)) instance.setProtected(isProtected);
    clearInside(tree.childOf(instance));
  }
  raiseRevision(run);
  const entry = { id: run.services.random.uuid(), verb: isProtected ? 'protect' : 'unprotect', user };
  const note = [paths.map(pathText).join(', '), message].filter(Boolean).join(': ');
  addHistoryEntry(run, { ...entry, message: note || undefined }, { result: 'complete' });
  return undefined;
}

/** Why a delete cannot begin, if protection forbids it. The plan has checked that, but Heat's API has no approval. */
export function obstacleToDelete(
  tree: Tree,
  subject: StackNode,
  retained: readonly string[] = [],
): RefusalReason | undefined {
  const { name, isProtected } = tree.root.state;
  if (isProtected && subject === tree.root)
    return { kind: 'not-allowed', message: `The stack ${name} is protected; "brazier unprotect ${name}" ends that.` };
  const kept = new Set(retained);
  const found = subject
    .instances()
    .flatMap((instance) => protectedWithin(tree, instance))
    .find(({ id }) => !kept.has(id));
  return found && { kind: 'not-allowed', message: `${name} cannot be deleted: ${describeProtection(tree, found)}.` };
}
