import { Journal } from '../../engine/journal.ts';
import { beginOperation, type Enclosure } from '../../engine/operation.ts';
import { deadlineFrom, type StackState } from '../../engine/stack-state.ts';
import { Tree } from '../../engine/tree.ts';
import { type Changes, NameTakenError, type StackRecord } from '../../store/store.ts';
import { Refusal } from '../errors.ts';
import type { StackView } from '../views.ts';
import type { Order } from './operate.ts';
import type { Session } from './session.ts';
import { stackView } from './stack-views.ts';

export const stackExists = (name: string): Refusal =>
  new Refusal('stack-exists', `The Stack (${name}) already exists.`);

export function checkStackName(name: string): void {
  if (/^[a-zA-Z][\w.-]{0,254}$/.test(name)) return;
  const rule = 'only alphanumeric or "_-." characters, must start with alpha and must be 255 characters or less';
  throw new Refusal('invalid', `Invalid stack name ${name} must contain ${rule}.`);
}

/** A root stack that is not stored yet. */
export async function newRoot(
  session: Session,
  name: string,
  id: string = session.shop.random.uuid(),
): Promise<StackState> {
  checkStackName(name);
  const { userName } = await session.caller.cloud.identity();
  return {
    ...(await session.scope()),
    ...{ id, rootId: id, name, userName, createdAt: session.shop.clock.now(), path: [], tags: [] },
    ...{ action: 'INIT', status: 'COMPLETE', reason: '' },
  };
}

/** Stores a new root together with its first operation, so that there is never one without the other. */
export async function create(
  session: Session,
  draft: StackState,
  order: Order & { readonly id: string },
  documents: readonly Enclosure[],
): Promise<StackView> {
  const { shop, store, crew, caller } = session;
  const { clock } = shop;
  const root = { ...draft, createdAt: clock.now(), credential: await caller.credential(undefined) };
  const commit = async ({ stacks = [], ...changes }: Changes): Promise<void> => {
    await store.createRoot(stacks[0] as StackRecord, changes);
    shop.committed(root, changes);
  };
  const tree = new Tree(root, new Journal({ rootId: root.id, clock, commit, failed: () => undefined }));
  await shop.noteSinks(root, order.definitionId);
  const run = await session.runOver(tree);
  beginOperation(run, { ...order, deadline: deadlineFrom(clock.now(), root.timeoutMinutes) }, documents);
  try {
    await tree.journal.flush();
  } catch (error) {
    // A write that failed may still have been committed, and the stack then needs its credential.
    if (!(await store.getStack(root.id))) await session.discard(root.credential, root.id);
    throw error instanceof NameTakenError ? stackExists(root.name) : error;
  }
  // Whatever goes wrong from here on, the operation is stored and is carried on.
  crew.call(root.id).catch(() => undefined);
  return stackView(root);
}
