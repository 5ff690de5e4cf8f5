import type { Cloud, ServiceName } from '../../../openstack/cloud.ts';

interface Named {
  readonly id?: string;
  readonly name?: string | null;
  readonly keypair?: Named;
}

const LISTS = new Map<string, readonly [service: ServiceName, path: string, key: string]>([
  ['nova.flavor', ['nova', '/flavors', 'flavors']],
  ['nova.keypair', ['nova', '/os-keypairs', 'keypairs']],
  ['glance.image', ['glance', '/images', 'images']],
  ['cinder.volume', ['cinder', '/volumes', 'volumes']],
  ['cinder.vtype', ['cinder', '/types', 'volume_types']],
  ['neutron.network', ['neutron', '/networks', 'networks']],
  ['neutron.subnet', ['neutron', '/subnets', 'subnets']],
  ['neutron.router', ['neutron', '/routers', 'routers']],
  ['neutron.security_group', ['neutron', '/security-groups', 'security_groups']],
]);

/** Suggestions for a parameter with this named constraint: one page of names, and ids where a name would not do. */
export async function choicesFor(cloud: Cloud, constraint: string): Promise<string[]> {
  const place = LISTS.get(constraint);
  if (!place) return [];
  const [service, path, key] = place;
  const reply = await cloud.service(service).get<Record<string, Named[]>>(path);
  const objects = (reply[key] ?? []).map((each) => each.keypair ?? each);
  const isUnique = ({ name }: Named): boolean => !!name && objects.filter((other) => other.name === name).length === 1;
  return objects.flatMap((each) => (isUnique(each) ? each.name : each.id) ?? []).sort();
}
