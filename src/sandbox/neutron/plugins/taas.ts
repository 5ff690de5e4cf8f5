import * as is from '../attributes.ts';
import { defineKind } from '../kind.ts';
import { portKind } from '../ports.ts';
import { deleteTapService } from './hooks.ts';
import { type PluginObject, tapFlows, tapServices } from './tables.ts';

const serviceKind = defineKind<PluginObject>({
  noun: 'TapService',
  path: '/taas/tap_services',
  key: 'tap_service',
  table: tapServices,
  bare: true,
  attributes: { ...is.named, port_id: { as: is.text, required: true } },
  create: (call, draft) => ({ ...draft, status: portKind.find(call, String(draft.port_id)).status }),
  cleanUp: (cloud, { id }) => deleteTapService(cloud, id),
});

const flowKind = defineKind<PluginObject>({
  noun: 'TapFlow',
  path: '/taas/tap_flows',
  key: 'tap_flow',
  table: tapFlows,
  bare: true,
  attributes: {
    ...is.named,
    tap_service_id: { as: is.text, required: true },
    source_port: { as: is.text, required: true },
    direction: { as: is.oneOf('IN', 'OUT', 'BOTH'), required: true },
    vlan_filter: { as: is.text, default: null },
  },
  create(call, draft) {
    serviceKind.find(call, String(draft.tap_service_id));
    return { ...draft, status: portKind.find(call, String(draft.source_port)).status };
  },
});

export const taasKinds = [serviceKind, flowKind];
