import type { Cloud, ServiceDefinition } from '../../openstack/cloud.ts';
import { hasStatus } from '../../openstack/errors.ts';
import { neutronApi } from '../../openstack/neutron.ts';
import { ResourceFailure } from '../../provider/context.ts';
import type { OrderingView } from '../../provider/ordering.ts';
import { problemIf } from '../../provider/problems.ts';
import type { Draft, Presence, Problem } from '../../provider/resource-type.ts';
import { must, type PropsOf, prop } from '../../provider/schema-builders.ts';
import { isInNetwork } from '../../runtime/ip.ts';
import type { JsonObject } from '../../runtime/json.ts';
import { addressKeys, routerPathKeys, subnetKey } from '../neutron/keys.ts';

export const TROVE: ServiceDefinition = {
  name: 'trove',
  types: ['database'],
  version: 'v1.0',
  replies: {
    fields: ['versions', 'version', 'instance', 'instances', 'cluster', 'clusters', 'datastores', 'databases', 'users'],
    notFound: /^(Resource|Cluster|User|Database) .* cannot be found/,
  },
};

export const READY = ['ACTIVE', 'HEALTHY'];
export const FAILED = ['ERROR', 'FAILED'];

/** Trove refuses any change with 422 while another is under way. */
export const isBusy = (error: unknown): boolean =>
  hasStatus(error, 422) && /not (currently )?(available|ready)|cannot be performed/i.test(error.reason);

export const longText = [must.length(undefined, 255)];

const nicFields = {
  network: prop.idOf('neutron.network', { doc: 'The network.' }),
  fixed_ip: prop.string({ constraints: [must.be('ip_addr')], doc: 'Its IPv4 address there.' }),
  port: prop.idOf('neutron.port', {
    doc: 'A port to use.',
    refused: 'Trove makes its own port, and no maintained release takes one; give network and fixed_ip',
  }),
};

export type Nic = PropsOf<typeof nicFields>;
type Nics = Draft<readonly Nic[]> | undefined;

export const networksProp = prop.listOf(prop.mapOf(nicFields, { doc: 'One connection.' }), {
  default: [],
  doc: 'The network to connect to. Trove takes one at most.',
});

export const flavorProp = { required: true, doc: 'The Nova flavor of its server.' } as const;
export const sizeProp = {
  required: true,
  constraints: [must.range(1, 150)],
  doc: 'The size of its volume in GiB.',
} as const;

export function nicProblems(nics: Nics = [], presence: Presence, path: readonly (string | number)[]): Problem[] {
  return [
    ...problemIf(nics.length > 1, path, 'Trove connects a database to one network at most'),
    ...nics.flatMap((nic, index) => {
      const here = [...path, index];
      const isMissing = !nic?.network && presence.known(...here, 'network') && !presence.has(...here, 'port');
      return problemIf(isMissing, here, 'a connection needs a network');
    }),
  ];
}

/** Trove takes an address only together with its subnet. */
export function wireNics(cloud: Cloud, nics: readonly Nic[]): Promise<JsonObject[]> {
  return Promise.all(
    nics.map(async ({ network: network_id = '', fixed_ip }) => {
      if (!fixed_ip) return { network_id };
      const subnet = (await neutronApi(cloud).list('subnet', { network_id })).find(({ cidr }) =>
        isInNetwork(fixed_ip, cidr),
      );
      if (!subnet) throw new ResourceFailure(`no subnet of network ${network_id} has the address ${fixed_ip}`);
      return { network_id, subnet_id: subnet.id, ip_address: fixed_ip };
    }),
  );
}

export const nicHolds = (nics: Nics = []): string[] =>
  nics.flatMap((nic) => addressKeys(nic?.network, [{ ip_address: nic?.fixed_ip }]));

/** A guest fetches its database's container image, so it also needs the way out of its network. */
export const nicNeeds = (nics: Nics = [], view: OrderingView): string[] =>
  nics.flatMap((nic) => (nic?.network ? [subnetKey(nic.network), ...routerPathKeys(view, nic.network)] : []));

type Datastore = {
  readonly id: string;
  readonly name: string;
  readonly versions?: readonly { id: string; name: string }[];
};

export async function datastoreProblems(cloud: Cloud, type?: string, version?: string): Promise<Problem[]> {
  if (!type) return [];
  const datastores = await cloud.service(TROVE).list<Datastore>('/datastores', 'datastores');
  const choose = <T extends { id: string; name: string }>(items: readonly T[], wanted: string): T | undefined =>
    items.find(({ id, name }) => wanted === id || wanted === name);
  const namesOf = (items: readonly { name: string }[]): string => items.map(({ name }) => name).join(', ') || 'none';
  const datastore = choose(datastores, type);
  if (!datastore) return [{ message: `the cloud has no datastore ${type}; it has ${namesOf(datastores)}` }];
  const { versions = [] } = datastore;
  if (!version || choose(versions, version)) return [];
  return [{ message: `the datastore ${type} has no version ${version}; it has ${namesOf(versions)}` }];
}
