import { ResourceFailure } from '../../provider/context.ts';
import { Stopped } from '../../provider/stopped.ts';
import { lastingOutputs } from '../evaluate/outputs.ts';
import { findDrift, recordDrift } from '../plan/drift.ts';
import { recheckGone } from '../plan/refresh.ts';
import { instancesAt } from '../plan/reorganise/moves.ts';
import { ownershipConflict } from '../plan/reorganise/ownership.ts';
import { ADOPTION, SNAPSHOT, snapshotOf } from '../state/codec/documents.ts';
import type { Instance, StepOutcome } from '../state/instance.ts';
import {
  type ConvergeOperation,
  forgetsObjects,
  isConverging,
  type Operation,
  setsStatus,
} from '../state/operation.ts';
import type { ResourcePath } from '../state/path.ts';
import type { StackNode, Tree } from '../state/tree.ts';
import { completeStack } from '../step/events.ts';
import { StepFailure, stoppedAfterFailure, throwFirst } from '../step/stop.ts';
import { classify } from './actions.ts';
import { converge, convergeInPasses, finishStepsUnderWay, scaleGroup } from './converge.ts';
import { destroyAll } from './deletion.ts';
import { destroy } from './destroy.ts';
import { GRACE_BEFORE_ROLLBACK } from './halt.ts';
import { pruneHistory } from './history.ts';
import { reclaimLeftObjects } from './import.ts';
import { refreshMetadata } from './metadata.ts';
import type { OperationRun } from './operation-run.ts';
import { cancellation, endOperation, failOperation, rollsBackOnFailure, subjectOf } from './operation-status.ts';
import { copiesOf, deleteSnapshots, takeSnapshot } from './snapshots.ts';
import { receiveTransfers } from './transfer.ts';
import { applyVerb, check, resume, resumeLeftovers, suspend } from './verbs.ts';

async function convergeRoot(run: OperationRun, operation: ConvergeOperation): Promise<void> {
  const { tree, services } = run;
  if (operation.definitionId === undefined) return destroyAll(run, tree.root, forgetsObjects(operation));
  const conflict = await ownershipConflict(run, operation.claims ?? []);
  if (conflict) throw new ResourceFailure(conflict);
  if (operation.verb === 'rollback' && operation.rollbackOf && !operation.claims) await reclaimLeftObjects(run);
  if ('transfers' in operation) await receiveTransfers(run, operation.transfers ?? []);
  if (operation.verb === 'adopt') run.adoption = (await services.store.getDocument(ADOPTION, operation.id))?.body;
  if (operation.verb === 'restore') {
    const document = await services.store.getDocument(SNAPSHOT, operation.snapshotId);
    run.restoration = document && copiesOf(snapshotOf(document));
  }
  const { description } = run.bindings.get(tree.root).stack.template;
  if (description !== tree.root.state.description) tree.changeStack(tree.root, { description });
  if (operation.verb === 'update' && operation.findDrift) {
    recordDrift(await findDrift(run, tree.root));
    tree.changeStack(tree.root, { operation: { ...operation, findDrift: undefined } });
  }
  if (tree.root.state.status === 'FAILED') {
    await finishStepsUnderWay(run);
    throw operation.cancelled ? cancellation(tree.root.state) : stoppedAfterFailure();
  }
  await recheckGone(run);
  await resumeLeftovers(run);
  await convergeInPasses(run, tree.root, () => converge(run, tree.root));
}

async function scaleGroups(run: OperationRun): Promise<void> {
  const { tree } = run;
  const unfinished = (instance: Instance): boolean =>
    instance.scalingDue || instance.stepIs('running', run.operationId);
  const setOutcome = (instance: Instance, outcome: StepOutcome): void =>
    instance.lastStep && instance.recordStep({ ...instance.lastStep, outcome });
  const errors: unknown[] = [];
  // Groups are scaled one at a time, outermost first, because scaling a group also converges the groups inside it.
  for (const instance of [...tree.instances.values()]) {
    const child = tree.childOf(instance);
    if (!child || !tree.instances.has(instance.id) || !unfinished(instance)) continue;
    try {
      await convergeInPasses(run, child, async () => {
        if (!tree.isOutgoing(instance)) await scaleGroup(run, instance);
        // The group shows as running until its removed members are deleted, so that a crash does not skip that.
        setOutcome(instance, 'running');
      });
      await refreshMetadata(run, tree.stackOf(instance));
      setOutcome(instance, 'succeeded');
    } catch (error) {
      run.scope.throwIfStopped();
      errors.push(error);
    }
  }
  throwFirst(errors);
}

async function forget(run: OperationRun, paths: readonly ResourcePath[]): Promise<void> {
  const emptyChild = (child: StackNode): Promise<void> => destroyAll(run, child, true);
  for (const instance of paths.flatMap((path) => instancesAt(run.tree, path)))
    await destroy(run, instance, { forget: true, emptyChild });
}

async function work(run: OperationRun, operation: Operation): Promise<void> {
  const node = subjectOf(run, operation);
  switch (operation.verb) {
    case 'delete':
    case 'abandon':
      await destroyAll(run, node, forgetsObjects(operation));
      // Snapshots go last: on Ceph, a restored server is a clone of its image, which cannot be deleted before it.
      return node.parent ? undefined : deleteSnapshots(run);
    case 'suspend':
      return applyVerb(run, node, suspend);
    case 'resume':
      return applyVerb(run, node, resume);
    case 'check':
      return applyVerb(run, node, check);
    case 'snapshot':
      return takeSnapshot(run, operation.snapshotId);
    case 'scale':
      return scaleGroups(run);
    case 'forget':
      return forget(run, operation.forgotten ?? []);
    default:
      return convergeRoot(run, operation);
  }
}

async function succeed(run: OperationRun, operation: Operation): Promise<void> {
  const { tree } = run;
  const { root } = tree;
  const emptied = operation.verb === 'delete' || operation.verb === 'abandon' || root.named.size === 0;
  const outputs = emptied || !run.parsedSource ? undefined : await lastingOutputs(run).catch(() => undefined);
  // If a stop interrupted reading the outputs, they are just not stored. A worker that is stopping must not write at
  // all.
  if (run.scope.reason?.why === 'leaving' || run.scope.reason?.why === 'superseded') return;
  const pending = 'pending' in operation ? operation.pending : undefined;
  if (isConverging(operation) && root.state.pendingImports) tree.changeStack(root, { pendingImports: undefined });
  if (isConverging(operation) && !pending) {
    const { revision: goodRevision } = root.state;
    tree.changeStack(root, { goodDefinitionId: operation.definitionId, goodRevision, departures: undefined });
  }

  const subject = subjectOf(run, operation);
  if (setsStatus(operation)) completeStack(run, subject);
  if (pending)
    tree.changeStack(root, { pending, reason: `${root.state.reason} for its targets; other changes are pending` });
  if (subject.parent && subject.state.deletedAt !== undefined) tree.dropChild(subject);
  endOperation(run, operation, { result: 'complete' });
  tree.changeStack(root, {
    outputs,
    releasingCredential: root.state.deletedAt !== undefined || undefined,
  });
}

/** Runs the root's operation until it ends or is stopped, and records how it ended. */
export async function runOperation(run: OperationRun): Promise<void> {
  const { tree, services, scope } = run;
  const { clock } = services;
  const { operation } = run;
  const cancelTimers = [
    scope.stopAfter(clock, operation.deadline - clock.now(), new Stopped('timeout', 'the stack timed out')),
  ];
  run.onHalt = (reason) => cancelTimers.push(scope.stopAfter(clock, GRACE_BEFORE_ROLLBACK, reason));
  try {
    await pruneHistory(run);
    await work(run, operation);
    await succeed(run, operation);
  } catch (error) {
    const outcome = classify(run, error, { node: tree.root, name: '', action: tree.root.state.action });
    const why = scope.reason?.why;
    if (why === 'parked') park(tree, (scope.reason as Stopped).message);
    if (why === 'parked' || why === 'leaving' || why === 'superseded') return;
    const cause = error instanceof StepFailure || outcome instanceof Stopped ? outcome : error;
    failOperation(run, operation, cause, { rollback: rollsBackOnFailure(run) });
  } finally {
    for (const cancel of cancelTimers) cancel();
    scope.stop(new Stopped('leaving', 'the operation has ended'));
  }
}

function park(tree: Tree, reason: string): void {
  tree.changeStack(tree.root, {
    parked: reason,
    reason: `Parked until there are credentials to carry on with: ${reason}`,
  });
}
