import type { Cloud } from '../../openstack/cloud.ts';
import { type FixedIp, neutronApi } from '../../openstack/neutron.ts';
import type { ExpandContext } from '../../provider/composite-type.ts';
import { type Context, type ObjectContext, ResourceFailure } from '../../provider/context.ts';
import { fromPlain, toPlain } from '../../template/value/plain.ts';
import { map, UNKNOWN, type Value } from '../../template/value/value.ts';
import { adoptParts, ensurePart, removePart } from '../adoptable-parts.ts';
import { fieldOf } from '../heat/groups/members.ts';
import { poolMember } from '../octavia/pool-member.ts';

// How servers join an `AWS::ElasticLoadBalancing::LoadBalancer`. A group lists its load balancers' pools in each
// instance's metadata, and the instance joins them itself, so that membership follows every scaling and rolling update.

export const LOAD_BALANCER = 'AWS::ElasticLoadBalancing::LoadBalancer';
/** A key in a load balancer's memo, and in the metadata of a group's instances. */
export const POOLS = 'Brazier::Pools';

export type Backend = {
  readonly pool: string;
  /** The port that members listen on. */
  readonly port: number;
  /** The port for health checks, if it is another. */
  readonly checkedPort?: number;
  /** The subnet of the load balancer's address. */
  readonly subnet: string;
};

const MEMBER = 'member ';

/** A server's address in this subnet, or else its first. */
export async function addressOf(cloud: Cloud, serverId: string, subnet?: string): Promise<FixedIp> {
  const addresses = (await neutronApi(cloud).list('port', { device_id: serverId })).flatMap((port) => port.fixed_ips);
  const address = addresses.find(({ subnet_id }) => subnet_id === subnet) ?? addresses[0];
  if (!address) throw new ResourceFailure(`the server ${serverId} has no address for a load balancer to use`);
  return address;
}

export const memberKey = (serverId: string, { pool }: Backend): string => `${MEMBER}${serverId} ${pool}`;

/** Makes exactly these servers members of these pools, as parts of the resource. New members join before old ones leave. */
export async function ensureMembers(
  ctx: Context,
  serverIds: readonly string[],
  backends: readonly Backend[],
): Promise<void> {
  const wanted = new Set<string>();
  for (const serverId of serverIds) {
    for (const backend of backends) {
      const { ip_address: address, subnet_id: subnet } = await addressOf(ctx.cloud, serverId, backend.subnet);
      wanted.add(memberKey(serverId, backend));
      await ensurePart(ctx, memberKey(serverId, backend), poolMember, {
        pool: backend.pool,
        address,
        subnet,
        protocol_port: backend.port,
        monitor_port: backend.checkedPort,
      });
    }
  }
  for (const key of ctx.parts.ids().keys()) if (key.startsWith(MEMBER) && !wanted.has(key)) await removePart(ctx, key);
}

/** Has an instance join the pools that its metadata lists, and leave any others. */
export function joinPools(ctx: ObjectContext): Promise<void> {
  const listed = ctx.metadata.kind === 'map' ? ctx.metadata.entries.get(POOLS) : undefined;
  return ensureMembers(ctx, [ctx.id], listed ? (toPlain(listed) as Backend[]) : []);
}

export const adoptMemberships = (ctx: ObjectContext): Promise<void> => adoptParts(ctx, [poolMember]);

export const leavePools = (ctx: ObjectContext): Promise<void> => ensureMembers(ctx, [], []);

/** Returns a function that lists these load balancers' pools in a member's definition. */
export function withPoolsOf(ctx: ExpandContext, references: readonly unknown[] = []): (definition: Value) => Value {
  const backends = references.flatMap((reference) => {
    if (reference === undefined) return [];
    const balancer = ctx.peer(String(reference));
    if (balancer?.type === LOAD_BALANCER) return (balancer.memo[POOLS] as Backend[] | undefined) ?? [];
    throw new ResourceFailure(`LoadBalancerNames (${reference}) must be a Ref of an ${LOAD_BALANCER} in this stack`);
  });
  const pools = references.includes(undefined) ? UNKNOWN : fromPlain(backends);
  return (definition) => {
    const metadata = fieldOf(definition, 'metadata');
    const entries = new Map(metadata.kind === 'map' ? metadata.entries : []);
    if (references.length > 0) entries.set(POOLS, pools);
    else if (!entries.delete(POOLS)) return definition;
    return definition.kind === 'map' ? map([...definition.entries, ['metadata', map(entries)]]) : definition;
  };
}
