import type { SnapshotView } from '../../../app/views.ts';
import { ApiError } from '../../http/api-error.ts';
import { text } from '../../http/fields.ts';
import { type Route, route } from '../../http/route.ts';
import { ANY, listOf, orNull, shape, TEXT, TIME } from '../../http/shapes.ts';
import { ACCEPTED, ACCEPTED_REPLY } from './stack-changes.ts';
import { liveStack, STACK_PATH } from './stack-path.ts';

const SNAPSHOT = shape({
  id: TEXT,
  name: orNull(TEXT),
  action: TEXT,
  status: TEXT,
  status_reason: orNull(TEXT),
  creation_time: TIME,
  data: ANY,
});

/** A snapshot is deleted within the request, so the only action that can be seen is its creation. */
const formatSnapshot = (snapshot: SnapshotView): object => ({ ...snapshot, action: 'CREATE' });

const SNAPSHOT_PATH = `${STACK_PATH}/snapshots/:snapshot_id`;

export const snapshotRoutes: readonly Route[] = [
  route({
    method: 'POST',
    path: `${STACK_PATH}/snapshots`,
    rule: 'stacks:snapshot',
    summary: 'Take a snapshot of a stack',
    body: { name: text("The snapshot's name.", 255) },
    reply: SNAPSHOT,
    async handle(call) {
      const { id } = await liveStack(call);
      return formatSnapshot(await call.stacks.snapshot(id, call.body.name));
    },
  }),
  route({
    method: 'GET',
    path: `${STACK_PATH}/snapshots`,
    rule: 'stacks:list_snapshots',
    summary: "List a stack's snapshots",
    reply: shape({ snapshots: listOf(SNAPSHOT) }),
    handle: async (call) => ({
      snapshots: (await call.stacks.snapshots((await liveStack(call)).id)).map(formatSnapshot),
    }),
  }),
  route({
    method: 'GET',
    path: SNAPSHOT_PATH,
    rule: 'stacks:show_snapshot',
    summary: 'Show a snapshot',
    reply: shape({ snapshot: SNAPSHOT }),
    async handle(call) {
      const { snapshot_id, stack_name } = call.params;
      const snapshots = await call.stacks.snapshots((await liveStack(call)).id);
      const snapshot = snapshots.find(({ id }) => id === snapshot_id);
      if (snapshot) return { snapshot: formatSnapshot(snapshot) };
      const message = `The Snapshot (${snapshot_id}) for Stack (${stack_name}) could not be found.`;
      throw new ApiError(404, 'NotFound', message);
    },
  }),
  route({
    method: 'DELETE',
    path: SNAPSHOT_PATH,
    rule: 'stacks:delete_snapshot',
    summary: 'Delete a snapshot',
    status: 204,
    handle: async (call) => call.stacks.deleteSnapshot((await liveStack(call)).id, call.params.snapshot_id),
  }),
  route({
    method: 'POST',
    path: `${SNAPSHOT_PATH}/restore`,
    rule: 'stacks:restore_snapshot',
    summary: 'Restore a stack from a snapshot',
    status: 202,
    reply: ACCEPTED_REPLY,
    async handle(call) {
      const proposal = await call.stacks.proposeRestore((await liveStack(call)).id, call.params.snapshot_id);
      await proposal.apply({ unbounded: true });
      return ACCEPTED;
    },
  }),
];
