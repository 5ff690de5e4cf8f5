import { ignoreNotFound, isConflict } from '../../../openstack/errors.ts';
import { novaApi, type Server, type ServerInterface, serverPolls } from '../../../openstack/nova.ts';
import { type ObjectContext, pending, ResourceFailure } from '../../../provider/context.ts';
import { whenAccepted } from './conflicts.ts';
import { type Entry, matchEntries, matchInterfaces, satisfies } from './interface-matching.ts';
import {
  allocationOf,
  chooseNetwork,
  dropFloatingIp,
  ensurePort,
  floatingIpPort,
  forgetIfDeleted,
  leavesChoice,
  ownPorts,
  pointFloatingIp,
  portKeyStem,
  takePortKey,
} from './ports.ts';
import type { ServerProperties } from './schema.ts';
import { awaitServer } from './states.ts';

type Entries = readonly Entry[] | undefined;

/** Memo key: the interface whose detach has been requested. Neutron shows the port as free before Nova has finished. */
const UNPLUGGING = 'unplugging';
type Unplugging = { readonly port: string; readonly mac: string; readonly acceptedAt?: number };

/**
 * Memo key: the ports that Nova made for the server, while ports are being added. After an interruption, an added port
 * would otherwise pass for one of them, and that one for a stranger's.
 */
const MADE_BY_NOVA = 'ports-made-by-nova';

/** Nova itself tries to detach a port for about a minute. */
const RESEND_DETACH_AFTER = 90_000;

const namedEntries = (entries: Entries = []): readonly Entry[] => (allocationOf(entries) ? [] : entries);

const listsMac = (server: Server, mac: string): boolean =>
  Object.values(server.addresses).some((list) => list.some((address) => address['OS-EXT-IPS-MAC:mac_addr'] === mac));

/** Maps the live interfaces that these values of `networks` explain to their entries. Somebody else attached the rest. */
function claimed(
  ctx: ObjectContext,
  live: readonly ServerInterface[],
  settings: readonly Entries[],
): Map<ServerInterface, Entry> {
  const own = ownPorts(ctx).map(([, id]) => id);
  const madeByNova = ctx.memo.get<string[]>(MADE_BY_NOVA) ?? [];
  const rank = ({ port_id }: ServerInterface): number =>
    madeByNova.includes(port_id) ? 2 : Number(own.includes(port_id));
  const likeliestFirst = live.toSorted((a, b) => rank(b) - rank(a));
  const claims = new Map<ServerInterface, Entry>();
  for (const setting of settings) {
    // With no network named, whatever interface the server has is the one that Nova chose.
    const entries: readonly Entry[] = leavesChoice(setting) ? [{}] : namedEntries(setting);
    for (const [index, each] of matchEntries(entries, likeliestFirst).entries()) {
      if (each && !claims.has(each)) claims.set(each, entries[index] as Entry);
    }
  }
  for (const each of live) if (own.includes(each.port_id) && !claims.has(each)) claims.set(each, {});
  return claims;
}

/**
 * Gives the server the interfaces in `wanted`, keeping each existing one that matches. `former` are the values of
 * `networks` that the server may have now. Returns the server once Nova lists the addresses of all its interfaces.
 */
export async function syncInterfaces(
  ctx: ObjectContext,
  properties: ServerProperties,
  former: readonly Entries[],
  wanted: Entries,
): Promise<Server> {
  // A running detach is invisible and cannot be cancelled, so it must finish even if the port is now wanted again.
  const interrupted = ctx.memo.get<Unplugging>(UNPLUGGING);
  if (interrupted) await unplug(ctx, interrupted);
  const live = await novaApi(ctx.cloud).interfaces(ctx.id);
  const claims = claimed(ctx, live, former);
  const keyOf = new Map(ownPorts(ctx).map(([key, id]) => [id, key]));
  const wasChosen = leavesChoice(wanted) && former.every(leavesChoice) && claims.size > 0;
  const entries = wasChosen ? [{}] : leavesChoice(wanted) ? await chooseNetwork(ctx, wanted) : namedEntries(wanted);

  const canServe = (each: ServerInterface, entry: Entry): boolean => {
    const was = claims.get(each);
    if (!satisfies(each, entry)) return false;
    if (was && (was.tag || '') !== (entry.tag || '')) return false;
    if (entry.port) return true;
    // A port that the template supplied is not reused for another entry, and only a port that we created is reconfigured.
    const hasSettings = entry.port_extra_properties ?? was?.port_extra_properties;
    return (
      was !== undefined &&
      !was.port &&
      (!hasSettings || Boolean(keyOf.get(each.port_id)?.startsWith(portKeyStem(entry))))
    );
  };
  const kept = matchInterfaces(entries, live, canServe);
  const supplied = entries.flatMap(({ port }) => port || []);
  const taken = new Set([...kept.map((each) => each?.port_id), ...supplied].flatMap((id) => keyOf.get(id ?? '') ?? []));
  const keys = entries.map((entry, index) => {
    const each = kept[index];
    if (each) return keyOf.get(each.port_id);
    return entry.port ? undefined : takePortKey(entry, taken);
  });

  for (const { floating_ip } of former.flatMap((setting) => setting ?? [])) {
    const stays = entries.some((entry) => entry.floating_ip === floating_ip);
    if (floating_ip && !stays)
      await dropFloatingIp(
        ctx,
        floating_ip,
        [...claims.keys()].map((each) => each.port_id),
      );
  }
  for (const each of claims.keys())
    if (!kept.includes(each)) await unplug(ctx, { port: each.port_id, mac: each.mac_addr });
  for (const key of keyOf.values()) if (!taken.has(key)) await ctx.parts.remove(key);

  const madeByNova = [...claims].flatMap(([{ port_id }, { port }]) => (port || keyOf.has(port_id) ? [] : port_id));
  if (madeByNova.length > 0 && !kept.every(Boolean)) await ctx.memo.set(MADE_BY_NOVA, madeByNova);
  for (const [index, entry] of entries.entries()) {
    const key = keys[index];
    const isOwn = key?.startsWith(portKeyStem(entry)) && !entry.port;
    if (key && isOwn && !kept[index]) await forgetIfDeleted(ctx, key);
    const portId =
      key && isOwn
        ? await ensurePort(ctx, properties, { key, entry, index })
        : (kept[index]?.port_id ?? (entry.port as string));
    if (!kept[index]) await plug(ctx, portId, entry.tag);
    await pointFloatingIp(ctx, entry, portId);
  }
  if (ctx.memo.get(MADE_BY_NOVA)) await ctx.memo.set(MADE_BY_NOVA, undefined);
  return awaitAddresses(
    ctx,
    kept.every(Boolean) ? kept.flatMap((each) => each ?? []) : await novaApi(ctx.cloud).interfaces(ctx.id),
  );
}

function awaitAddresses(ctx: ObjectContext, interfaces: readonly ServerInterface[]): Promise<Server> {
  const addressed = interfaces.filter(({ fixed_ips }) => fixed_ips.length > 0);
  return awaitServer(ctx, 'to list its new addresses', (server) =>
    addressed.every((each) => listsMac(server, each.mac_addr)),
  );
}

async function plug(ctx: ObjectContext, portId: string, tag: string | undefined): Promise<void> {
  await whenAccepted(ctx, `attaching port ${portId} to`, async () => {
    try {
      await novaApi(ctx.cloud).attachPort(ctx.id, portId, tag);
    } catch (error) {
      if (!isConflict(error)) throw error;
      // Nova answers 409 both for a busy server, which is temporary, and for a port that is in use, which is not.
      const { port } = await ctx.cloud.service('neutron').get<{ port: { device_id: string } }>(`/ports/${portId}`);
      if (!port.device_id) throw error;
      if (port.device_id !== ctx.id) throw new ResourceFailure(`port ${portId} is in use by ${port.device_id}`);
    }
  });
}

async function unplug(ctx: ObjectContext, { port, mac, acceptedAt }: Unplugging): Promise<void> {
  const nova = novaApi(ctx.cloud);
  const detach = async (): Promise<void> => {
    const earlier = ctx.memo.get<Unplugging>(UNPLUGGING);
    await ctx.memo.set(UNPLUGGING, { port, mac });
    await ignoreNotFound(nova.detachPort(ctx.id, port)).catch(async (error: unknown) => {
      if (isConflict(error)) await ctx.memo.set(UNPLUGGING, earlier);
      throw error;
    });
  };
  let sentAt = acceptedAt ?? 0;
  const send = async (): Promise<void> => {
    await whenAccepted(ctx, `detaching port ${port} from`, detach);
    sentAt = ctx.clock.now();
    await ctx.memo.set(UNPLUGGING, { port, mac, acceptedAt: sentAt });
  };
  if (acceptedAt === undefined) await send();
  await ctx.until(`port ${port} to leave server ${ctx.id}`, async () => {
    if ((await nova.interfaces(ctx.id)).some((each) => each.port_id === port)) {
      if (ctx.clock.now() - sentAt >= RESEND_DETACH_AFTER) await send();
      return pending('it is still attached');
    }
    const server = await ctx.cloud.poll(serverPolls, ctx.id);
    return !server || !listsMac(server, mac) || pending('Nova still lists its address');
  });
  await ctx.memo.set(UNPLUGGING, undefined);
}

/** The entries of `networks` that still match an interface of the live server. */
export async function observeNetworks(ctx: ObjectContext, networks: Entries): Promise<Entries> {
  const entries = namedEntries(networks);
  if (entries.length === 0) return networks;
  const matched = matchEntries(entries, await novaApi(ctx.cloud).interfaces(ctx.id));
  const observed: Entry[] = [];
  for (const [index, entry] of entries.entries()) {
    const live = matched[index];
    const lostIp = live && entry.floating_ip && (await floatingIpPort(ctx, entry.floating_ip)) !== live.port_id;
    if (live) observed.push(lostIp ? { ...entry, floating_ip: undefined } : entry);
  }
  return observed;
}
