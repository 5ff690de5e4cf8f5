import {
  deadlineFrom,
  isBeingDeleted,
  nestedStackOf,
  type Operation,
  type OperationDocument,
  type Settings,
  type StackState,
} from '../../engine/index.ts';
import type { MapValue } from '../../template/value/value.ts';
import { Refusal } from '../errors.ts';
import { exported } from '../queries/definition.ts';
import { wait } from '../queries/events.ts';
import { stackView } from '../queries/stack-views.ts';
import type { Session } from '../session.ts';
import type { StackView } from '../views.ts';
import { send } from './stack-watcher.ts';

/** An operation less what is given to it as it starts. */
export type OperationRequest<O = Operation> = O extends Operation
  ? Omit<O, 'id' | 'deadline'> & { readonly id?: string }
  : never;

export const inProgress = ({ name, action }: StackState): Refusal =>
  new Refusal('in-progress', `Stack ${name} already has an action (${action}) in progress.`);

export const notSupported = (what: string): Refusal => new Refusal('not-supported', `${what} is not supported.`);

/** Scaling is no obstacle: whatever supersedes it, it is taken up again afterwards. */
export const isBusy = ({ operation }: StackState): boolean => operation !== undefined && operation.verb !== 'scale';

export function refuseNested({ parentId }: StackState, what: string): void {
  if (parentId !== undefined) throw notSupported(`${what} a nested stack directly`);
}

/** Sends a command with the caller's credential, and returns the stack as the command has left it. */
async function command(
  session: Session,
  state: StackState,
  settings: Settings,
  deliver: (rootId: string, settings: Settings) => Promise<void>,
): Promise<StackView> {
  const root = await session.rootOf(state);
  // An administrator acts on another project's stack with that stack's own credential.
  const credential = (await session.owns(root)) ? await session.caller.credential(root.credential) : root.credential;
  await deliver(root.id, { ...settings, credential });
  if (JSON.stringify(credential) !== JSON.stringify(root.credential)) {
    // That is usually the old one, but a stack that was deleted meanwhile did not take the new one.
    const kept = JSON.stringify((await session.reload(root)).credential);
    for (const each of [root.credential, credential])
      if (JSON.stringify(each) !== kept) await session.discard(each, root.id);
  }
  return stackView(await session.reload(state));
}

/** Begins an operation on a stack that exists, in place of any that is running. */
export function operate(
  session: Session,
  state: StackState,
  order: OperationRequest,
  { settings = {}, documents = [] }: { settings?: Settings; documents?: readonly OperationDocument[] } = {},
): Promise<StackView> {
  const { clock, random } = session.services;
  const deadline = deadlineFrom(clock.now(), settings.timeoutMinutes ?? state.timeoutMinutes);
  const stackId = state.parentId === undefined ? undefined : state.id;
  const operation = { ...order, id: order.id ?? random.uuid(), deadline, stackId };
  return command(session, state, settings, (rootId, all) =>
    send(session, rootId, { kind: 'operate', operation, settings: all, documents }),
  );
}

export async function continueOperation(
  session: Session,
  state: StackState,
  settings: Settings = {},
): Promise<StackView> {
  const root = await session.rootOf(state);
  if (!root.operation) throw new Refusal('not-supported', `The stack ${root.name} has no unfinished operation.`);
  // A live worker is only followed.
  if (root.parked === undefined && (await session.store.isLeased(root.id))) return stackView(state);
  return command(session, state, settings, (rootId, all) => send(session, rootId, { kind: 'continue', settings: all }));
}

export async function cancel(session: Session, stack: string, { rollback }: { rollback: boolean }): Promise<StackView> {
  const state = await session.live(stack);
  refuseNested(state, 'Cancelling');
  const { operation, action, status } = state;
  if (!operation || !isBusy(state)) throw notSupported(`Cancelling update when stack is ${action}_${status}`);
  return command(session, state, {}, (rootId, settings) =>
    send(session, rootId, { kind: 'cancel', operationId: operation.id, rollback, settings }),
  );
}

export async function perform(
  session: Session,
  stack: string,
  verb: 'suspend' | 'resume' | 'check',
): Promise<StackView> {
  const state = await session.live(stack);
  const root = await session.rootOf(state);
  if (root.operation?.verb === verb && (nestedStackOf(root.operation) ?? root.id) === state.id)
    return continueOperation(session, state);
  if (isBusy(root)) throw inProgress(root);
  if (isBeingDeleted(state)) throw notSupported(`To ${verb} a stack when it is deleting`);
  return operate(session, state, { verb });
}

export async function abandon(session: Session, stack: string): Promise<MapValue> {
  const state = await session.live(stack);
  refuseNested(state, 'Abandoning');
  if (isBusy(state) && state.operation?.verb !== 'abandon') throw inProgress(state);
  const data = exported(await session.open(state), true);
  await operate(session, state, { verb: 'abandon' });
  await wait(session, state.id);
  return data;
}
