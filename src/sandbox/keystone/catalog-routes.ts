import type { JsonObject } from '../../runtime/json.ts';
import { badRequest, type CloudState, forbidden, type Route } from '../kit/index.ts';
import { absoluteUrl, INTERFACES } from './catalog.ts';
import { entityRoutes, invalid, requireText } from './entity.ts';
import { type Endpoint, endpoints, type Region, regions, type Service, services } from './tables.ts';

const withDescendants = (cloud: CloudState, id: string): string[] => [
  id,
  ...regions(cloud)
    .where('parent_region_id', id)
    .flatMap((child) => withDescendants(cloud, child.id)),
];

const regionRoutes = entityRoutes<Region>({
  noun: 'Region',
  table: regions,
  listedToAll: true,
  defaults: (_, { id }) => ({ id: id ? String(id) : undefined, description: '', parent_region_id: null }),
  check(cloud, { id, parent_region_id: parent }) {
    if (parent === null) return;
    regions(cloud).require(parent);
    if (withDescendants(cloud, id).includes(parent)) {
      throw badRequest(`The specified parent region ${parent} would create a circular region hierarchy.`);
    }
  },
  remove({ cloud }, { id }) {
    const family = withDescendants(cloud, id);
    if (family.some((region) => endpoints(cloud).count('region_id', region) > 0)) {
      throw forbidden(`Unable to delete region ${id} because it or its child regions have associated endpoints.`);
    }
    for (const region of family) regions(cloud).delete(region);
  },
});

const serviceRoutes = entityRoutes<Service>({
  noun: 'Service',
  table: services,
  defaults: () => ({ name: '', enabled: true }),
  check: (_, service) => requireText(service as unknown as JsonObject, 'type'),
  remove({ cloud }, { id }) {
    for (const endpoint of endpoints(cloud).where('service_id', id)) endpoints(cloud).delete(endpoint.id);
  },
});

const endpointRoutes = entityRoutes<Endpoint>({
  noun: 'Endpoint',
  table: endpoints,
  indexed: ['service_id'],
  defaults: (_, { region }) => ({ region_id: region ? String(region) : null, enabled: true }),
  check(cloud, { interface: kind, url, service_id, region_id }) {
    if (!INTERFACES.includes(kind)) throw invalid('interface', `'${kind}' is not one of ${INTERFACES.join(', ')}`);
    if (!/^(\/|[a-z\d+.-]+:.)/i.test(url ?? '')) throw invalid('url', `'${url}' is not a URL`);
    if (!services(cloud).get(service_id)) throw badRequest('Expecting to find endpoint service_id in endpoint.');
    if (region_id && !regions(cloud).get(region_id))
      throw badRequest('Expecting to find endpoint region_id in endpoint.');
  },
  changed(_cloud, _before, { region_id }) {
    if (region_id === null) throw invalid('region_id', "None is not of type 'string'");
  },
  show: (cloud, endpoint) => ({ ...endpoint, region: endpoint.region_id, url: absoluteUrl(cloud, endpoint) }),
});

export const catalogRoutes: Route[] = [...regionRoutes, ...serviceRoutes, ...endpointRoutes];
