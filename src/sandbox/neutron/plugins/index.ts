import { l2gwKinds } from './l2gw.ts';
import { meteringKinds } from './metering.ts';
import { sfcKinds } from './sfc.ts';
import { taasKinds } from './taas.ts';
import { vpnKinds } from './vpn.ts';

export const PLUGIN_KINDS = [...vpnKinds, ...meteringKinds, ...taasKinds, ...l2gwKinds, ...sfcKinds];

export const PLUGIN_EXTENSIONS =
  'flow_classifier l2-gateway l2-gateway-connection metering sfc taas taas-vlan-filter vpnaas';
