import type { Cloud, ServiceDefinition } from '../../openstack/cloud.ts';
import type { HttpMethod } from '../../runtime/transport.ts';

const service: ServiceDefinition = {
  name: 'manila',
  types: ['shared-file-system', 'sharev2'],
  version: 'v2',
  microversionHeader: 'x-openstack-manila-api-version',
};

/** 2.45, from Rocky, is the first version in which access rules are listed by a GET. */
export const MANILA = { service, microversion: '2.45' };

export async function callManila<T>(cloud: Cloud, method: HttpMethod, path: string, body?: object): Promise<T> {
  return (await cloud.service(service).request<T>(method, path, { body, microversion: MANILA.microversion })).body;
}
