import {
  beginOperation,
  deadlineFrom,
  Journal,
  type OperationDocument,
  type StackState,
  Tree,
} from '../../engine/index.ts';
import { type Changes, NameTakenError, type StackRecord } from '../../store/contracts/store.ts';
import { Refusal } from '../errors.ts';
import { stackView } from '../queries/stack-views.ts';
import type { Session } from '../session.ts';
import type { StackView } from '../views.ts';
import type { OperationRequest } from './operate.ts';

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
  id: string = session.services.random.uuid(),
): Promise<StackState> {
  checkStackName(name);
  const { userName } = await session.caller.cloud.identity();
  return {
    ...(await session.scope()),
    id,
    rootId: id,
    name,
    userName,
    createdAt: session.services.clock.now(),
    path: [],
    tags: [],
    action: 'INIT',
    status: 'COMPLETE',
    reason: '',
  };
}

/** Stores a new root together with its first operation, so that there is never one without the other. */
export async function create(
  session: Session,
  draft: StackState,
  order: OperationRequest & { readonly id: string },
  documents: readonly OperationDocument[],
): Promise<StackView> {
  const { services, store, pool, caller } = session;
  const { clock } = services;
  const root = { ...draft, createdAt: clock.now(), credential: await caller.credential(undefined) };
  const commit = async ({ stacks = [], ...changes }: Changes): Promise<void> => {
    await store.createRoot(stacks[0] as StackRecord, changes);
    services.committed(root, changes);
  };
  const tree = new Tree(root, new Journal({ rootId: root.id, clock, commit, failed: () => undefined }));
  await services.loadEventSinks(root, 'definitionId' in order ? order.definitionId : undefined);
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
  pool.dispatch(root.id).catch(() => undefined);
  return stackView(root);
}
