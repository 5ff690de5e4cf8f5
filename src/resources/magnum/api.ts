import type { ServiceDefinition } from '../../openstack/cloud.ts';

const service: ServiceDefinition = {
  name: 'magnum',
  types: ['container-infrastructure-management', 'container-infra'],
  version: 'v1',
  microversions: 'container-infra',
  // A cluster has no node groups just after its create and just before its delete. Magnum then counts 0 masters, and
  // refuses its own reply with 400, also for a list that has that cluster.
  temporaryError: /attribute (master|node)_count\. Value: '0'/,
};

/** 1.7, from Stein, is the first version that can resize a cluster. */
export const MAGNUM = { service, microversion: '1.7', idField: 'uuid', updateMethod: 'JSON-PATCH' } as const;
