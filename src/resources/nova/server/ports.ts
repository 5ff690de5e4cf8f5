import { ignoreNotFound, isNotFound } from '../../../openstack/errors.ts';
import { neutronApi } from '../../../openstack/neutron.ts';
import { NOVA, novaApi } from '../../../openstack/nova.ts';
import { type Context, type ObjectContext, ResourceFailure } from '../../../provider/context.ts';
import type { Json, JsonObject } from '../../../runtime/json.ts';
import { isRace, retryRaces } from '../../neutron/errors.ts';
import { subnetKey } from '../../neutron/keys.ts';
import { port as portType } from '../../neutron/ports/port.ts';
import type { Entry } from './interface-matching.ts';
import type { ServerProperties } from './schema.ts';
import type { ServerDraft } from './validation.ts';

const PART_PREFIX = 'port:';

/** The ports that were made as this server's parts: key to id. */
export const ownPorts = (ctx: Context): [key: string, id: string][] =>
  [...ctx.parts.ids()].filter(([key]) => key.startsWith(PART_PREFIX));

/** The start of a port's part key: the settings that cannot be changed later. A number completes the key. */
export const portKeyStem = ({ network, subnet, fixed_ip, port_extra_properties }: Entry): string =>
  `${PART_PREFIX}${[network, subnet, fixed_ip, port_extra_properties?.mac_address].join('/')}#`;

/** Returns the first part key for this entry that is not in `taken`, and adds it there. */
export function takePortKey(entry: Entry, taken: Set<string>): string {
  let number = 0;
  while (taken.has(portKeyStem(entry) + number)) number++;
  const key = portKeyStem(entry) + number;
  taken.add(key);
  return key;
}

export const securityGroupIds = (ctx: Context, { security_groups }: ServerProperties): Promise<string[]> =>
  Promise.all(security_groups.map((group) => ctx.lookup('neutron.security_group', String(group))));

async function networkOf(ctx: Context, { network, subnet }: Entry): Promise<string> {
  if (network) return network;
  const reply = await ctx.cloud.service('neutron').get<{ subnet: { network_id: string } }>(`/subnets/${subnet}`);
  return reply.subnet.network_id;
}

const needsOwnPort = ({ port, subnet, floating_ip, port_extra_properties }: Entry): boolean =>
  !port && Boolean(subnet || floating_ip || port_extra_properties);

const portName = (ctx: Context, index: number): string => `${ctx.name}-port-${index}`;

async function portProperties(
  ctx: Context,
  properties: ServerProperties,
  entry: Entry,
  index: number,
): Promise<JsonObject> {
  const { subnet, fixed_ip, port_extra_properties: extras } = entry;
  const groups = await securityGroupIds(ctx, properties);
  const hasAddress = (subnet || fixed_ip) && !extras?.no_fixed_ips;
  return {
    ...extras,
    name: portName(ctx, index),
    network: await networkOf(ctx, entry),
    fixed_ips: hasAddress ? [{ subnet: subnet || undefined, ip_address: fixed_ip || undefined }] : undefined,
    security_groups: groups.length > 0 ? groups : undefined,
  };
}

export async function ensurePort(
  ctx: Context,
  properties: ServerProperties,
  { key, entry, index }: { key: string; entry: Entry; index: number },
): Promise<string> {
  return ctx.parts.ensure(key, portType, await portProperties(ctx, properties, entry, index));
}

/** Adopts the ports that Heat created for this server, found by their names. Nova would not delete them with it. */
export async function adoptPorts(ctx: ObjectContext, properties: ServerProperties): Promise<void> {
  type Port = { id: string; name: string; network_id: string; device_id: string };
  const unnamed = [...(properties.networks ?? []).entries()].filter(([, { port }]) => !port);
  if (unnamed.length === 0) return;
  const plugged = await ctx.cloud.service('neutron').list<Port>('/ports', 'ports', { query: { device_id: ctx.id } });
  const given = new Set(properties.networks?.map(({ port }) => port));
  const made = plugged.filter(
    ({ id, name, device_id }) => device_id === ctx.id && name.startsWith(`${ctx.name}-port-`) && !given.has(id),
  );
  const keys = new Set<string>();
  for (const [index, entry] of unnamed.filter(([, { network, subnet }]) => network || subnet)) {
    const wanted = await portProperties(ctx, properties, entry, index);
    const onNetwork = made.filter(({ network_id }) => network_id === wanted.network);
    // The port's name has the entry's index at creation, which an update may have changed since.
    const port = onNetwork.find(({ name }) => name === wanted.name) ?? (needsOwnPort(entry) ? onNetwork[0] : undefined);
    if (!port) continue;
    made.splice(made.indexOf(port), 1);
    await ctx.parts.record(takePortKey(entry, keys), portType, port.id, wanted);
  }
}

/** Drops the record of a port that was deleted outside the stack, so that `ensurePort` creates it again. */
export async function forgetIfDeleted(ctx: Context, key: string): Promise<void> {
  const id = ctx.parts.ids().get(key);
  if (id && !(await neutronApi(ctx.cloud).find('port', id))) await ctx.parts.remove(key);
}

/** Counts the ports that Brazier or Nova creates for the server. */
export function portUsage({ networks = [] }: ServerDraft): Record<string, number> {
  const made = networks.filter((entry) => entry && !('port' in entry) && entry.allocate_network !== 'none');
  return { 'neutron.port': networks.length > 0 ? made.length : 1 };
}

/** The networks that Nova chooses from when the request names none. */
async function usableNetworks(ctx: Context): Promise<string[]> {
  type Network = { id: string; project_id: string; shared: boolean; admin_state_up: boolean };
  const networks = await ctx.cloud.service('neutron').list<Network>('/networks', 'networks');
  const isOwn = (network: Network): boolean => network.project_id === ctx.stack.projectId && network.admin_state_up;
  return networks.filter((network) => network.shared || isOwn(network)).map(({ id }) => id);
}

export const allocationOf = (entries: readonly Entry[] = []): string | undefined => entries[0]?.allocate_network;

/** Whether the choice of a network is left to the cloud. */
export const leavesChoice = (entries: readonly Entry[] = []): boolean =>
  entries.length === 0 || allocationOf(entries) === 'auto';

/** Makes the choice that Nova makes at boot, for a server that is already running. */
export async function chooseNetwork(ctx: Context, entries: readonly Entry[] | undefined): Promise<Entry[]> {
  const usable = await usableNetworks(ctx);
  if (usable.length > 1) {
    throw new ResourceFailure(`the project can use several networks (${usable.join(', ')}): name one in networks`);
  }
  if (usable.length === 1 || !allocationOf(entries)) return usable.map((network) => ({ network }));
  const path = `/auto-allocated-topology/${ctx.stack.projectId}`;
  const reply = await ctx.cloud.service('neutron').get<{ auto_allocated_topology: { id: string } }>(path);
  return [{ network: reply.auto_allocated_topology.id }];
}

/** The `networks` of a create request. Ports that Nova could not make as they are asked for are made first. */
export async function networkRequest(ctx: Context, properties: ServerProperties): Promise<Json | undefined> {
  const entries = properties.networks ?? [];
  if (allocationOf(entries)) return allocationOf(entries);
  if (entries.length === 0) {
    if (!(await novaApi(ctx.cloud).supports(NOVA.allocateNetwork))) return undefined;
    // `auto` alone would make a network and a router that nobody asked for, and that no stack would delete.
    return (await usableNetworks(ctx)).length > 0 ? 'auto' : 'none';
  }
  const keys = new Set<string>();
  const request: JsonObject[] = [];
  for (const [index, entry] of entries.entries()) {
    const { network, fixed_ip } = entry;
    // Nova might take the address from a subnet that is about to be deleted.
    const isSubnetLeaving = !entry.port && !fixed_ip && ctx.isWithdrawn(subnetKey(network));
    const port =
      needsOwnPort(entry) || isSubnetLeaving
        ? await ensurePort(ctx, properties, { key: takePortKey(entry, keys), entry, index })
        : entry.port;
    if (port) await pointFloatingIp(ctx, entry, port);
    request.push({
      ...(port ? { port } : { uuid: network, fixed_ip: fixed_ip || undefined }),
      tag: entry.tag || undefined,
    });
  }
  return request;
}

const floatingIpPath = (id: string): string => `/floatingips/${encodeURIComponent(id)}`;

export async function floatingIpPort(ctx: Context, id: string): Promise<string | null | undefined> {
  const request = ctx.cloud.service('neutron').get<{ floatingip: { port_id: string | null } }>(floatingIpPath(id));
  return (await ignoreNotFound(request))?.floatingip.port_id;
}

export async function pointFloatingIp(ctx: Context, { floating_ip, fixed_ip }: Entry, portId: string): Promise<void> {
  if (!floating_ip) return;
  const floatingip = { port_id: portId, fixed_ip_address: fixed_ip || undefined };
  await ctx.retry(
    `a router between port ${portId} and floating IP ${floating_ip}`,
    (error) => isRace(error) || (isNotFound(error) && error.type === 'ExternalGatewayForFloatingIPNotFound'),
    () => ctx.cloud.service('neutron').put(floatingIpPath(floating_ip), { floatingip }),
  );
}

/** Disassociates the floating IP, unless it has since been associated with some other port. */
export async function dropFloatingIp(ctx: Context, id: string, ourPorts: readonly string[]): Promise<void> {
  const portId = await floatingIpPort(ctx, id);
  if (!portId || !ourPorts.includes(portId)) return;
  await ignoreNotFound(
    retryRaces(ctx, () => ctx.cloud.service('neutron').put(floatingIpPath(id), { floatingip: { port_id: null } })),
  );
}
