import { ResourceFailure } from '../../provider/context.ts';
import { dropRecords, instancesAt } from '../plan/reorganise/moves.ts';
import { copyTransferred } from '../plan/reorganise/transfer-copies.ts';
import type { RefusalReason } from '../state/codec/documents.ts';
import { encodeMessage } from '../state/codec/message.ts';
import { RECEIPT, receiptCodec } from '../state/codec/reorganisation.ts';
import { fromStackRecord } from '../state/codec/stack.ts';
import type { Instance } from '../state/instance.ts';
import { Journal } from '../state/journal.ts';
import type { Message } from '../state/messages.ts';
import { pathText } from '../state/path.ts';
import { takeRefusal } from '../state/refusals.ts';
import type { Offer, Transfer } from '../state/reorganisation.ts';
import type { StackState } from '../state/stack-state.ts';
import { Tree } from '../state/tree.ts';
import { logEvent } from '../step/events.ts';
import type { StackReader } from '../step/stack-reader.ts';
import { Waiter } from '../step/waiter.ts';
import { addHistoryEntry } from './history.ts';
import type { OperationRun } from './operation-run.ts';
import { raiseRevision } from './operation-status.ts';

// A move between root stacks has three commits, each by the worker of one stack:
//  1. Offer: the old stack marks the resources, and refuses every command from then on.
//  2. Accept: the new stack stores copies of their records, with a receipt. This commit changes the owner.
//  3. Settle: the old stack drops its records if there is a receipt, and withdraws the offer if the other's operation
//     has ended without one. Readers settle their own copy of the tree, so they never see two owners.

function markOffered(tree: Tree, { moves }: Offer, isOffered: boolean): void {
  const mark = (instance: Instance): void => {
    instance.setOffered(isOffered);
    for (const member of tree.childOf(instance)?.instances() ?? []) mark(member);
  };
  for (const { from } of moves) for (const instance of instancesAt(tree, from)) mark(instance);
}

export const offerIsOpen = ({ name, offer }: StackState): RefusalReason | undefined =>
  offer && {
    kind: 'in-progress',
    message: `Resources of ${name} are being moved to ${offer.to.name}. Finish that with "brazier continue ${offer.to.name}", or cancel it.`,
  };

/** Whether the operation that an offer is for is still running. */
async function isAwaited({ services }: StackReader, { to, operationId }: Offer): Promise<boolean> {
  const taker = await services.store.getStack(to.id);
  return taker !== undefined && fromStackRecord(taker).operation?.id === operationId;
}

/** Offers resources to another stack, or says why not. `revision` is the one that the other stack's plan saw. */
export async function makeOffer(run: StackReader, offer: Offer, revision: number): Promise<RefusalReason | undefined> {
  const { tree } = run;
  const { state } = tree.root;
  // The answer to an operation that has ended would never be read.
  if (state.offer?.id === offer.id || !(await isAwaited(run, offer))) return undefined;
  if (state.revision !== revision || state.operation || state.offer || state.deletedAt !== undefined)
    return { kind: 'stale', message: `the stack ${state.name} has changed since the plan was made; plan again` };
  raiseRevision(run);
  markOffered(tree, offer, true);
  tree.changeStack(tree.root, { offer, outputs: undefined });
  return undefined;
}

function giveUp(run: StackReader, { moves, to: taker }: Offer): void {
  const { tree } = run;
  const { revision = 1, moveLog = [], departures = [] } = tree.root.state;
  const leaving = moves.map(({ from, to }) => ({ path: from, to: `${taker.name}:${pathText(to)}` }));
  for (const { path, to } of leaving.toSorted((a, b) => b.path.length - a.path.length)) {
    for (const instance of instancesAt(tree, path)) {
      logEvent(run, instance, `Moved to ${to}`);
      dropRecords(run, instance);
    }
  }
  tree.changeStack(tree.root, {
    departures: [...departures, ...leaving],
    moveLog: [...moveLog, { revision, moves, otherStack: taker.name }],
  });
}

/** Ends the root's offer, if it has one and the other stack has accepted it or no longer can. */
export async function settleOffer(run: StackReader): Promise<void> {
  const { tree, services } = run;
  const { offer } = tree.root.state;
  if (!offer) return;
  // The operation is read first: a receipt is committed before that ends, so it cannot appear after both reads.
  const isRunning = await isAwaited(run, offer);
  const isAccepted = (await services.store.getDocument(RECEIPT, offer.id)) !== undefined;
  if (!isAccepted && isRunning) return;
  if (isAccepted) giveUp(run, offer);
  else markOffered(tree, offer, false);
  const message = offer.moves.map(({ from, to }) => `${pathText(from)} to ${offer.to.name}:${pathText(to)}`).join(', ');
  const entry = { id: offer.id, verb: 'move', user: offer.user, message, counts: { move: offer.moves.length } };
  addHistoryEntry(run, entry, { result: isAccepted ? 'complete' : 'cancelled' });
  tree.changeStack(tree.root, { offer: undefined });
}

/** Sends a message to the other stack's worker, and waits until it has been handled. Throws that worker's refusal. */
async function ask(run: OperationRun, { from }: Transfer, message: Message): Promise<void> {
  const { store } = run.services;
  const messageId = await store.post(from.id, encodeMessage(message));
  const isHandled = async (): Promise<boolean> => {
    if (!(await store.inbox(from.id)).some(({ id }) => id === messageId)) return true;
    run.dispatch(from.id);
    return false;
  };
  await new Waiter(run, run.scope).until(`the stack ${from.name} to hand its resources over`, isHandled, { pace: 250 });
  const refusal = await takeRefusal(store, from.id, messageId);
  if (refusal) throw new ResourceFailure(refusal.message);
}

async function accept(run: OperationRun, transfer: Transfer): Promise<void> {
  const { tree, services, operation } = run;
  const { id, from, moves } = transfer;
  const { id: rootId, name } = tree.root.state;
  await tree.journal.flush();
  const offer = { id, to: { id: rootId, name }, operationId: operation.id, moves, user: operation.user };
  await ask(run, transfer, { kind: 'offer', offer, revision: from.revision });
  const record = await services.store.getStack(from.id);
  if (!record) throw new ResourceFailure(`the stack ${from.name} no longer exists`);
  const source = await Tree.load(services.store, fromStackRecord(record), new Journal());
  run.scope.throwIfStopped();
  copyTransferred(run, source, transfer, operation.id);
  const { revision = 1, moveLog = [] } = tree.root.state;
  tree.changeStack(tree.root, { moveLog: [...moveLog, { revision, moves, otherStack: from.name }] });
  tree.journal.saveDocument(tree.document(RECEIPT, id, receiptCodec.encode({})));
  await tree.journal.flush();
}

/** Takes resources from other stacks. It can be run again after a crash at any point. */
export async function receiveTransfers(run: OperationRun, transfers: readonly Transfer[]): Promise<void> {
  for (const transfer of transfers) {
    if (!(await run.services.store.getDocument(RECEIPT, transfer.id))) await accept(run, transfer);
    await ask(run, transfer, { kind: 'settle' });
  }
}
