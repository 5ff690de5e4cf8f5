import { Refusal } from '../../app/errors.ts';
import type { OperationOptions, Stacks } from '../../app/stacks.ts';
import type { SnapshotView } from '../../app/views.ts';
import { type ApprovalOptions, announceWait, carryOut, confirm, operationOptions } from '../approval.ts';
import type { Context, FormatOptions } from '../context.ts';
import { EXIT } from '../exit.ts';
import { follow, reportOutcome } from '../operation.ts';
import { table } from '../render/table.ts';

function renderSnapshots(snapshots: readonly SnapshotView[]): string {
  return table(
    ['id', 'label', 'status', 'created', 'reason'],
    snapshots.map(({ id, name, status, creation_time, status_reason }) => [
      id,
      name ?? '',
      status,
      creation_time,
      status === 'FAILED' ? (status_reason ?? '') : '',
    ]),
  );
}

async function findSnapshot(stacks: Stacks, name: string, wanted: string): Promise<string> {
  const [found, ...others] = (await stacks.snapshots(name)).filter((one) => one.id === wanted || one.name === wanted);
  if (!found) throw new Refusal('not-found', `${name} has no snapshot "${wanted}".`);
  if (others.length === 0) return found.id;
  const ids = [found, ...others].map(({ id }) => id).join(', ');
  throw new Refusal('invalid', `Several snapshots are labelled "${wanted}". Give one of their ids: ${ids}.`);
}

export async function create(
  context: Context,
  name: string,
  label: string | undefined,
  options: FormatOptions & OperationOptions,
): Promise<number> {
  const stacks = await context.stacks();
  await announceWait(context, name, options);
  const { id, operation_id } = await stacks.snapshot(name, label, operationOptions(options));
  const outcome = await follow(context, { name, start: async () => ({ ...(await stacks.get(name)), operation_id }) });
  reportOutcome(context, outcome);
  const made = (await stacks.snapshots(name)).filter((snapshot) => snapshot.id === id);
  await context.report(options, made[0] ?? null, () => renderSnapshots(made));
  return outcome.succeeded ? EXIT.done : EXIT.failed;
}

export async function list(context: Context, name: string, options: FormatOptions): Promise<void> {
  const snapshots = await (await context.stacks()).snapshots(name);
  await context.report(options, snapshots, () => renderSnapshots(snapshots));
}

export async function restore(
  context: Context,
  name: string,
  snapshot: string,
  options: ApprovalOptions,
): Promise<number> {
  const stacks = await context.stacks();
  const id = await findSnapshot(stacks, name, snapshot);
  return carryOut(context, options, name, () => stacks.proposeRestore(name, id, operationOptions(options)));
}

export async function remove(
  context: Context,
  name: string,
  snapshot: string,
  { yes }: ApprovalOptions,
): Promise<number> {
  const stacks = await context.stacks();
  const id = await findSnapshot(stacks, name, snapshot);
  if (!yes && !(await confirm(context, `This destroys the snapshot ${snapshot} and its copies`))) return EXIT.failed;
  await stacks.deleteSnapshot(name, id);
  context.say(`Deleted the snapshot ${snapshot}.`);
  return EXIT.done;
}
