import type { Json } from '../../../runtime/json.ts';
import { conflict, notFound } from '../../kit/index.ts';
import { findNetwork } from '../access.ts';
import * as is from '../attributes.ts';
import { defineKind } from '../kind.ts';
import { l2Connections, l2Gateways, type PluginObject } from './tables.ts';

type Device = { device_name: string; interfaces: { name: string; segmentation_id?: Json[] }[] };
type Gateway = PluginObject & { readonly devices: readonly Device[] };

const switchInterface = is.shape({ name: is.text, segmentation_id: is.listOf(is.integer) }, ['name']);
const device = is.shape({ device_name: is.text, interfaces: is.listOf(switchInterface) });

const devicesOf = (gateway: Partial<PluginObject>): Gateway['devices'] => (gateway as Gateway).devices ?? [];
const hasVlans = (gateway: Partial<PluginObject>): boolean =>
  devicesOf(gateway).some(({ interfaces }) => interfaces.some(({ segmentation_id }) => segmentation_id));

const gatewayKind = defineKind<PluginObject>({
  noun: 'L2Gateway',
  path: '/l2-gateways',
  key: 'l2_gateway',
  table: l2Gateways,
  bare: true,
  admin: 'writes',
  attributes: { name: is.optionalText, devices: { as: is.listOf(device), required: true, put: true } },
  view: (_call, gateway) => ({
    devices: devicesOf(gateway).map(({ device_name, interfaces }) => ({
      device_name,
      interfaces: interfaces.map(({ name, segmentation_id = [] }) => ({ name, segmentation_id })),
    })),
  }),
  // An update replaces the interfaces of the devices that it names, and leaves the other devices.
  update(_call, before, changes) {
    const devices = new Map(devicesOf(before).map((each) => [each.device_name, each]));
    for (const each of devicesOf(changes)) {
      if (!devices.has(each.device_name))
        throw notFound(`Device ${each.device_name} could not be found`, 'L2GatewayDeviceNotFound');
      devices.set(each.device_name, each);
    }
    if (changes.devices && hasVlans(changes) !== hasVlans(before))
      throw is.invalidInput('segmentation ids cannot be added to or removed from a gateway');
    return { ...changes, devices: [...devices.values()] };
  },
  inUse: (cloud, { id }) =>
    l2Connections(cloud).count('l2_gateway_id', id) > 0
      ? conflict(`L2 Gateway '${id}' still has active mappings with one or more neutron networks.`, 'L2GatewayInUse')
      : undefined,
});

const connectionKind = defineKind<PluginObject>({
  noun: 'L2GatewayConnection',
  path: '/l2-gateway-connections',
  key: 'l2_gateway_connection',
  table: l2Connections,
  bare: true,
  admin: 'writes',
  attributes: {
    l2_gateway_id: { as: is.text, required: true },
    network_id: { as: is.text, required: true },
    segmentation_id: { as: is.integer, default: '' },
  },
  create(call, draft) {
    const gateway = gatewayKind.find(call, String(draft.l2_gateway_id));
    const network = findNetwork(call, String(draft.network_id));
    if (hasVlans(gateway) === Boolean(draft.segmentation_id))
      throw is.invalidInput('a segmentation id must be given either for the gateway or for the connection');
    const others = l2Connections(call.cloud).where('l2_gateway_id', gateway.id);
    if (!others.some(({ network_id }) => network_id === network.id)) return draft;
    throw conflict(`The mapping already exists on gateway ${gateway.id}.`, 'L2GatewayConnectionExists');
  },
});

export const l2gwKinds = [gatewayKind, connectionKind];
