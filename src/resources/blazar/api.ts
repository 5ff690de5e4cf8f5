import type { ServiceDefinition } from '../../openstack/cloud.ts';

const service: ServiceDefinition = { name: 'blazar', types: ['reservation'], version: 'v1' };

export const BLAZAR = { service, bareRequests: true, deletesAtOnce: true };
