import { Stopped } from '../../provider/stopped.ts';
import type { DocumentRecord } from '../../store/contracts/store.ts';
import { lastingOutputs } from '../evaluate/outputs.ts';
import { findDrift, recordDrift } from '../plan/drift.ts';
import { deadlineFrom, type Operation, type Verb } from '../state/stack-state.ts';
import { DEFINITION } from '../state/stored-source.ts';
import type { StackNode, Tree } from '../state/tree.ts';
import { completeStack, failStack, setStatus, startStack } from '../step/events.ts';
import type { Run } from '../step/run.ts';
import { StepFailure, throwFirst } from '../step/stop.ts';
import { classify } from './actions.ts';
import { adjust, converge } from './converge.ts';
import { cleanUp, destroyAll } from './destroy.ts';
import { refreshMetadata } from './metadata.ts';
import { copiesOf, deleteSnapshots, SNAPSHOT, snapshotOf, takeSnapshot } from './snapshots.ts';
import { applyVerb, check, resume, suspend } from './verbs.ts';

export const ADOPTION = 'adoption';

const CONVERGING: readonly Verb[] = ['create', 'update', 'rollback', 'restore', 'adopt'];
const ROLLED_BACK: readonly Verb[] = ['create', 'update', 'restore', 'adopt'];

const subjectOf = ({ tree }: Run, { stackId }: Operation): StackNode => tree.stacks.get(stackId ?? '') ?? tree.root;

/** What an operation needs besides its record, such as its source. It is stored as the operation begins. */
export type OperationDocument = Pick<DocumentRecord, 'kind' | 'id' | 'body'>;

/** Makes an operation the root's, in place of whatever it was doing. */
export function beginOperation(run: Run, operation: Operation, documents: readonly OperationDocument[] = []): void {
  const { tree } = run;
  for (const { kind, id, body } of documents)
    tree.journal.saveDocument(tree.document(kind, id, body, run.services.clock.now()));
  const converging = CONVERGING.includes(operation.verb);
  const definitionId = (converging && operation.definitionId) || tree.root.state.definitionId;
  tree.changeStack(tree.root, { operation, definitionId, parked: undefined, outputs: undefined });
  if (operation.verb === 'adjust') return;
  for (const instance of tree.instances.values()) {
    if (instance.gate || instance.cleared) tree.change(instance, { gate: undefined, cleared: undefined });
  }
  const action = operation.verb === 'abandon' ? 'DELETE' : operation.verb.toUpperCase();
  const firstEventId = startStack(run, subjectOf(run, operation), action);
  tree.changeStack(tree.root, { firstEventId, failure: undefined });
}

/** The operation that undoes the root's last one: back to the last good source, or else to no resources. */
export function rollbackOf({ tree, services }: Run, failed?: Operation): Operation {
  const { goodDefinitionId, timeoutMinutes } = tree.root.state;
  const deadline = deadlineFrom(services.clock.now(), timeoutMinutes);
  // What was adopted existed before, so undoing the adoption leaves it be.
  return {
    id: services.random.uuid(),
    verb: 'rollback',
    deadline,
    definitionId: goodDefinitionId,
    forget: failed?.verb === 'adopt',
  };
}

async function convergeRoot(run: Run, operation: Operation): Promise<void> {
  const { tree, services } = run;
  if (operation.definitionId === undefined) return destroyAll(run, tree.root, operation.forget);
  if (operation.verb === 'adopt') run.adoption = (await services.store.getDocument(ADOPTION, operation.id))?.body;
  if (operation.snapshotId) {
    const document = await services.store.getDocument(SNAPSHOT, operation.snapshotId);
    run.restoration = document && copiesOf(snapshotOf(document));
  }
  const { description } = run.binding(tree.root).stack.template;
  if (description !== tree.root.state.description) tree.changeStack(tree.root, { description });
  if (operation.repair) {
    recordDrift(run, await findDrift(run, tree.root));
    tree.changeStack(tree.root, { operation: { ...operation, repair: undefined } });
  }
  await converge(run, tree.root);
  await cleanUp(run, tree.root);
}

async function adjustStale(run: Run): Promise<void> {
  const { tree } = run;
  const unfinished = ({ stale, status, actedIn }: { stale?: boolean; status: string; actedIn?: string }): boolean =>
    stale === true || (status === 'IN_PROGRESS' && actedIn === run.operationId);
  const errors: unknown[] = [];
  // One at a time, outermost first: a group that is adjusted takes the groups inside it along.
  for (const instance of [...tree.instances.values()]) {
    const child = tree.childOf(instance);
    if (!child || !tree.instances.has(instance.id) || !unfinished(instance)) continue;
    run.halted = undefined;
    try {
      if (!tree.isOutgoing(instance)) await adjust(run, instance);
      tree.change(instance, { status: 'IN_PROGRESS' });
      await cleanUp(run, child);
      await refreshMetadata(run, tree.stackOf(instance));
      tree.change(instance, { status: 'COMPLETE' });
    } catch (error) {
      run.scope.throwIfStopped();
      errors.push(error);
    }
  }
  throwFirst(errors);
}

async function work(run: Run, operation: Operation): Promise<void> {
  const node = subjectOf(run, operation);
  switch (operation.verb) {
    case 'delete':
    case 'abandon':
      if (!node.parent) await deleteSnapshots(run);
      return destroyAll(run, node, operation.forget);
    case 'suspend':
      return applyVerb(run, node, suspend);
    case 'resume':
      return applyVerb(run, node, resume);
    case 'check':
      return applyVerb(run, node, check);
    case 'snapshot':
      return takeSnapshot(run, operation.snapshotId as string);
    case 'adjust':
      return adjustStale(run);
    default:
      return convergeRoot(run, operation);
  }
}

/** Drops stored sources that neither the stack nor a snapshot can go back to. */
async function pruneDefinitions({ tree, services }: Run, superseded: string | undefined): Promise<void> {
  const { id: rootId, definitionId } = tree.root.state;
  if (superseded === undefined || superseded === definitionId) return;
  const snapshots = await services.store.listDocuments({ kind: SNAPSHOT, rootId });
  if (!snapshots.some((document) => snapshotOf(document).definitionId === superseded)) {
    tree.journal.removeDocument(DEFINITION, superseded);
  }
}

async function succeed(run: Run, operation: Operation): Promise<void> {
  const { tree } = run;
  const { root } = tree;
  const emptied = operation.verb === 'delete' || operation.verb === 'abandon' || root.named.size === 0;
  const outputs = emptied || !run.parsedSource ? undefined : await lastingOutputs(run).catch(() => undefined);
  // Outputs that a stop cut short are simply not stored, but a worker that is leaving must write no more.
  if (run.scope.reason?.why === 'leaving' || run.scope.reason?.why === 'superseded') return;
  if (CONVERGING.includes(operation.verb)) {
    await pruneDefinitions(run, root.state.goodDefinitionId);
    tree.changeStack(root, { goodDefinitionId: operation.definitionId });
  }
  if (operation.verb === 'adopt') tree.journal.removeDocument(ADOPTION, operation.id);
  const subject = subjectOf(run, operation);
  if (operation.verb !== 'adjust') completeStack(run, subject);
  if (subject.parent && subject.state.deletedAt !== undefined) tree.dropChild(subject);
  tree.changeStack(root, { operation: undefined, outputs, retiring: root.state.deletedAt !== undefined || undefined });
}

/** Nothing stays "in progress" once its operation has ended. */
function failLeftovers(run: Run, reason: string): void {
  const { tree } = run;
  for (const instance of tree.instances.values()) {
    if (instance.gate) tree.change(instance, { gate: undefined });
    if (instance.status === 'IN_PROGRESS') setStatus(run, instance, instance.action, 'FAILED', reason);
  }
  for (const node of tree.stacks.values()) {
    if (node.parent && node.state.status === 'IN_PROGRESS') failStack(run, node, new Error(reason));
  }
}

/** Ends the root's operation as failed, and begins its rollback if that is wanted. */
export function failOperation(run: Run, operation: Operation, error: unknown, rollback: boolean): void {
  const { tree } = run;
  const subject = subjectOf(run, operation);
  if (operation.verb !== 'adjust')
    failStack(run, subject, error instanceof Stopped && error.why === 'timeout' ? new Error('Timed out') : error);
  failLeftovers(run, error instanceof Stopped ? error.message : 'stopped because another resource failed');
  tree.changeStack(tree.root, { operation: undefined });
  if (!rollback || !ROLLED_BACK.includes(operation.verb)) return;
  const { failure, firstEventId } = tree.root.state;
  beginOperation(run, rollbackOf(run, operation));
  tree.changeStack(tree.root, { failure, firstEventId });
}

/** Runs the root's operation until it ends or is stopped, and records how it ended. */
export async function runOperation(run: Run): Promise<void> {
  const { tree, services, scope } = run;
  const operation = run.operation as Operation;
  const timers = new AbortController();
  const stopAt = (time: number, reason: Stopped): void => {
    services.clock.sleep(time - services.clock.now(), timers.signal).then(
      () => scope.stop(reason),
      () => undefined,
    );
  };
  stopAt(operation.deadline, new Stopped('timeout', 'the stack timed out'));
  run.onHalt = (reason) => operation.verb === 'adjust' || stopAt(services.clock.now() + GRACE_AFTER_FAILURE, reason);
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
    timers.abort();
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
