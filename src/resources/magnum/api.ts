import type { ServiceDefinition } from '../../openstack/cloud.ts';

const service: ServiceDefinition = {
  name: 'magnum',
  types: ['container-infrastructure-management', 'container-infra'],
  version: 'v1',
  microversions: 'container-infra',
};

/** 1.7, from Stein, is the first version that can resize a cluster. */
export const MAGNUM = { service, microversion: '1.7', idField: 'uuid', updateMethod: 'JSON-PATCH' } as const;
