import { ignoreNotFound } from '../../../openstack/errors.ts';
import { neutronApi, type SecurityGroupRule } from '../../../openstack/neutron.ts';
import { type Context, type ObjectContext, ResourceFailure } from '../../../provider/context.ts';
import { type Attribute, defineResource, type LeafType } from '../../../provider/resource-type.ts';
import { markerUuid } from '../../../provider/rest/markers.ts';
import type { RestObject } from '../../../provider/rest/rest-resource.ts';
import { prop } from '../../../provider/schema-builders.ts';
import type { JsonObject } from '../../../runtime/json.ts';
import { adoptParts, ensurePart, removePart } from '../../adoptable-parts.ts';
import { subnetKey } from '../../neutron/keys.ts';
import { balancerPart } from '../../octavia/balancer-parts.ts';
import { listener } from '../../octavia/listener.ts';
import { loadBalancer } from '../../octavia/load-balancer.ts';
import { pool } from '../../octavia/pool.ts';
import { poolMember } from '../../octavia/pool-member.ts';
import { addressOf, type Backend, ensureMembers, LOAD_BALANCER, memberKey, POOLS } from '../balancer-members.ts';
import { defaultNetwork } from './default-network.ts';
import { type BalancerProperties, balancerProperties, parseTarget, validateBalancer } from './load-balancer-schema.ts';

const BALANCER = 'balancer';
const MONITOR_TYPES: Readonly<Record<string, string>> = { TCP: 'TCP', SSL: 'TLS-HELLO', HTTP: 'HTTP', HTTPS: 'HTTPS' };

const field = { doc: "As in Octavia's API." };

/** `OS::Octavia::HealthMonitor` has no `max_retries_down`, and no TLS-HELLO. */
export const healthCheck: LeafType = balancerPart({
  type: 'Brazier::HealthCheck',
  doc: "The health monitor of a load balancer's pool.",
  properties: {
    pool_id: prop.string({ ...field, required: true }),
    type: prop.string(field),
    url_path: prop.string(field),
    delay: prop.integer(field),
    timeout: prop.integer(field),
    max_retries: prop.integer(field),
    max_retries_down: prop.integer(field),
  },
  parent: ({ pool_id }) => ({ kind: 'pool', id: pool_id }),
  api: { path: '/lbaas/healthmonitors', key: 'healthmonitor', noun: 'health monitor' },
});

const serversOf = ({ Instances = [] }: BalancerProperties): string[] => [
  ...new Set(Instances.filter(Boolean).map(String)),
];

async function chooseSubnet(ctx: Context, given: BalancerProperties): Promise<string> {
  const [[subnet], [server]] = [given.Subnets ?? [], serversOf(given)];
  if (subnet) return ctx.lookup('neutron.subnet', String(subnet));
  if (server) return (await addressOf(ctx.cloud, server)).subnet_id;
  return (await defaultNetwork(ctx.cloud, 'give the load balancer Subnets')).subnets[0] as string;
}

function admits({ direction, protocol, port_range_min, port_range_max }: SecurityGroupRule, port: number): boolean {
  const isTcp = ['tcp', '6'].includes(protocol ?? 'tcp');
  return direction === 'ingress' && isTcp && (port_range_min ?? 1) <= port && port <= (port_range_max ?? 65_535);
}

/** Octavia owns the port of a load balancer's address, so security groups become a listener's allowed ranges. */
async function allowedRanges(
  ctx: Context,
  groups: readonly unknown[],
  subnet: string,
  port: number,
): Promise<string[]> {
  const neutron = neutronApi(ctx.cloud);
  const { ip_version } = await neutron.get('subnet', subnet);
  const ids = await Promise.all(groups.map((group) => ctx.lookup('neutron.security_group', String(group))));
  const found = await Promise.all(ids.map((id) => neutron.get('security_group', id)));
  const ranges = found
    .flatMap((group) => group.security_group_rules)
    .filter((rule) => admits(rule, port) && rule.ethertype === `IPv${ip_version}`)
    .filter((rule) => !rule.remote_group_id && !rule.remote_address_group_id)
    .map((rule) => rule.remote_ip_prefix ?? (ip_version === 4 ? '0.0.0.0/0' : '::/0'));
  if (ranges.length === 0) throw new ResourceFailure(`its SecurityGroups admit no range of addresses to port ${port}`);
  return [...new Set(ranges)].sort();
}

function monitorOf(pool_id: string, check: NonNullable<BalancerProperties['HealthCheck']>): JsonObject {
  const { protocol = 'TCP', path } = parseTarget(check.Target) ?? {};
  return {
    pool_id,
    type: MONITOR_TYPES[protocol],
    url_path: protocol.startsWith('HTTP') ? path : undefined,
    delay: check.Interval,
    timeout: check.Timeout,
    max_retries: check.HealthyThreshold,
    max_retries_down: check.UnhealthyThreshold,
  };
}

async function converge(ctx: ObjectContext, given: BalancerProperties): Promise<void> {
  const { Listeners, HealthCheck, SecurityGroups = [] } = given;
  const groups = SecurityGroups.filter(Boolean);
  const subnet = await ctx.memo.once('subnet', () => chooseSubnet(ctx, given));
  const loadbalancer = await ensurePart(ctx, BALANCER, loadBalancer, { vip_subnet: subnet });
  const backends: Backend[] = [];
  for (const { Protocol: protocol, LoadBalancerPort: port, InstancePort } of Listeners) {
    const allowed_cidrs = groups.length > 0 ? await allowedRanges(ctx, groups, subnet, port) : undefined;
    const listening = await ensurePart(ctx, `listener ${port}`, listener, {
      loadbalancer,
      protocol,
      protocol_port: port,
      allowed_cidrs,
    });
    const poolId = await ensurePart(ctx, `pool ${port}`, pool, {
      listener: listening,
      protocol,
      lb_algorithm: 'ROUND_ROBIN',
    });
    if (HealthCheck) await ensurePart(ctx, `monitor ${port}`, healthCheck, monitorOf(poolId, HealthCheck));
    const checked = HealthCheck && parseTarget(HealthCheck.Target)?.port;
    backends.push({
      pool: poolId,
      port: InstancePort,
      subnet,
      checkedPort: checked === InstancePort ? undefined : checked,
    });
  }
  await ctx.memo.set(POOLS, backends);
  await ensureMembers(ctx, serversOf(given), backends);
}

async function get(ctx: Context, path: string): Promise<Record<string, RestObject> | undefined> {
  return ignoreNotFound(ctx.cloud.service('octavia').get(`/lbaas${path}`));
}

/** The servers that are absent from a pool, by the key of that membership's part. */
async function missingMembers(ctx: Context, servers: readonly string[]): Promise<Map<string, string>> {
  const [parts, backends] = [ctx.parts.ids(), ctx.memo.get<Backend[]>(POOLS) ?? []];
  const pools = await Promise.all(backends.map(({ pool: id }) => get(ctx, `/pools/${id}`)));
  const members = new Set(pools.flatMap((each) => (each?.pool?.members ?? []) as JsonObject[]).map(({ id }) => id));
  const wanted = servers.flatMap((server) => backends.map((backend) => [memberKey(server, backend), server] as const));
  return new Map(wanted.filter(([key]) => !members.has(parts.get(key))));
}

const unused: Attribute<BalancerProperties, RestObject> = { type: 'string', doc: 'Empty, as in Heat.', get: () => '' };

export const elasticLoadBalancer = defineResource<typeof balancerProperties, RestObject>({
  type: LOAD_BALANCER,
  doc: 'An Octavia load balancer with a listener and a pool for each port.',
  caveat:
    "Heat runs HAProxy on a Fedora 21 server instead, so one that Heat made cannot be imported. `Ref` gives an id, not the resource's name.",
  notImportable: 'it stands for several Octavia objects; import those as OS::Octavia resources',
  service: 'octavia',
  properties: balancerProperties,
  attributes: {
    DNSName: { type: 'string', doc: 'Its address.', get: async ({ read }) => (await read()).vip_address },
    CanonicalHostedZoneName: unused,
    CanonicalHostedZoneNameID: unused,
    'SourceSecurityGroup.GroupName': unused,
    'SourceSecurityGroup.OwnerAlias': unused,
  },
  validate: validateBalancer,
  ordering: {
    needs: ({ Subnets = [] }) => Subnets.map((subnet) => subnetKey(undefined, subnet as string | undefined)),
  },

  create: (ctx) => markerUuid(ctx.marker),
  recover: async (ctx) => [markerUuid(ctx.marker)],
  ready: converge,
  async update(ctx, { after }) {
    // A member that somebody has deleted is still recorded, and would not be made again.
    for (const key of (await missingMembers(ctx, serversOf(after))).keys()) await removePart(ctx, key);
    await converge(ctx, after);
  },
  adopt: (ctx) => adoptParts(ctx, [loadBalancer, listener, pool, healthCheck, poolMember]),
  async read(ctx) {
    const id = ctx.parts.ids().get(BALANCER);
    const live = id ? (await get(ctx, `/loadbalancers/${id}`))?.loadbalancer : undefined;
    return live && live.provisioning_status !== 'DELETED' ? { ...live, tags: [] } : undefined;
  },
  unhealthy: ({ id, provisioning_status }) =>
    provisioning_status === 'ERROR' ? `load balancer ${id} is ERROR` : undefined,
  async observe(_live, given, ctx) {
    const missing = [...(await missingMembers(ctx, serversOf(given))).values()];
    return { Instances: given.Instances?.filter((server) => !missing.includes(String(server))) };
  },
});
