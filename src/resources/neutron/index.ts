import { lookupOf } from '../../openstack/find.ts';
import type { Lookup, ResourceModule } from '../../provider/resource-type.ts';
import {
  floatingIp,
  floatingIpAssociation,
  novaFloatingIp,
  novaFloatingIpAssociation,
} from './floating-ips/floating-ip.ts';
import { portForward } from './floating-ips/port-forward.ts';
import { net, providerNet } from './networks/net.ts';
import { segment } from './networks/segment.ts';
import { subnet } from './networks/subnet.ts';
import { addressScope, subnetPool } from './networks/subnet-pool.ts';
import { port } from './ports/port.ts';
import { trunk } from './ports/trunk.ts';
import { qosPolicy, qosRules } from './qos.ts';
import { quota, remainingQuota } from './quota.ts';
import { rbacPolicy } from './rbac-policy.ts';
import { extraRoute, extraRouteSet } from './routers/extra-routes.ts';
import { router } from './routers/router.ts';
import { routerGateway, routerInterface } from './routers/router-interface.ts';
import { securityGroup } from './security-groups/security-group.ts';
import { securityGroupRule } from './security-groups/security-group-rule.ts';

const named = (noun: string, path: string, nameField?: string): Lookup =>
  lookupOf({ service: 'neutron', noun, path, nameField });

const network = named('network', '/networks');

export default {
  types: [
    net,
    providerNet,
    segment,
    subnet,
    subnetPool,
    addressScope,
    port,
    trunk,
    router,
    routerInterface,
    routerGateway,
    extraRoute,
    extraRouteSet,
    floatingIp,
    floatingIpAssociation,
    portForward,
    novaFloatingIp,
    novaFloatingIpAssociation,
    securityGroup,
    securityGroupRule,
    qosPolicy,
    ...qosRules,
    rbacPolicy,
    quota,
  ],
  lookups: {
    'neutron.network': network,
    'nova.network': network,
    'neutron.subnet': named('subnet', '/subnets'),
    'neutron.port': named('port', '/ports'),
    'neutron.router': named('router', '/routers'),
    'neutron.floatingip': named('floating IP', '/floatingips', 'floating_ip_address'),
    'neutron.security_group': named('security group', '/security-groups'),
    'neutron.qos_policy': named('QoS policy', '/qos/policies'),
    'neutron.segment': named('segment', '/segments'),
    'neutron.subnetpool': named('subnet pool', '/subnetpools'),
    'neutron.address_scope': named('address scope', '/address-scopes'),
  },
  quotas: { neutron: remainingQuota },
  discover: async (project) => (await import('./discover/index.ts')).discoverNeutron(project),
} satisfies ResourceModule;
