import type { JsonObject } from '../../../runtime/json.ts';
import { type Owned, table } from '../tables.ts';

/** An object of one of Neutron's optional plug-ins. Its other fields are those on the wire. */
export type PluginObject = Owned & JsonObject;

const pluginTable = table<PluginObject>;

export const vpnServices = pluginTable('vpnservice', 'VPNService');
export const ikePolicies = pluginTable('ikepolicy', 'IKEPolicy');
export const ipsecPolicies = pluginTable('ipsecpolicy', 'IPsecPolicy');
export const siteConnections = pluginTable('ipsec_site_connection', 'IPsecSiteConnection');
export const meteringLabels = pluginTable('metering_label', 'Metering Label');
export const meteringRules = pluginTable('metering_label_rule', 'Metering Label Rule');
export const tapServices = pluginTable('tap_service', 'Tap Service');
export const tapFlows = pluginTable('tap_flow', 'Tap Flow');
export const l2Gateways = pluginTable('l2_gateway', 'L2 Gateway');
export const l2Connections = pluginTable('l2_gateway_connection', 'L2 Gateway Connection');
export const flowClassifiers = pluginTable('flow_classifier', 'Flow Classifier');
export const portPairs = pluginTable('port_pair', 'Port Pair');
export const portPairGroups = pluginTable('port_pair_group', 'Port Pair Group');
export const portChains = pluginTable('port_chain', 'Port Chain');
