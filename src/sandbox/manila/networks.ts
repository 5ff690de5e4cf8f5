import type { JsonObject } from '../../runtime/json.ts';
import {
  badRequest,
  bodyOf,
  collection,
  conflict,
  forbidden,
  ok,
  owns,
  type Request,
  type Route,
  route,
  withDetailList,
} from '../kit/index.ts';
import { type Entry, pick, pickAll, type ShareNetwork, securityServices, shareNetworks, shares } from './tables.ts';

const SERVICE_FIELDS = ['name', 'description', 'server', 'dns_ip', 'domain', 'user', 'password'];
const NETWORK_FIELDS = ['name', 'description', 'neutron_net_id', 'neutron_subnet_id'];
/** Manila learns these from Neutron when it makes the first share server. */
const LEARNT_FIELDS = ['cidr', 'ip_version', 'network_type', 'segmentation_id'];

const statuses = { create: 200, delete: 202 };
const identity = ({ cloud, caller }: Request<string>): Entry => ({
  id: cloud.random.uuid(),
  project_id: caller.projectId,
});
const hasShares = ({ cloud }: Request<string>, id: string): boolean => shares(cloud).count('share_network_id', id) > 0;

function allowOnlyLabels(input: JsonObject, what: string): void {
  if (Object.keys(input).every((field) => field === 'name' || field === 'description')) return;
  throw forbidden(
    `Cannot update ${what}. It is used by share servers. Only 'name' and 'description' fields are available for update.`,
  );
}

const serviceRoutes = collection<Entry>({
  noun: 'SecurityService',
  path: '/security-services',
  key: 'security_service',
  table: securityServices,
  statuses,
  visible({ cloud, caller, query }, service) {
    const network = query.get('share_network_id');
    return network
      ? shareNetworks(cloud).require(network).security_services.includes(service.id)
      : owns(caller, service);
  },
  create: (request, input) => ({ ...identity(request), ...pickAll(input, ['type', ...SERVICE_FIELDS]), status: 'new' }),
  update(request, { id }, input) {
    const networks = shareNetworks(request.cloud).where('security_services', id);
    if (networks.some((network) => hasShares(request, network.id))) allowOnlyLabels(input, `security service ${id}`);
    return pick(input, SERVICE_FIELDS);
  },
  remove({ cloud }, { id }) {
    if (shareNetworks(cloud).count('security_services', id) > 0)
      throw forbidden('Cannot delete security service. It is assigned to share network(s)');
  },
});

const networkRoutes = collection<ShareNetwork>({
  noun: 'ShareNetwork',
  path: '/share-networks',
  key: 'share_network',
  table: shareNetworks,
  statuses,
  view: (_request, { security_services: _, ...network }) => network,
  create(request, input) {
    if (Boolean(input.neutron_net_id) !== Boolean(input.neutron_subnet_id))
      throw badRequest(
        'When creating a new share network subnet you need to specify both neutron_net_id and neutron_subnet_id or none of them.',
      );
    return {
      ...identity(request),
      ...pickAll(input, NETWORK_FIELDS),
      ...pickAll({}, LEARNT_FIELDS),
      security_services: [],
    };
  },
  update(request, { id }, input) {
    if (hasShares(request, id)) allowOnlyLabels(input, `share network ${id}`);
    return pick(input, NETWORK_FIELDS);
  },
  remove(request, { id }) {
    if (hasShares(request, id)) throw conflict(`Can not delete share network ${id}, it has shares.`);
  },
});

function serviceAction(name: string, action: string, change: (present: Entry[], service: Entry) => Entry[]): Route {
  return route(
    name,
    'POST /share-networks/:id/action',
    (request) => {
      const { cloud, caller, params } = request;
      const { id, security_services } = shareNetworks(cloud).require(params.id, (row) => owns(caller, row));
      if (hasShares(request, id)) throw forbidden('Cannot change security services. Share network is used.');
      const service = securityServices(cloud).require(String(bodyOf(request, action).security_service_id));
      const present = security_services.map((each) => securityServices(cloud).require(each));
      shareNetworks(cloud).update(id, { security_services: change(present, service).map((each) => each.id) });
      return ok({ share_network: { id } });
    },
    { action },
  );
}

export const shareNetworkRoutes: Route[] = [
  ...withDetailList(serviceRoutes),
  ...withDetailList(networkRoutes),
  serviceAction('addSecurityService', 'add_security_service', (present, service) => {
    if (!present.some(({ type }) => type === service.type)) return [...present, service];
    throw conflict(
      `Cannot add security service to share network. Security service with '${service.type}' type already added.`,
    );
  }),
  serviceAction('removeSecurityService', 'remove_security_service', (present, { id }) =>
    present.filter((each) => each.id !== id),
  ),
];
