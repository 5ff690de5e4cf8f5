import type { Server } from '../../../openstack/nova.ts';
import type { ObjectContext } from '../../../provider/context.ts';
import type { Assessment, Change } from '../../../provider/resource-type.ts';
import { disksOf, isBootDisk } from './disks.ts';
import { syncInterfaces } from './interfaces.ts';
import { setMetadata, setName, setTags, withoutMarkers } from './labels.ts';
import { setPassword } from './password.ts';
import { leavesChoice } from './ports.ts';
import { rebuildIfDue } from './rebuild.ts';
import { resize } from './resize.ts';
import type { ServerProperties } from './schema.ts';
import { currentServer } from './states.ts';
import type { ServerDraft } from './validation.ts';

export function assessServer(change: {
  before: ServerProperties;
  after: ServerDraft;
  changed: ReadonlySet<keyof ServerProperties>;
}): Assessment {
  const { before, after, changed } = change;
  const policyFor = (name: 'flavor' | 'image' | 'user_data'): string | undefined =>
    changed.has(name) ? (after[`${name}_update_policy`] ?? before[`${name}_update_policy`]) : undefined;
  const replacing = (['flavor', 'image', 'user_data'] as const).find((name) => policyFor(name) === 'REPLACE');
  if (replacing) return { replace: `${replacing} changes and ${replacing}_update_policy is REPLACE` };
  const rebuilds = changed.has('image') || policyFor('user_data') === 'REBUILD';
  const downtime = [
    ...(changed.has('flavor') ? ['the server is restarted to be resized'] : []),
    ...(rebuilds ? ['the server is restarted to be rebuilt'] : []),
    ...(changed.has('networks') ? ['interfaces that no longer fit are unplugged'] : []),
  ];
  const bootsFromVolume = disksOf(before).some(isBootDisk);
  const resizesDisk = changed.has('flavor') && !bootsFromVolume;
  // A rebuild with the same image leaves a boot volume as it is.
  const erasesDisk = changed.has('image') || (rebuilds && !bootsFromVolume);
  const irreversible = [
    ...(erasesDisk ? ['an erased root disk cannot be brought back'] : []),
    ...(resizesDisk ? ['if the root disk grows, it cannot shrink again'] : []),
  ];
  return {
    dataLoss: erasesDisk ? 'a rebuild erases the root disk' : undefined,
    irreversible: irreversible.join('; ') || undefined,
    downtime: downtime.join('; ') || undefined,
  };
}

export async function updateServer(ctx: ObjectContext, change: Change<ServerProperties>): Promise<Server> {
  const { before, after, changed, attempted } = change;
  let server = await currentServer(ctx);
  // First, because a resize that an earlier attempt left unconfirmed makes Nova refuse most other changes.
  if (changed.has('flavor')) server = await ctx.withLock(`server:${ctx.id}`, () => resize(ctx, server, after.flavor));
  if (changed.has('name')) server = await setName(ctx, server, after);
  const rebuilt = await rebuildIfDue(ctx, server, change);
  server = rebuilt ?? server;
  if (changed.has('metadata')) server = await setMetadata(ctx, server, after);
  if (changed.has('tags')) server = await setTags(ctx, server, after.tags);
  if (changed.has('networks')) {
    // An attempt that named no network can only have attached a port that is recorded as a part.
    const former = [
      before.networks,
      ...attempted.map(({ networks }) => networks).filter((each) => !leavesChoice(each)),
    ];
    server = await syncInterfaces(ctx, after, former, after.networks);
  }
  if (changed.has('admin_pass')) server = (await setPassword(ctx, change, rebuilt !== undefined)) ?? server;
  return withoutMarkers(server);
}
