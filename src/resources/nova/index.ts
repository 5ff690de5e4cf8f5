import { ignoreNotFound, LookupError } from '../../openstack/errors.ts';
import { lookupOf } from '../../openstack/find.ts';
import { novaApi } from '../../openstack/nova.ts';
import type { Lookup, ResourceModule } from '../../provider/resource-type.ts';
import { quotaLeft } from '../quota-left.ts';
import { flavor } from './flavor.ts';
import { hostAggregate } from './host-aggregate.ts';
import { keyPair } from './key-pair.ts';
import { novaQuota } from './quota.ts';
import { server } from './server/server.ts';
import { lastingVolume } from './server/snapshot.ts';
import { serverGroup } from './server-group.ts';

/** Templates pass an empty name for "no key". */
const findKeyPair: Lookup = async (cloud, name) => {
  if (name === '' || (await novaApi(cloud).keyPair(name))) return name;
  throw new LookupError('missing', `there is no key pair named "${name}"`);
};

/** Aggregates name a host as its compute service does, which need not be its hypervisor's name. */
const findHost: Lookup = async (cloud, host) => {
  const query = { host, binary: 'nova-compute' };
  const services = await ignoreNotFound(
    cloud.service('nova').list<{ host: string }>('/os-services', 'services', { query }),
  );
  if (services?.some((service) => service.host === host)) return host;
  throw new LookupError('missing', `there is no compute host named "${host}"`);
};

export default {
  types: [server, keyPair, serverGroup, flavor, hostAggregate, novaQuota],
  parts: [lastingVolume],
  lookups: {
    'nova.flavor': lookupOf({
      service: 'nova',
      noun: 'flavor',
      path: '/flavors',
      byName: () => ({ is_public: 'None' }),
    }),
    'nova.server': lookupOf({
      service: 'nova',
      noun: 'server',
      path: '/servers',
      // Nova takes the name as a regular expression.
      byName: (name) => ({ name: name.replace(/[^\w-]/g, '.') }),
    }),
    'nova.keypair': findKeyPair,
    'nova.host': findHost,
  },
  quotas: {
    nova: async (cloud) =>
      quotaLeft(await novaApi(cloud).limits(), {
        'nova.instances': ['maxTotalInstances', 'totalInstancesUsed'],
        'nova.cores': ['maxTotalCores', 'totalCoresUsed'],
        'nova.ram': ['maxTotalRAMSize', 'totalRAMUsed'],
        'nova.server_groups': ['maxServerGroups', 'totalServerGroupsUsed'],
      }),
  },
  discover: async (project) => (await import('./discover.ts')).discoverNova(project),
} satisfies ResourceModule;
