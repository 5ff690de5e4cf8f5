import { type CloudState, neutronErrors, notFound, ok, route, type SandboxService } from '../kit/index.ts';
import { agentRoutes } from './agents.ts';
import { declareNeutron, seedNeutron } from './declared.ts';
import { floatingIpKind, portForwardingKind } from './floating-ips.ts';
import { networkKind } from './networks.ts';
import { PLUGIN_EXTENSIONS, PLUGIN_KINDS } from './plugins/index.ts';
import { portKind } from './ports.ts';
import { qosPolicyKind, qosRuleKinds } from './qos.ts';
import { QUOTA_NAMES, quotaRoutes } from './quotas.ts';
import { rbacPolicyKind } from './rbac.ts';
import { routerActions, routerKind } from './routers.ts';
import { securityGroupKind, securityGroupRuleKind } from './security-groups.ts';
import { segmentKind } from './segments.ts';
import { addressScopeKind, subnetPoolKind } from './subnet-pools.ts';
import { subnetKind } from './subnets.ts';
import { trunkActions, trunkKind } from './trunks.ts';

export const EXTENSIONS = `address-scope agent allowed-address-pairs binding dhcp_agent_scheduler dns-domain-ports
  dns-integration dvr ext-gw-mode external-net extra_dhcp_opt extraroute extraroute-atomic fip-port-details
  floating-ip-port-forwarding l2_adjacency l3-ha l3_agent_scheduler net-mtu net-mtu-writable network_availability_zone
  pagination port-security project-id provider qos qos-bw-limit-direction qos-bw-minimum-ingress qos-fip qos-pps-minimum
  quota_details quotas rbac-policies revision-if-match router router_availability_zone security-group segment
  standard-attr-description standard-attr-revisions standard-attr-tag standard-attr-timestamp stateful-security-group
  subnet_allocation trunk trunk-details uplink-status-propagation ${PLUGIN_EXTENSIONS}`.split(/\s+/);

const extensionsOf = (cloud: CloudState): { alias: string }[] =>
  EXTENSIONS.filter((alias) => !cloud.faults.settings.missingExtensions?.includes(alias)).map((alias) => ({
    alias,
    name: alias,
    description: '',
    links: [],
  }));

const extensionRoutes = [
  route('listExtensions', 'GET /extensions', ({ cloud }) => ok({ extensions: extensionsOf(cloud) })),
  route('getExtension', 'GET /extensions/:alias', ({ cloud, params }) => {
    const extension = extensionsOf(cloud).find(({ alias }) => alias === params.alias);
    if (!extension) throw notFound(`Extension with alias ${params.alias} does not exist`);
    return ok({ extension });
  }),
];

const KINDS = [
  ...[networkKind, segmentKind, subnetKind, portKind, trunkKind, routerKind, floatingIpKind, portForwardingKind],
  ...[securityGroupKind, securityGroupRuleKind, addressScopeKind, subnetPoolKind, rbacPolicyKind, qosPolicyKind],
  ...qosRuleKinds,
  ...PLUGIN_KINDS,
];

export const neutron: SandboxService = {
  name: 'neutron',
  type: 'network',
  root: '/v2.0',
  rootInCatalog: false,
  errors: neutronErrors,
  routes: [
    ...KINDS.flatMap((kind) => kind.routes),
    ...routerActions,
    ...trunkActions,
    ...quotaRoutes,
    ...agentRoutes,
    ...extensionRoutes,
  ],
  quotas: QUOTA_NAMES,
  seed: seedNeutron,
  declare: declareNeutron,
};
