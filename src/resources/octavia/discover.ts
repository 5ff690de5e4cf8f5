import {
  type Discover,
  type LiveObject,
  type LiveProperties,
  link,
  type ProjectReader,
  pick,
  type Row,
  unwritten,
} from '../../provider/discovery.ts';
import { withoutLabels } from '../../provider/labels.ts';
import type { JsonObject } from '../../runtime/json.ts';
import { PortMap } from '../neutron/discover/addresses.ts';

const LISTENER_DEFAULTS = {
  insert_headers: null,
  timeout_client_data: 50_000,
  timeout_member_data: 50_000,
  timeout_member_connect: 5_000,
  timeout_tcp_inspect: 0,
  client_ca_tls_container_ref: null,
};

const firstId = (row: Row, field: string): string | undefined => (row[field] as readonly Row[] | undefined)?.[0]?.id;

type Described = Pick<LiveObject, 'kind' | 'partOf' | 'suffix' | 'output'> & {
  readonly properties: LiveProperties;
  /** Fields that the type has no property for, with their usual values. */
  readonly lacks?: JsonObject;
};

function describe(type: string, noun: string, row: Row, { properties, lacks, ...rest }: Described): LiveObject {
  const status = row.provisioning_status;
  const shown = withoutLabels(row);
  const common = ['name', 'description'].filter((field) => !lacks || !(field in lacks));
  return {
    ...rest,
    type: `OS::Octavia::${type}`,
    noun,
    id: row.id,
    row,
    skip: status === 'ACTIVE' || status === 'PENDING_UPDATE' ? undefined : `it is in the state ${status}`,
    properties: { ...pick(shown, ...common), ...properties, admin_state_up: row.admin_state_up },
    notes: unwritten(shown, { ...lacks, ...(!('tags' in properties) && { tags: null }) }),
  };
}

const balancer = (row: Row, map: PortMap, providers: readonly Row[]): LiveObject =>
  describe('LoadBalancer', 'load balancer', row, {
    kind: 'octavia.loadbalancer',
    properties: {
      vip_subnet: link('neutron.subnet', row.vip_subnet_id),
      vip_address: map.isPinned(String(row.vip_subnet_id)) ? row.vip_address : undefined,
      // Octavia does not say which provider is its default, and `octavia` is another name for `amphora`.
      provider: providers.length > 1 && !/^(amphora|octavia)/.test(String(row.provider)) ? row.provider : undefined,
      flavor: link('octavia.flavor', row.flavor_id),
      availability_zone: row.availability_zone,
    },
    lacks: { vip_qos_policy_id: null },
  });

function listener(row: Row, pools: readonly Row[]): LiveObject {
  const loadbalancer = link('octavia.loadbalancer', firstId(row, 'loadbalancers'));
  const pool = pools.find(({ id }) => id === row.default_pool_id);
  return describe('Listener', 'listener', row, {
    kind: 'octavia.listener',
    partOf: loadbalancer,
    suffix: ['listener', row.protocol_port],
    properties: {
      loadbalancer,
      ...pick(row, 'protocol', 'protocol_port', 'connection_limit', 'allowed_cidrs'),
      ...pick(row, 'default_tls_container_ref', 'sni_container_refs'),
      default_pool: pool && listenerOf(pool, [row]) === undefined ? link('octavia.pool', pool.id) : undefined,
    },
    lacks: LISTENER_DEFAULTS,
  });
}

/** The listener that a pool is written under: the only one that uses it, if the pool is that listener's default. */
function listenerOf(pool: Row, listeners: readonly Row[]): string | undefined {
  if ((pool.listeners as readonly Row[]).length > 1) return undefined;
  return listeners.find(({ default_pool_id }) => default_pool_id === pool.id)?.id;
}

function pool(row: Row, listeners: readonly Row[]): LiveObject {
  const parent = link('octavia.listener', listenerOf(row, listeners));
  const loadbalancer = parent ? undefined : link('octavia.loadbalancer', firstId(row, 'loadbalancers'));
  return describe('Pool', 'pool', row, {
    kind: 'octavia.pool',
    partOf: parent ?? loadbalancer,
    properties: {
      listener: parent,
      loadbalancer,
      ...pick(row, 'protocol', 'lb_algorithm', 'tls_enabled'),
      session_persistence:
        row.session_persistence && pick(row.session_persistence as JsonObject, 'type', 'cookie_name'),
    },
  });
}

async function members(project: ProjectReader, { id }: Row, map: PortMap): Promise<LiveObject[]> {
  const pool = link('octavia.pool', id);
  return (await project.list('octavia', `/lbaas/pools/${id}/members`)).map((row) => {
    const address = map.addressLink(String(row.address), row.subnet_id as string | null);
    return describe('PoolMember', 'pool member', row, {
      partOf: pool,
      suffix: [address, 'member'],
      properties: {
        pool,
        address,
        subnet: link('neutron.subnet', row.subnet_id),
        ...pick(withoutLabels(row), 'protocol_port', 'weight', 'monitor_address', 'monitor_port', 'tags'),
      },
      lacks: { name: row.name, description: null, backup: false },
    });
  });
}

function monitor(row: Row): LiveObject {
  const pool = link('octavia.pool', firstId(row, 'pools'));
  const unless = (field: string, usual: string): JsonObject => (row[field] === usual ? {} : pick(row, field));
  return describe('HealthMonitor', 'health monitor', row, {
    partOf: pool,
    suffix: 'monitor',
    properties: {
      pool,
      ...pick(row, 'type', 'delay', 'timeout', 'max_retries'),
      ...unless('http_method', 'GET'),
      ...unless('url_path', '/'),
      ...unless('expected_codes', '200'),
    },
    lacks: { name: row.name, description: null, max_retries_down: 3, domain_name: null },
  });
}

async function l7Policy(project: ProjectReader, row: Row, siblings: readonly Row[]): Promise<LiveObject[]> {
  const listener = link('octavia.listener', row.listener_id);
  const l7policy = link('octavia.l7policy', row.id);
  const isAlone = siblings.every((other) => other === row || other.listener_id !== row.listener_id);
  const rules = (await project.list('octavia', `/lbaas/l7policies/${row.id}/rules`)).map((rule) =>
    describe('L7Rule', 'L7 rule', rule, {
      partOf: l7policy,
      suffix: [rule.type, 'rule'],
      properties: { l7policy, ...pick(rule, 'type', 'key', 'compare_type', 'value', 'invert') },
      lacks: { name: null, description: null },
    }),
  );
  const policy = describe('L7Policy', 'L7 policy', row, {
    kind: 'octavia.l7policy',
    partOf: listener,
    properties: {
      listener,
      ...pick(row, 'action', 'redirect_url'),
      redirect_pool: link('octavia.pool', row.redirect_pool_id),
      position: isAlone ? undefined : row.position,
    },
  });
  return [policy, ...rules];
}

export const discoverOctavia: Discover = async (project) => {
  const own = async (collection: string): Promise<readonly Row[]> =>
    (await project.own('octavia', `/lbaas/${collection}`)).filter((row) => row.provisioning_status !== 'DELETED');
  const balancers = await own('loadbalancers');
  if (balancers.length === 0) return [];
  const [map, providers, listeners, pools, monitors, policies] = await Promise.all([
    PortMap.of(project),
    project.list('octavia', '/lbaas/providers'),
    own('listeners'),
    own('pools'),
    own('healthmonitors'),
    own('l7policies'),
  ]);
  return [
    ...balancers.map((row) => balancer(row, map, providers)),
    ...listeners.map((row) => listener(row, pools)),
    ...pools.map((row) => pool(row, listeners)),
    ...monitors.map(monitor),
    ...(await Promise.all(pools.map((row) => members(project, row, map)))).flat(),
    ...(await Promise.all(policies.map((row) => l7Policy(project, row, policies)))).flat(),
  ];
};
