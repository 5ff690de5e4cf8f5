import { Stopped } from '../../provider/stopped.ts';
import { lastingOutputs } from '../evaluate/outputs.ts';
import { findDrift, recordDrift } from '../plan/drift.ts';
import { ADOPTION, DEFINITION, SNAPSHOT, snapshotOf } from '../state/codec/documents.ts';
import type { Instance, StepOutcome } from '../state/instance.ts';
import {
  type ConvergeOperation,
  deadlineFrom,
  forgetsObjects,
  isConverging,
  nestedStackOf,
  type Operation,
  type OperationDocument,
  type Verb,
} from '../state/operation.ts';
import type { StackNode, Tree } from '../state/tree.ts';
import { completeStack, failStack, recordStep, startStack } from '../step/events.ts';
import type { StackReader } from '../step/stack-reader.ts';
import { StepFailure, throwFirst } from '../step/stop.ts';
import { classify } from './actions.ts';
import { converge, convergeInPasses, scaleGroup } from './converge.ts';
import { destroyAll } from './deletion.ts';
import { refreshMetadata } from './metadata.ts';
import type { OperationRun } from './operation-run.ts';
import { copiesOf, deleteSnapshots, takeSnapshot } from './snapshots.ts';
import { applyVerb, check, resume, resumeLeftovers, suspend } from './verbs.ts';

const ROLLED_BACK: readonly Verb[] = ['create', 'update', 'restore', 'adopt'];

/** The stack that the operation is about: the root, or the nested stack that it is confined to. */
const subjectOf = ({ tree }: StackReader, operation: Operation): StackNode =>
  tree.stacks.get(nestedStackOf(operation) ?? '') ?? tree.root;

/** Makes this the root's operation, in place of any that it had. */
export function beginOperation(
  run: StackReader,
  operation: Operation,
  documents: readonly OperationDocument[] = [],
): void {
  const { tree } = run;
  for (const { kind, id, body } of documents)
    tree.journal.saveDocument(tree.document(kind, id, body, run.services.clock.now()));
  const definitionId = (isConverging(operation) && operation.definitionId) || tree.root.state.definitionId;
  tree.changeStack(tree.root, { operation, definitionId, parked: undefined, outputs: undefined });
  if (operation.verb === 'scale') return;
  for (const instance of tree.instances.values()) instance.resetHooks();
  const action = operation.verb === 'abandon' ? 'DELETE' : operation.verb.toUpperCase();
  const firstEventId = startStack(run, subjectOf(run, operation), action);
  tree.changeStack(tree.root, { firstEventId, failure: undefined });
}

/** The operation that undoes the root's last one: back to the last good source, or else to no resources. */
function rollbackOf({ tree, services }: StackReader, failed: Operation): Operation {
  const { goodDefinitionId, timeoutMinutes } = tree.root.state;
  const deadline = deadlineFrom(services.clock.now(), timeoutMinutes);
  return {
    id: services.random.uuid(),
    verb: 'rollback',
    deadline,
    definitionId: goodDefinitionId,
    forget: failed.verb === 'adopt',
  };
}

async function convergeRoot(run: OperationRun, operation: ConvergeOperation): Promise<void> {
  const { tree, services } = run;
  if (operation.definitionId === undefined) return destroyAll(run, tree.root, forgetsObjects(operation));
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
    run.halted = undefined;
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

async function work(run: OperationRun, operation: Operation): Promise<void> {
  const node = subjectOf(run, operation);
  switch (operation.verb) {
    case 'delete':
    case 'abandon':
      if (!node.parent) await deleteSnapshots(run);
      return destroyAll(run, node, forgetsObjects(operation));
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
    default:
      return convergeRoot(run, operation);
  }
}

/** Drops stored sources that neither the stack nor a snapshot can go back to. */
async function pruneDefinitions({ tree, services }: OperationRun, superseded: string | undefined): Promise<void> {
  const { id: rootId, definitionId } = tree.root.state;
  if (superseded === undefined || superseded === definitionId) return;
  const snapshots = await services.store.listDocuments({ kind: SNAPSHOT, rootId });
  if (!snapshots.some((document) => snapshotOf(document).definitionId === superseded)) {
    tree.journal.removeDocument(DEFINITION, superseded);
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
  if (isConverging(operation)) {
    await pruneDefinitions(run, root.state.goodDefinitionId);
    tree.changeStack(root, { goodDefinitionId: operation.definitionId });
  }
  if (operation.verb === 'adopt') tree.journal.removeDocument(ADOPTION, operation.id);
  const subject = subjectOf(run, operation);
  if (operation.verb !== 'scale') completeStack(run, subject);
  if (subject.parent && subject.state.deletedAt !== undefined) tree.dropChild(subject);
  tree.changeStack(root, {
    operation: undefined,
    outputs,
    releasingCredential: root.state.deletedAt !== undefined || undefined,
  });
}

/** Marks every resource and nested stack that is still in progress as failed, because the operation has ended. */
function failLeftovers(run: StackReader, reason: string): void {
  const { tree } = run;
  for (const instance of tree.instances.values()) {
    instance.pause(undefined);
    if (instance.lastStep?.outcome === 'running') recordStep(run, instance, instance.lastStep.action, 'failed', reason);
  }
  for (const node of tree.stacks.values()) {
    if (node.parent && node.state.status === 'IN_PROGRESS') failStack(run, node, new Error(reason));
  }
}

/** Ends the root's operation as failed, and begins its rollback if that is wanted. */
export function failOperation(run: StackReader, operation: Operation, error: unknown, rollback: boolean): void {
  const { tree } = run;
  const subject = subjectOf(run, operation);
  if (operation.verb !== 'scale')
    failStack(run, subject, error instanceof Stopped && error.why === 'timeout' ? new Error('Timed out') : error);
  failLeftovers(run, error instanceof Stopped ? error.message : 'stopped because another resource failed');
  tree.changeStack(tree.root, { operation: undefined });
  if (!rollback || !ROLLED_BACK.includes(operation.verb)) return;
  const { failure, firstEventId } = tree.root.state;
  beginOperation(run, rollbackOf(run, operation));
  tree.changeStack(tree.root, { failure, firstEventId });
}

/** Runs the root's operation until it ends or is stopped, and records how it ended. */
export async function runOperation(run: OperationRun): Promise<void> {
  const { tree, services, scope } = run;
  const { clock } = services;
  const { operation } = run;
  const cancelTimers = [
    scope.stopAfter(clock, operation.deadline - clock.now(), new Stopped('timeout', 'the stack timed out')),
  ];
  run.onHalt = (reason) => {
    if (operation.verb !== 'scale') cancelTimers.push(scope.stopAfter(clock, GRACE_AFTER_FAILURE, reason));
  };
  try {
    await work(run, operation);
    await succeed(run, operation);
  } catch (error) {
    const outcome = classify(run, error, { node: tree.root, name: '', action: tree.root.state.action });
    const why = scope.reason?.why;
    if (why === 'parked') park(tree, (scope.reason as Stopped).message);
    if (why === 'parked' || why === 'leaving' || why === 'superseded') return;
    const cause = error instanceof StepFailure || outcome instanceof Stopped ? outcome : error;
    failOperation(run, operation, cause, tree.root.state.rollbackOnFailure === true);
  } finally {
    for (const cancel of cancelTimers) cancel();
    scope.stop(new Stopped('leaving', 'the operation has ended'));
  }
}

/** Steps that are under way when another fails get this long to end by themselves. They can all be resumed later. */
const GRACE_AFTER_FAILURE = 10_000;

function park(tree: Tree, reason: string): void {
  tree.changeStack(tree.root, {
    parked: reason,
    reason: `Parked until there are credentials to carry on with: ${reason}`,
  });
}
