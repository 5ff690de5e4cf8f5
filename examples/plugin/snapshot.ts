// A resource type that Heat lacks: a snapshot of a Cinder volume.
//   brazier up demo -t stack.yaml --plugin ./snapshot.ts --os-cloud sandbox
import {
  type Context,
  defineResource,
  ignoreNotFound,
  must,
  type ObjectContext,
  pending,
  prop,
  ResourceFailure,
} from 'brazier';

type Snapshot = { id: string; name: string; status: string; size: number; metadata: Record<string, string> };

const MARKER_KEY = 'made-by';

const cinder = (ctx: Context) => ctx.cloud.service('cinder');

async function read(ctx: ObjectContext): Promise<Snapshot | undefined> {
  const reply = await ignoreNotFound(cinder(ctx).get<{ snapshot: Snapshot }>(`/snapshots/${ctx.id}`));
  if (!reply) return undefined;
  const { [MARKER_KEY]: _marker, ...metadata } = reply.snapshot.metadata;
  return { ...reply.snapshot, metadata };
}

const snapshot = defineResource({
  type: 'Example::Cinder::Snapshot',
  doc: 'A copy of a volume as it is at one moment.',
  service: 'cinder',
  properties: {
    volume: prop.string({ required: true, refersTo: 'cinder.volume', doc: 'Name or id of the volume.' }),
    name: prop.string({ updatable: true, constraints: [must.length(1, 255)], doc: 'By default a generated one.' }),
  },
  read,
  attributes: {
    size: { type: 'integer', doc: 'Its size in GB.', get: async (from) => (await from.read()).size },
  },
  observe: (live) => ({ name: live.name }),
  dataLoss: () => 'the copy of the volume is deleted',

  // The marker travels in the request itself, so that `recover` finds the snapshot even if the reply is lost.
  async create(ctx, { volume, name = ctx.physicalName }) {
    const body = { snapshot: { volume_id: volume, name, force: true, metadata: { [MARKER_KEY]: ctx.marker } } };
    return (await cinder(ctx).post<{ snapshot: Snapshot }>('/snapshots', body)).snapshot.id;
  },

  async recover(ctx, { volume }) {
    const all = await cinder(ctx).list<Snapshot>('/snapshots/detail', 'snapshots', { query: { volume_id: volume } });
    return all.filter(({ metadata }) => metadata[MARKER_KEY] === ctx.marker).map(({ id }) => id);
  },

  ready: (ctx) =>
    ctx.until(`snapshot ${ctx.id} to be available`, async () => {
      const live = await read(ctx);
      if (!live || live.status === 'error') throw new ResourceFailure(`Cinder could not make snapshot ${ctx.id}`);
      return live.status === 'available' ? live : pending(`it is ${live.status}`);
    }),

  async update(ctx, { after: { name = ctx.physicalName } }) {
    await cinder(ctx).put(`/snapshots/${ctx.id}`, { snapshot: { name } });
  },

  // It looks before it acts, so it can be run again after a crash.
  async delete(ctx) {
    await ctx.until(`snapshot ${ctx.id} to be deleted`, async () => {
      const live = await read(ctx);
      if (!live) return true;
      if (live.status === 'error_deleting') throw new ResourceFailure(`Cinder could not delete snapshot ${ctx.id}`);
      if (['available', 'error'].includes(live.status))
        await ignoreNotFound(cinder(ctx).delete(`/snapshots/${ctx.id}`));
      return pending(`it is ${live.status}`);
    });
  },
});

export const types = [snapshot];
