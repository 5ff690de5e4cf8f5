import type { ServiceDefinition } from '../../openstack/cloud.ts';

const service: ServiceDefinition = {
  name: 'zun',
  types: ['application-container', 'container'],
  version: 'v1',
  microversions: 'container',
};

/** 1.36, from Train, is the first version with `tty`. */
export const ZUN = { service, microversion: '1.36' };
