import { isDeepStrictEqual } from 'node:util';
import { hasStatus, ignoreNotFound } from '../../../openstack/errors.ts';
import { type FixedIp, isRefusal, neutronApi, type Port, type Subnet } from '../../../openstack/neutron.ts';
import type { Context, ObjectContext } from '../../../provider/context.ts';
import type { StepAside } from '../../../provider/ordering.ts';
import { contains, parseBlock } from '../../../runtime/ip.ts';
import { describePort, retryBriefly, retryRaces, withExplanation } from '../errors.ts';
import { type FixedIpRequest, sendFixedIps } from '../fields.ts';
import { addressKey, subnetKey } from '../keys.ts';

/** Memo key: the addresses that the port has given up, and has not been given anything for yet. */
const RELEASED = 'released-addresses';

export const hasReleasedAddresses = (ctx: Context): boolean => ctx.memo.get(RELEASED) !== undefined;

const isNamedBy = (keys: readonly string[], { ip_address }: FixedIp): boolean =>
  keys.some((key) => key.startsWith('address:') && key.endsWith(`:${ip_address}`));

async function releaseAddresses(ctx: ObjectContext, keys: readonly string[]): Promise<void> {
  const api = neutronApi(ctx.cloud);
  const port = await api.find('port', ctx.id);
  const isReleased = (each: FixedIp): boolean =>
    isNamedBy(keys, each) || keys.includes(subnetKey(port?.network_id, each.subnet_id));
  const leaving = port?.fixed_ips.filter(isReleased) ?? [];
  if (!port || leaving.length === 0) return;
  await ctx.memo.set(RELEASED, [...(ctx.memo.get<FixedIp[]>(RELEASED) ?? []), ...leaving]);
  const fixed_ips = port.fixed_ips.filter((each) => !leaving.includes(each));
  await ignoreNotFound(retryRaces(ctx, () => api.update('port', ctx.id, { fixed_ips })));
}

/** The network's subnets that are not about to be deleted. The stack's own come first: another may be half created. */
export async function stayingSubnets(ctx: Context, network_id: string): Promise<Subnet[]> {
  const subnets = await neutronApi(ctx.cloud).list('subnet', { network_id });
  const rank = ({ id }: Subnet): number => (ctx.peer(id) ? 0 : 1);
  return subnets.filter(({ id }) => !ctx.peer(id)?.outgoing).sort((a, b) => rank(a) - rank(b));
}

function isInPools({ allocation_pools }: Subnet, address: string): boolean {
  const block = parseBlock(address);
  return allocation_pools.some(({ start, end }) => {
    const [first, last] = [parseBlock(start), parseBlock(end)];
    return block && first && last && contains({ ...first, last: last.last }, block);
  });
}

/** For a port that names no addresses: those that it has, and one for each IP version that it has lost. */
function replacementRequests(port: Port, subnets: readonly Subnet[], lost: readonly FixedIp[]): FixedIpRequest[] {
  const versionOf = ({ ip_address }: FixedIp): number => (ip_address.includes(':') ? 6 : 4);
  const missing = [4, 6].filter((version) => !port.fixed_ips.some((each) => versionOf(each) === version));
  const chosen = missing.flatMap((version) => {
    const candidates = subnets.filter(({ ip_version }) => ip_version === version);
    const former = candidates.find((subnet) => lost.some(({ ip_address }) => isInPools(subnet, ip_address)));
    return former ?? candidates[0] ?? [];
  });
  return [
    ...port.fixed_ips.map(({ subnet_id, ip_address }) => ({ subnet: subnet_id, ip_address })),
    ...chosen.map(({ id }) => ({ subnet: id })),
  ];
}

/** `requests` are the addresses that the port should have, or `undefined` if Neutron chooses. */
async function restoreAddresses(
  ctx: ObjectContext,
  requests: readonly FixedIpRequest[] | undefined,
  keys: readonly string[],
): Promise<void> {
  const api = neutronApi(ctx.cloud);
  const port = await api.get('port', ctx.id);
  const released = ctx.memo.get<FixedIp[]>(RELEASED);
  if (!released && (requests || port.fixed_ips.length > 0)) return;
  const subnets = await stayingSubnets(ctx, port.network_id);
  // An address that another resource asked for is not taken back.
  const former = (released ?? []).filter((each) => !isNamedBy(keys, each));
  const wanted = requests ?? replacementRequests(port, subnets, former);
  const preferred = wanted.map((request) => {
    const subnet = subnets.find(({ id }) => id === request.subnet);
    const index =
      request.ip_address || !subnet ? -1 : former.findIndex(({ ip_address }) => isInPools(subnet, ip_address));
    return index < 0 ? request : { ...request, ip_address: former.splice(index, 1)[0]?.ip_address };
  });
  const send = (each: readonly FixedIpRequest[]): Promise<unknown> =>
    retryRaces(ctx, () => api.update('port', ctx.id, { fixed_ips: sendFixedIps(each) }));
  // The port gets its old address back if that is still free, and if the project may choose addresses.
  await send(preferred).catch((error: unknown) =>
    hasStatus(error, 403, 409) && !isDeepStrictEqual(preferred, wanted) ? send(wanted) : Promise.reject(error),
  );
  await ctx.memo.set(RELEASED, undefined);
}

/** How a port gives up addresses and gets them back. It keeps its id, its MAC address and its server. */
export const addressStepAside = <P>(
  requestsOf: (properties: P) => readonly FixedIpRequest[] | undefined,
): StepAside<P> => ({
  downtime: 'the port is without its address for a while, and may get another',
  changesAttributes: true,
  toleratesAbsence: true,
  release: (ctx, _properties, keys) => releaseAddresses(ctx, keys),
  // Only an administrator may change a port's MAC address, and only while no server has the port.
  survives: (_properties, keys) => !keys.some((key) => key.startsWith('mac:')),
  restore: (ctx, properties, keys) => restoreAddresses(ctx, requestsOf(properties), keys),
});

/**
 * Sends a request for these addresses. If one is taken, the error names its port. The request is retried briefly if
 * that port belongs to this stack or is already gone.
 */
export function sendAddressRequest<T>(
  ctx: Context,
  network_id: string,
  keys: readonly string[],
  send: () => Promise<T>,
): Promise<T> {
  let mayBeMoving = false;
  return retryBriefly(
    ctx,
    'another port of the stack to give up an address',
    () => mayBeMoving,
    async () => {
      mayBeMoving = false;
      try {
        return await send();
      } catch (error) {
        if (!isRefusal(error, 'IpAddressAlreadyAllocated', 'IpAddressInUse')) throw error;
        const holder = (await neutronApi(ctx.cloud).list('port', { network_id })).find(
          ({ id, fixed_ips }) =>
            id !== (ctx as ObjectContext).id &&
            fixed_ips.some(({ ip_address }) => keys.includes(addressKey(network_id, ip_address))),
        );
        mayBeMoving = keys.length > 0 && (!holder || ctx.peer(holder.id) !== undefined);
        throw holder ? withExplanation(error, `It is held by ${describePort(holder)}.`) : error;
      }
    },
  );
}
