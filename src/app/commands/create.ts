import { isDeepStrictEqual } from 'node:util';
import {
  beginOperation,
  type Claim,
  deadlineFrom,
  describeReservation,
  fromStackRecord,
  isConverging,
  Journal,
  type OperateCommand,
  ownershipConflict,
  type StackReader,
  type StackState,
  Tree,
} from '../../engine/index.ts';
import { ReservedError, StackLimitError } from '../../store/contracts/errors.ts';
import { type Changes, NameTakenError, type StackRecord } from '../../store/contracts/store.ts';
import { Refusal } from '../errors.ts';
import type { Session } from '../session.ts';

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
    sourceIds: [],
    action: 'INIT',
    status: 'COMPLETE',
    reason: '',
  };
}

async function refusalOfCreate({ store }: Session, root: StackState, error: unknown): Promise<unknown> {
  if (error instanceof NameTakenError) return stackExists(root.name);
  if (error instanceof StackLimitError) {
    return new Refusal(
      'limit',
      `Request limit exceeded: You have reached the maximum stacks per tenant, ${error.maxStacks}. Please delete some stacks.`,
    );
  }
  return error instanceof ReservedError ? new Refusal('invalid', await describeReservation(store, error, root)) : error;
}

/** Stores a new root together with its first operation, so that there is never one without the other. */
export async function create(
  session: Session,
  draft: StackState,
  { operation, settings, documents }: OperateCommand,
): Promise<StackState> {
  const { services, store, pool, caller } = session;
  const { clock } = services;
  const root: StackState = { ...draft, ...settings };
  const commit = async ({ stacks = [], ...changes }: Changes): Promise<void> => {
    await store.createRoot(stacks[0] as StackRecord, changes, { maxStacks: caller.maxStacks });
    services.committed(root, changes);
  };
  const tree = new Tree(root, new Journal({ rootId: root.id, clock, commit, failed: () => undefined }));
  await services.loadEventSinks(root, isConverging(operation) ? operation.definitionId : undefined);
  const run = await session.runOver(tree);
  await refuseOwned(run, operation.claims ?? []);
  root.credential = await caller.credential(undefined, root.id);
  beginOperation(run, { ...operation, deadline: deadlineFrom(clock.now(), root.timeoutMinutes) }, documents);
  try {
    await tree.journal.flush();
  } catch (error) {
    // A write that failed may still have been committed, and the stack then needs its credential.
    const stored = await store.getStack(root.id);
    const isInUse = stored && isDeepStrictEqual(fromStackRecord(stored).credential, root.credential);
    if (!isInUse) await session.discard(root.credential, root.id);
    throw await refusalOfCreate(session, root, error);
  }
  // The operation is stored, so some worker continues it even if dispatching fails.
  pool.dispatch(root.id).catch(() => undefined);
  return root;
}

export async function refuseOwned(run: StackReader, claims: readonly Claim[]): Promise<void> {
  const conflict = await ownershipConflict(run, claims);
  if (conflict) throw new Refusal('invalid', conflict);
}
