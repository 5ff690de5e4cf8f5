// An approval binds an operation to the state that its plan was made for.

import { isoTime } from '../../runtime/clock.ts';
import type { Store } from '../../store/contracts/store.ts';
import { readHistory } from '../apply/history.ts';
import type { OperationRecord, RefusalReason } from '../state/codec/documents.ts';
import type { Instance } from '../state/instance.ts';
import type { Approval } from '../state/messages.ts';
import { isConvergingVerb, type Operation, raisesRevision, type Verb } from '../state/operation.ts';
import type { StackState } from '../state/stack-state.ts';
import type { Tree } from '../state/tree.ts';
import type { StackReader } from '../step/stack-reader.ts';

const changingOperation = ({ operation }: StackState): Operation | undefined =>
  operation && raisesRevision(operation) ? operation : undefined;

const createdBy = (tree: Tree, operationId: string): Instance[] =>
  [...tree.instances.values()].filter((instance) => instance.createdByOperation === operationId);

const isTainted = ({ taintReason }: Instance): boolean => taintReason !== undefined;

/** The approval for a plan of this tree. Take it before the plan changes the tree's records. */
export function approvalOf(tree: Tree): Approval {
  const { state } = tree.root;
  const running = changingOperation(state);
  return {
    stackId: state.id,
    revision: state.revision ?? 0,
    running: running && { operationId: running.id, created: createdBy(tree, running.id).map(({ id }) => id) },
    scalingDue: state.scalingDue,
    tainted: [...tree.instances.values()].filter(isTainted).map(({ id }) => id),
  };
}

/** What has changed since the approval that shows in the root's own record, if anything has. */
export function changeOfRoot(approval: Approval, root: StackState): string | undefined {
  if (root.id !== approval.stackId) return 'it is another stack of the same name';
  if (root.revision !== approval.revision) return `it is at revision ${root.revision}`;
  if (changingOperation(root)?.id !== approval.running?.operationId) return 'the operation that was running has ended';
  return root.scalingDue && !approval.scalingDue ? 'a signal is about to scale a group' : undefined;
}

/** The instances that the running operation has created since the approval. */
export function createdSince({ running }: Approval, tree: Tree): Instance[] {
  const known = new Set(running?.created);
  return running ? createdBy(tree, running.operationId).filter(({ id }) => !known.has(id)) : [];
}

/** What has changed among the instances since the approval, if anything that matters to this operation has. */
export function changeOfInstances(approval: Approval, { tree, services }: StackReader, verb: Verb): string | undefined {
  const nameOf = (instance: Instance): string => [...tree.stackOf(instance).state.path, instance.name].join('/');
  // An unfinished object holds no data yet, and one that lives only in the state was never used.
  const finished = createdSince(approval, tree).find((instance) => {
    const type = services.types.find(instance.implementation);
    return instance.phase === 'ready' && !instance.owner && type?.kind === 'leaf' && !type.local;
  });
  if (finished) return `the running operation has created ${nameOf(finished)}`;
  if (!isConvergingVerb(verb) || approval.running) return undefined;
  const known = new Set(approval.tainted);
  const tainted = [...tree.instances.values()].find((instance) => isTainted(instance) && !known.has(instance.id));
  return tainted && `a check has found ${nameOf(tainted)} unfit (${tainted.taintReason})`;
}

const MOST_LISTED = 5;

/** The refusal of a plan that no longer fits, with the operations that have begun since it was made. */
export async function stalePlan(
  store: Store,
  approval: Approval,
  root: StackState,
  change: string,
): Promise<RefusalReason> {
  const describe = (
    { verb, user, startedAt }: Pick<OperationRecord, 'verb' | 'user'> & { startedAt?: number },
    revision: number | undefined,
    result: string,
  ): string =>
    `\n  revision ${revision}: ${verb}${user ? ` by ${user}` : ''}${startedAt ? ` at ${isoTime(startedAt)}` : ''}, ${result}`;
  const isNews = (record: OperationRecord): boolean =>
    record.verb !== 'check' && (record.revision > approval.revision || record.id === approval.running?.operationId);
  const since = (await readHistory(store, root.id))
    .filter(isNews)
    .map((one) => describe(one, one.revision, one.result));
  const running = changingOperation(root);
  if (running && root.revision !== approval.revision) since.push(describe(running, root.revision, 'running'));
  const now = root.deletedAt === undefined ? change : 'it has been deleted';
  const listed = since.length > 0 ? ` Since the plan:${since.slice(-MOST_LISTED).join('')}` : '';
  return {
    kind: 'stale',
    message: `The plan was made for revision ${approval.revision} of ${root.name}, and no longer fits: ${now}.${listed}`,
  };
}
