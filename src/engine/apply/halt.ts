// What a resource's failure does to the rest of a running operation.

import type { StackNode } from '../state/tree.ts';
import { failStack, recordStep } from '../step/events.ts';
import type { StepFailure } from '../step/stop.ts';
import type { OperationRun } from './operation-run.ts';
import { rollsBackOnFailure } from './operation-status.ts';

/** If a rollback is going to follow, the steps under way get this long to end by themselves. */
export const GRACE_BEFORE_ROLLBACK = 10_000;

/**
 * Shows a failure at once in its stack and those above it, which then start no further step. Other nested stacks that
 * have begun, and all steps under way, run to their end. If a rollback is going to undo their work, they do not.
 */
export function halt(run: OperationRun, node: StackNode, failure: StepFailure): void {
  const { tree } = run;
  if (rollsBackOnFailure(run)) {
    run.haltAll(failure);
    return;
  }
  for (let at: StackNode | undefined = node; at && at.state.status !== 'FAILED'; at = at.parent) {
    const owner = tree.instances.get(at.state.ownerId ?? '');
    if (owner?.lastStep)
      recordStep(run, owner, owner.lastStep.action, 'failed', failure.describe(at.state.path.length - 1));
    failStack(run, at, failure);
    if (at === run.pass.top) return;
  }
}
