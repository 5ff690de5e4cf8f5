import { Refusal } from '../../app/errors.ts';
import type { Stacks } from '../../app/stacks.ts';
import type { SnapshotView } from '../../app/views.ts';
import type { Context, FormatOptions } from '../context.ts';
import { EXIT } from '../exit.ts';
import { type ApprovalOptions, carryOut, confirm, follow } from '../operation.ts';
import { table } from '../render/table.ts';
import { renderOutcome } from '../render/why.ts';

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
  options: FormatOptions,
): Promise<number> {
  const stacks = await context.stacks();
  const { id } = await stacks.snapshot(name, label);
  const { stack, succeeded } = await follow(context, {
    name,
    start: () => stacks.get(name),
    succeeded: (status) => status === 'SNAPSHOT_COMPLETE',
  });
  if (!succeeded) context.say(renderOutcome(stack));
  const made = (await stacks.snapshots(name)).filter((snapshot) => snapshot.id === id);
  await context.report(options, made[0] ?? null, () => renderSnapshots(made));
  return succeeded ? EXIT.done : EXIT.failed;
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
  return carryOut(
    context,
    options,
    name,
    await stacks.proposeRestore(name, await findSnapshot(stacks, name, snapshot)),
  );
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
