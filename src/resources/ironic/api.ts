import type { ServiceDefinition } from '../../openstack/cloud.ts';

export const IRONIC: ServiceDefinition = {
  name: 'ironic',
  types: ['baremetal'],
  version: 'v1',
  microversionHeader: 'x-openstack-ironic-api-version',
};
