import { conflict, type HttpError, notFound, ok, type Reply, type Request, route } from '../kit/index.ts';
import * as is from './attributes.ts';
import { type Call, defineKind, revise } from './kind.ts';
import { portKind } from './ports.ts';
import { ports, type SubPort, type Trunk, trunks } from './tables.ts';

const subPortFields = { port_id: is.text, segmentation_type: is.oneOf('vlan', 'inherit'), segmentation_id: is.integer };
const subPortList = is.listOf(is.shape(subPortFields));

function withSubPorts(trunk: Trunk, sub_ports: readonly SubPort[]): Trunk {
  return { ...trunk, sub_ports, claims: [trunk.port_id, ...sub_ports.map((each) => each.port_id)] };
}

function add(call: Call, trunk: Trunk, added: readonly SubPort[]): Trunk {
  let result = trunk;
  for (const subPort of added) {
    const { port_id, segmentation_type, segmentation_id } = subPort;
    const { device_id } = portKind.find(call, port_id);
    if (result.claims.includes(port_id) || trunks(call.cloud).count('claims', port_id) > 0)
      throw conflict(`Port ${port_id} is in use by another trunk.`, 'TrunkPortInUse');
    if (device_id) throw conflict(`Port ${port_id} already has an attached device ${device_id}.`, 'PortInUse');
    if (result.sub_ports.some((other) => other.segmentation_id === segmentation_id))
      throw conflict(
        `segmentation_type ${segmentation_type} and segmentation_id ${segmentation_id} already in use on trunk ${trunk.id}.`,
        'DuplicateSubPort',
      );
    result = withSubPorts(result, [...result.sub_ports, subPort]);
  }
  return result;
}

const disabled = ({ id }: Trunk): HttpError => conflict(`Trunk ${id} is currently disabled.`, 'TrunkDisabled');

function remove(_call: Call, trunk: Trunk, removed: readonly SubPort[]): Trunk {
  const absent = removed.find(({ port_id }) => !trunk.sub_ports.some((each) => each.port_id === port_id));
  if (absent) throw notFound(`SubPort ${absent.port_id} on trunk ${trunk.id} could not be found.`, 'SubPortNotFound');
  return withSubPorts(
    trunk,
    trunk.sub_ports.filter((each) => !removed.some(({ port_id }) => port_id === each.port_id)),
  );
}

export const trunkKind = defineKind<Trunk>({
  noun: 'Trunk',
  path: '/trunks',
  key: 'trunk',
  table: trunks,
  counted: true,
  hidden: ['claims'],
  attributes: {
    ...is.named,
    admin_state_up: is.adminState,
    port_id: { as: is.text, required: true },
    sub_ports: { as: subPortList, default: [] },
  },
  view: ({ cloud }, trunk) => ({ status: ports(cloud).get(trunk.port_id)?.status }),
  create(call, draft) {
    const { id } = portKind.find(call, draft.port_id);
    if (trunks(call.cloud).count('claims', id) > 0)
      throw conflict(`Port ${id} is currently in use and is not eligible for use as a parent port.`, 'ParentPortInUse');
    return add(call, withSubPorts(draft, []), draft.sub_ports);
  },
  inUse: (_cloud, trunk) => (trunk.admin_state_up ? undefined : disabled(trunk)),
});

const subPortAction =
  (change: typeof add, convert: is.Convert) =>
  (request: Request<'id'>): Reply => {
    const trunk = trunkKind.find(request, request.params.id);
    const given = is.converted('sub_ports', convert, request.body.sub_ports) as SubPort[];
    if (!trunk.admin_state_up) throw disabled(trunk);
    return ok(trunkKind.view(request, revise(request.cloud, trunks, trunk.id, change(request, trunk, given))));
  };

export const trunkActions = [
  route('addSubPorts', 'PUT /trunks/:id/add_subports', subPortAction(add, subPortList)),
  route(
    'removeSubPorts',
    'PUT /trunks/:id/remove_subports',
    subPortAction(remove, is.listOf(is.shape(subPortFields, ['port_id']))),
  ),
];
