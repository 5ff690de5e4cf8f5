import { type Cloud, nameOfService, type RequestOptions, type ServiceRef } from '../../src/openstack/cloud.ts';
import { hasStatus, isUnknownRoute } from '../../src/openstack/errors.ts';
import { listKeyOf } from '../../src/openstack/find.ts';
import { ZAQAR } from '../../src/openstack/zaqar.ts';
import { IRONIC } from '../../src/resources/ironic/api.ts';
import { MAGNUM } from '../../src/resources/magnum/api.ts';
import { MANILA } from '../../src/resources/manila/api.ts';
import { MISTRAL } from '../../src/resources/mistral/service.ts';
import { TROVE } from '../../src/resources/trove/common.ts';

type Listed = Readonly<Record<string, unknown>>;

interface Source {
  readonly service: ServiceRef;
  readonly path: string;
  readonly key?: string;
  readonly query?: (projectId: string) => RequestOptions['query'];
  /** The objects belong to no project, and only administrators create them. */
  readonly global?: boolean;
}

const ofProject = (project_id: string): RequestOptions['query'] => ({ project_id });

const each = (service: ServiceRef, paths: string, options: Partial<Source> = {}): Source[] =>
  paths.split(' ').map((path) => ({ service, path, ...options }));

const SOURCES: readonly Source[] = [
  ...each('nova', '/servers'),
  { service: 'nova', path: '/os-keypairs', key: 'keypairs' },
  { service: 'nova', path: '/os-server-groups', key: 'server_groups' },
  { service: 'nova', path: '/flavors', query: () => ({ is_public: 'None' }), global: true },
  { service: 'nova', path: '/os-aggregates', key: 'aggregates', global: true },
  ...each('cinder', '/volumes /snapshots /backups'),
  { service: 'cinder', path: '/types', key: 'volume_types', query: () => ({ is_public: 'None' }), global: true },
  { service: 'cinder', path: '/qos-specs', global: true },
  ...each(
    'neutron',
    '/networks /subnets /ports /routers /floatingips /security-groups /security-group-rules /subnetpools /address-scopes /trunks /rbac-policies /qos/policies',
    { query: ofProject },
  ),
  { service: 'glance', path: '/images', query: (owner) => ({ owner }) },
  ...each('octavia', '/lbaas/loadbalancers /lbaas/listeners /lbaas/pools /lbaas/healthmonitors', { query: ofProject }),
  ...each('octavia', '/lbaas/flavors /lbaas/flavorprofiles', { global: true }),
  { service: 'octavia', path: '/lbaas/availabilityzones', key: 'availability_zones', global: true },
  { service: 'octavia', path: '/lbaas/availabilityzoneprofiles', key: 'availability_zone_profiles', global: true },
  ...each(
    'neutron',
    '/vpn/vpnservices /vpn/ikepolicies /vpn/ipsecpolicies /vpn/ipsec-site-connections /taas/tap_services /taas/tap_flows /metering/metering-labels /l2-gateways /l2-gateway-connections /sfc/flow_classifiers /sfc/port_pairs /sfc/port_pair_groups /sfc/port_chains',
    { query: ofProject },
  ),
  ...each(MANILA.service, '/shares /snapshots /share-networks /security-services'),
  { service: MANILA.service, path: '/types', key: 'share_types', query: () => ({ is_public: 'all' }), global: true },
  ...each(IRONIC, '/nodes /ports', { global: true }),
  ...each(MAGNUM.service, '/clusters /clustertemplates', { global: true }),
  ...each('designate', '/zones'),
  ...each('barbican', '/secrets /containers /orders'),
  ...each(ZAQAR, '/queues'),
  ...each(MISTRAL, '/workflows /cron_triggers'),
  ...each(TROVE, '/instances /clusters'),
  ...each('keystone', '/domains /projects /users /groups /roles /regions /services /endpoints', { global: true }),
];

async function listOf(cloud: Cloud, { service, path, key = listKeyOf(path), query }: Source): Promise<Listed[]> {
  if (!(await cloud.has(service))) return [];
  const options = { query: query?.((await cloud.identity()).projectId) };
  try {
    return await cloud.service(service).list<Listed>(path, key, options);
  } catch (error) {
    // The cloud lacks this extension, or keeps it for administrators.
    if (hasStatus(error, 403, 404) || isUnknownRoute(error)) return [];
    throw error;
  }
}

/** Swift and Aodh answer with bare lists. */
async function bareList(
  cloud: Cloud,
  service: ServiceRef,
  path: string,
  query?: RequestOptions['query'],
): Promise<Listed[]> {
  if (!(await cloud.has(service))) return [];
  const listed = await cloud.service(service).get<Listed[] | string>(path, { query });
  return Array.isArray(listed) ? listed : [];
}

function describe(kind: string, item: Listed): string {
  const object = (item.keypair ?? item) as Listed;
  const id =
    object.id ?? object.uuid ?? object.alarm_id ?? object.secret_ref ?? object.container_ref ?? object.order_ref;
  return [kind, id, object.name].filter(Boolean).join(' ');
}

/** Drops what Neutron creates by itself: the default security group with its rules, and DHCP ports. */
function withoutAutomaticObjects(items: readonly Listed[], defaultGroups: ReadonlySet<unknown>): Listed[] {
  return items.filter(
    ({ id, security_group_id, device_owner }) =>
      !defaultGroups.has(id) && !defaultGroups.has(security_group_id) && device_owner !== 'network:dhcp',
  );
}

/**
 * The project's objects as its APIs list them, one sorted line each. Objects of the whole cloud, such as flavors and
 * users, are included only if they mention `globalsNamed`, because others may be making their own meanwhile.
 */
export async function inventoryOf(cloud: Cloud, globalsNamed?: string): Promise<string[]> {
  const { projectId } = await cloud.identity();
  const sources = SOURCES.filter(({ global }) => !global || globalsNamed !== undefined);
  const lists = new Map<string, Listed[]>();
  await Promise.all([
    ...sources.map(async (source) => {
      const items = await listOf(cloud, source);
      const mentions = (item: Listed): boolean => JSON.stringify(item).includes(globalsNamed ?? '');
      lists.set(nameOfService(source.service) + source.path, source.global ? items.filter(mentions) : items);
    }),
    bareList(cloud, 'swift', '/', { format: 'json' }).then((items) => lists.set('swift/containers', items)),
    bareList(cloud, 'aodh', '/alarms').then((items) =>
      lists.set(
        'aodh/alarms',
        items.filter(({ project_id }) => project_id === projectId),
      ),
    ),
  ]);
  const groups = lists.get('neutron/security-groups') ?? [];
  const defaultGroups = new Set(groups.filter(({ name }) => name === 'default').map(({ id }) => id));
  return [...lists]
    .flatMap(([kind, items]) => withoutAutomaticObjects(items, defaultGroups).map((item) => describe(kind, item)))
    .sort();
}
