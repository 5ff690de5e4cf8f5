// Which operation may begin in which state. The worker decides by this, and callers ask too, so as to refuse early.

import type { RefusalReason } from '../state/codec/documents.ts';
import { statusText } from '../state/heat-status.ts';
import type { Verb } from '../state/operation.ts';
import { isBeingDeleted, isBusy, isSuspended, type StackState } from '../state/stack-state.ts';

const SUPERSEDED_BY_UPDATE: readonly Verb[] = ['create', 'update', 'adopt', 'rollback', 'restore', 'check'];

const notSupported = (what: string): RefusalReason => ({ kind: 'not-supported', message: `${what} is not supported.` });

export const inProgress = ({ name, action }: StackState): RefusalReason => ({
  kind: 'in-progress',
  message: `Stack ${name} already has an action (${action}) in progress.`,
});

export const updateOfDeleting = notSupported('Updating a stack when it is deleting');

function obstacleToUpdate(root: StackState, subject: StackState): RefusalReason | undefined {
  if (subject.id !== root.id) return notSupported('Updating a nested stack directly');
  if (isBeingDeleted(root) && root.operation) return updateOfDeleting;
  if (isSuspended(root)) return notSupported('Updating a stack when it is suspended');
  return root.operation && isBusy(root) && !SUPERSEDED_BY_UPDATE.includes(root.operation.verb)
    ? inProgress(root)
    : undefined;
}

function obstacleToAction(root: StackState, subject: StackState, verb: Verb): RefusalReason | undefined {
  if (isBusy(root)) return inProgress(root);
  if (isBeingDeleted(subject)) return notSupported(`To ${verb} a stack when it is deleting`);
  // Either would end as complete, and so hide that the stack was never created.
  const neverCreated = root.goodDefinitionId === undefined && !isSuspended(root) && root.action !== 'RESUME';
  const isEmpty = root.action === 'ROLLBACK';
  return neverCreated && (isEmpty || verb !== 'check')
    ? notSupported(`To ${verb} a stack whose create has failed`)
    : undefined;
}

function obstacleToSnapshot(root: StackState): RefusalReason | undefined {
  if (isBusy(root)) return inProgress(root);
  const converged =
    !isBeingDeleted(root) && root.definitionId !== undefined && root.definitionId === root.goodDefinitionId;
  return converged ? undefined : notSupported(`Taking a snapshot of a stack that is ${statusText(root)}`);
}

/** Why this operation cannot begin now, if it cannot. `subject` is the root, or the nested stack that it is about. */
export function obstacleTo(verb: Verb, root: StackState, subject: StackState = root): RefusalReason | undefined {
  if (subject.deletedAt !== undefined || root.deletedAt !== undefined) {
    return { kind: 'stack-not-found', message: `The Stack (${subject.name}) could not be found.` };
  }
  const isNested = subject.id !== root.id;
  switch (verb) {
    case 'delete':
      return isNested && isBusy(root) ? inProgress(root) : undefined;
    case 'abandon':
      if (isNested) return notSupported('Abandoning a nested stack directly');
      return isBusy(root) && root.operation?.verb !== 'abandon' ? inProgress(root) : undefined;
    case 'forget':
      return isBusy(root) ? inProgress(root) : undefined;
    case 'snapshot':
      return isNested ? notSupported('Taking a snapshot of a nested stack directly') : obstacleToSnapshot(root);
    case 'suspend':
    case 'resume':
    case 'check':
      return obstacleToAction(root, subject, verb);
    default:
      return obstacleToUpdate(root, subject);
  }
}
