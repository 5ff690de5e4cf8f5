import type { Cloud, ServiceName } from '../openstack/cloud.ts';
import { CloudError, isOutage } from '../openstack/errors.ts';
import type { JsonObject } from '../runtime/json.ts';
import type { Declared } from '../sandbox/faults/declarations.ts';
import type { Settings } from '../sandbox/faults/schema.ts';
import { EXTENSIONS } from '../sandbox/neutron/index.ts';
import { SERVICES, VOCABULARY } from '../sandbox/services.ts';
import { knownServices } from './known-services.ts';
import { loadTypes } from './load-types.ts';

// Reads what a project sees of a real cloud, as settings that make the sandbox look like it.

export interface Capture {
  readonly settings: Settings;
  /** What the cloud refused to show, and what is therefore missing from the settings. */
  readonly problems: readonly string[];
}

interface Named {
  readonly id: string;
  readonly name: string;
}

const byName = (a: Named, b: Named): number => a.name.localeCompare(b.name, 'en') || a.id.localeCompare(b.id, 'en');

/** Sorted, so that two captures can be compared. Templates can name an object by its id, so ids are kept. */
async function listNamed<T>(cloud: Cloud, service: ServiceName, path: string, key: string): Promise<(Named & T)[]> {
  const items = await cloud.service(service).list<Named & T>(path, key);
  return items.map((item) => ({ ...item, id: String(item.id), name: item.name || String(item.id) })).sort(byName);
}

async function images(cloud: Cloud): Promise<Settings> {
  const all = await listNamed<{ status: string; min_disk: number; min_ram: number }>(
    cloud,
    'glance',
    '/images',
    'images',
  );
  return {
    images: all
      .filter(({ status }) => status === 'active')
      .map(({ name, id, min_disk, min_ram }) => ({
        name,
        id,
        minDisk: min_disk || undefined,
        minRam: min_ram || undefined,
      })),
  };
}

async function flavors(cloud: Cloud): Promise<Settings> {
  const all = await listNamed<Declared<'flavors'>>(cloud, 'nova', '/flavors/detail', 'flavors');
  return { flavors: all.map(({ name, id, vcpus, ram, disk }) => ({ name, id, vcpus, ram, disk })) };
}

interface Network {
  readonly project_id: string;
  readonly shared: boolean;
  readonly 'router:external'?: boolean;
}

/** For each network behind a router with a gateway: that router, and the id of its external network. */
async function routesOut(cloud: Cloud): Promise<Map<string, { router: string; outside: string }>> {
  const routes = new Map<string, { router: string; outside: string }>();
  if (!(await cloud.networkExtensions()).has('router')) return routes;
  const { projectId } = await cloud.identity();
  type Router = { external_gateway_info: { network_id: string } | null };
  const routers = await listNamed<Router>(cloud, 'neutron', `/routers?project_id=${projectId}`, 'routers');
  for (const { id, name, external_gateway_info: gateway } of routers) {
    if (!gateway) continue;
    const ports = await listNamed<{ network_id: string }>(cloud, 'neutron', `/ports?device_id=${id}`, 'ports');
    for (const { network_id } of ports) routes.set(network_id, { router: name, outside: gateway.network_id });
  }
  return routes;
}

async function networks(cloud: Cloud): Promise<Settings> {
  const { projectId } = await cloud.identity();
  const all = await listNamed<Network>(cloud, 'neutron', '/networks', 'networks');
  const subnets = await listNamed<{ network_id: string; cidr: string }>(cloud, 'neutron', '/subnets', 'subnets');
  const routes = await routesOut(cloud);
  const describe = ({
    name,
    id,
    shared,
    project_id,
    'router:external': external,
  }: Named & Network): Declared<'networks'> => {
    const own = subnets.filter(({ network_id }) => network_id === id).map(({ name, id, cidr }) => ({ name, id, cidr }));
    // A project usually cannot see the subnets of an external network. The sandbox then makes one up.
    if (external) return { name, id, external, shared: shared || undefined, subnets: own.length > 0 ? own : undefined };
    const route = routes.get(id);
    const gateway = all.find((other) => other.id === route?.outside)?.name;
    // Nor can it see the router of another project's network, which is assumed to have one.
    const router = gateway ? route?.router : project_id === projectId ? false : undefined;
    return { name, id, shared: shared || undefined, subnets: own, router, gateway };
  };
  // An administrator is shown every project's networks.
  const usable = all.filter((each) => each.project_id === projectId || each.shared || each['router:external']);
  return { networks: usable.map(describe) };
}

async function securityGroups(cloud: Cloud): Promise<Settings> {
  const { projectId } = await cloud.identity();
  const all = await listNamed(cloud, 'neutron', `/security-groups?project_id=${projectId}`, 'security_groups');
  return { securityGroups: all.filter(({ name }) => name !== 'default').map(({ name, id }) => ({ name, id })) };
}

async function keyPairs(cloud: Cloud): Promise<Settings> {
  const all = await cloud.service('nova').list<{ keypair: Named }>('/os-keypairs', 'keypairs');
  return { keyPairs: all.map(({ keypair }) => keypair.name).sort() };
}

async function volumeTypes(cloud: Cloud): Promise<Settings> {
  return {
    volumeTypes: (await listNamed(cloud, 'cinder', '/types', 'volume_types')).map(({ name, id }) => ({ name, id })),
  };
}

async function zones(cloud: Cloud, service: 'nova' | 'cinder'): Promise<string[]> {
  type Zone = { zoneName: string; zoneState: { available: boolean } };
  const all = await cloud.service(service).list<Zone>('/os-availability-zone', 'availabilityZoneInfo');
  return all.filter(({ zoneState }) => zoneState.available).map(({ zoneName }) => zoneName);
}

async function regions(cloud: Cloud): Promise<Settings> {
  const { region } = await cloud.identity();
  const all = await listNamed(cloud, 'keystone', '/regions', 'regions');
  return { regions: [...new Set([region, ...all.map(({ id }) => id)])].filter(Boolean) };
}

async function missingExtensions(cloud: Cloud): Promise<Settings> {
  const offered = await cloud.networkExtensions();
  return { missingExtensions: EXTENSIONS.filter((alias) => !offered.has(alias)) };
}

/** The project's limits, of the kinds that the sandbox knows. */
async function quotas(cloud: Cloud, service: 'nova' | 'cinder' | 'neutron'): Promise<Settings> {
  const { projectId } = await cloud.identity();
  const [path, key] = service === 'neutron' ? ['/quotas', 'quota'] : ['/os-quota-sets', 'quota_set'];
  const reply = await cloud.service(service).get<Record<string, JsonObject>>(`${path}/${projectId}`);
  const limits = Object.entries(reply[key] ?? {}).map(
    ([name, limit]) => [`${service}.${name}`, Number(limit)] as const,
  );
  return {
    quotas: Object.fromEntries(limits.filter(([name, limit]) => limit >= 0 && VOCABULARY.quotas.includes(name)).sort()),
  };
}

/** The latest microversion that both the cloud and the sandbox have. */
async function microversion(cloud: Cloud, service: 'nova' | 'cinder'): Promise<Settings> {
  const { max = '', current = max } = SERVICES.find(({ name }) => name === service)?.microversions ?? {};
  const [major, latest = 0] = current.split('.').map(Number);
  for (let minor = latest; minor >= 0; minor--) {
    const version = `${major}.${minor}`;
    if (await cloud.service(service).supports(version)) return { microversions: { [service]: version } };
  }
  return {};
}

const PARTS: readonly (readonly [ServiceName, what: string, read: (cloud: Cloud) => Promise<Settings>])[] = [
  ['keystone', 'regions', regions],
  ['nova', 'zones', async (cloud) => ({ zones: await zones(cloud, 'nova') })],
  ['cinder', 'zones', async (cloud) => ({ volumeZones: await zones(cloud, 'cinder') })],
  ['nova', 'microversions', (cloud) => microversion(cloud, 'nova')],
  ['cinder', 'microversions', (cloud) => microversion(cloud, 'cinder')],
  ['neutron', 'extensions', missingExtensions],
  ['nova', 'quotas', (cloud) => quotas(cloud, 'nova')],
  ['cinder', 'quotas', (cloud) => quotas(cloud, 'cinder')],
  ['neutron', 'quotas', (cloud) => quotas(cloud, 'neutron')],
  ['glance', 'images', images],
  ['nova', 'flavors', flavors],
  ['neutron', 'networks', networks],
  ['neutron', 'security groups', securityGroups],
  ['nova', 'key pairs', keyPairs],
  ['cinder', 'volume types', volumeTypes],
];

/** Sends only reads. */
export async function captureSandboxSettings(cloud: Cloud): Promise<Capture> {
  const missingServices: string[] = [];
  const known = knownServices(await loadTypes());
  for (const { name, type } of SERVICES)
    if (!(await cloud.has(known.get(name) ?? { name, types: [type] }))) missingServices.push(name);
  let settings: Settings = { builtInObjects: false, missingServices };
  const problems: string[] = [];
  for (const [service, what, read] of PARTS) {
    if (missingServices.includes(service)) continue;
    try {
      const part = await read(cloud);
      settings = {
        ...settings,
        ...part,
        ...(part.quotas && { quotas: { ...settings.quotas, ...part.quotas } }),
        ...(part.microversions && { microversions: { ...settings.microversions, ...part.microversions } }),
      };
    } catch (error) {
      if (!(error instanceof CloudError) || isOutage(error)) throw error;
      problems.push(`The ${what} of ${service} could not be read, and are left out: ${(error as CloudError).reason}`);
    }
  }
  return { settings, problems };
}
