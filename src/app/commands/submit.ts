import { isDeepStrictEqual } from 'node:util';
import {
  type Command,
  type ContinueCommand,
  changeOfRoot,
  deadlineFrom,
  decodeMessage,
  inProgress,
  isBusy,
  isConverging,
  type OperateCommand,
  type Operation,
  obstacleTo,
  operationHasEnded,
  RecordError,
  type Settings,
  type StackState,
  stalePlan,
  statusText,
} from '../../engine/index.ts';
import { notSupported, Refusal, refuseFor } from '../errors.ts';
import { wait } from '../queries/events.ts';
import { stackView } from '../queries/stack-views.ts';
import type { Session } from '../session.ts';
import type { OperationOptions, StartedView } from '../stacks.ts';
import { send } from './stack-watcher.ts';

// How commands reach the worker of a stack that exists.

/** An operation without the fields that are filled in when it is submitted. */
export type OperationRequest<O = Operation> = O extends Operation ? Omit<O, 'id' | 'deadline'> : never;

export const startedView = (state: StackState, operation_id: string): StartedView => ({
  ...stackView(state),
  operation_id,
});

/** The operation that a request asks for on this stack. Its deadline is set again when it is submitted. */
export async function newOperation(
  session: Session,
  state: StackState,
  request: OperationRequest,
  { message }: OperationOptions,
): Promise<Operation> {
  const { userName: user } = await session.caller.cloud.identity();
  const stackId = state.parentId === undefined ? undefined : state.id;
  const operation = { ...request, id: session.services.random.uuid(), deadline: 0, user, message };
  return stackId ? Object.assign(operation, { stackId }) : operation;
}

/**
 * The operation that the stack has last been asked for and has not finished. It may still be in the inbox, if the
 * process that sent it was killed before a worker took it.
 */
export async function unfinishedOperation({ store }: Session, root: StackState): Promise<Operation | undefined> {
  for (const stored of (await store.inbox(root.id)).toReversed()) {
    if (stored.body.kind !== 'operate') continue;
    try {
      return (decodeMessage(stored) as OperateCommand).operation;
    } catch (error) {
      if (!(error instanceof RecordError)) throw error;
    }
  }
  // An operation that has failed only finishes its steps, so asking for the same again begins a new one.
  return isConverging(root.operation) && root.status === 'FAILED' ? undefined : root.operation;
}

/** Waits or refuses if the stack is busy, as the caller has chosen, and returns the stack as it then is. */
export async function whenFree(
  session: Session,
  state: StackState,
  { ifBusy = 'supersede' }: OperationOptions,
): Promise<StackState> {
  if (ifBusy === 'supersede') return state;
  let root = await session.rootOf(state);
  if (ifBusy === 'fail') {
    if (isBusy(root)) refuseFor(inProgress(root));
    return state;
  }
  while (isBusy(root)) {
    if (root.parked !== undefined)
      throw new Refusal('in-progress', `The operation on ${root.name} is parked, and will not end by itself.`);
    await wait(session, root.id);
    root = await session.reload(root);
  }
  return session.reload(state);
}

/** Sends a command with the caller's credential. Throws the worker's refusal. */
async function deliver(session: Session, root: StackState, command: Command): Promise<void> {
  // An administrator acts on another project's stack with that stack's own credential.
  const credential = (await session.owns(root))
    ? await session.caller.credential(root.credential, root.id)
    : root.credential;
  const discardUnused = async (): Promise<void> => {
    if (isDeepStrictEqual(credential, root.credential)) return;
    // The unused one is the old credential if the command was accepted, and the new one if it was refused.
    const { credential: kept } = await session.reload(root);
    for (const each of [root.credential, credential]) {
      if (JSON.stringify(each) !== JSON.stringify(kept)) await session.discard(each, root.id);
    }
  };
  try {
    await send(session, root.id, { ...command, settings: { ...command.settings, credential } });
  } catch (error) {
    if (error instanceof Refusal) await discardUnused();
    throw error;
  }
  await discardUnused();
}

/** Begins an operation in place of any that is running, if the worker accepts it. */
export async function submit(
  session: Session,
  stack: Pick<StackState, 'id' | 'name'>,
  command: OperateCommand,
): Promise<StartedView> {
  const { approval, operation, settings } = command;
  const state = await session.reload(stack);
  const root = await session.rootOf(state);
  // The worker checks all this again. Refusing here avoids starting a worker, which would continue the stack's work.
  const change = approval && changeOfRoot(approval, root);
  if (change) refuseFor(await stalePlan(session.store, approval, root, change));
  refuseFor(obstacleTo(operation.verb, root, state));
  const deadline = deadlineFrom(
    session.services.clock.now(),
    operation.timeoutMinutes ?? settings.timeoutMinutes ?? state.timeoutMinutes,
  );
  await deliver(session, root, { ...command, operation: { ...operation, deadline } });
  return startedView(await session.reload(state), operation.id);
}

/** Continues the root's unfinished operation. With `operationId`, it is refused if that is no longer the one. */
export async function continueOperation(
  session: Session,
  stack: Pick<StackState, 'id' | 'name'>,
  { operationId, settings = {} }: Partial<ContinueCommand> = {},
): Promise<StartedView> {
  const state = await session.reload(stack);
  const root = await session.rootOf(state);
  const { operation } = root;
  const id = operationId ?? operation?.id;
  if (id === undefined) throw new Refusal('not-supported', `The stack ${root.name} has no unfinished operation.`);
  const hasSettings = Object.entries(settings).every(([key, value]) =>
    isDeepStrictEqual(root[key as keyof Settings], value),
  );
  try {
    if (operation?.id !== id && (await unfinishedOperation(session, root))?.id !== id)
      refuseFor(operationHasEnded(root));
    // A live worker is only followed, unless the request changes how it should work.
    const isFollowed =
      operation?.id === id && hasSettings && root.parked === undefined && (await session.store.isLeased(root.id));
    if (!isFollowed) await deliver(session, root, { kind: 'continue', operationId: id, settings });
  } catch (error) {
    // If the operation has just ended by itself, its result is still the answer to this request.
    const isLatest = (await session.reload(root)).requestedOperationId === id;
    if (!(error instanceof Refusal && error.kind === 'stale' && isLatest && hasSettings)) throw error;
  }
  const isFollowUp = operation?.id === id && (operation.verb === 'scale' || 'rollbackOf' in operation);
  return startedView(await session.reload(state), (isFollowUp && root.requestedOperationId) || id);
}

export async function cancel(
  session: Session,
  stack: string,
  options: { rollback: boolean; operation?: string; finishSteps?: boolean },
): Promise<StartedView> {
  const state = await session.live(stack);
  if (state.parentId !== undefined) throw notSupported('Cancelling a nested stack directly');
  const { operation, requestedOperationId } = state;
  if (options.operation !== undefined && options.operation !== operation?.id) refuseFor(operationHasEnded(state));
  if (!operation || !isBusy(state)) throw notSupported(`Cancelling update when stack is ${statusText(state)}`);
  const { userName: user } = await session.caller.cloud.identity();
  await deliver(session, state, {
    kind: 'cancel',
    operationId: operation.id,
    rollback: options.rollback,
    finishSteps: options.finishSteps && !options.rollback,
    settings: {},
    user,
  });
  return startedView(await session.reload(state), requestedOperationId ?? operation.id);
}
