import { neutronApi } from '../../../openstack/neutron.ts';
import type { ObjectContext } from '../../../provider/context.ts';
import { must, type PropsOf, prop } from '../../../provider/schema-builders.ts';
import { keyFor } from '../keys.ts';
import { BUILT, neutronResource } from '../neutron-resource.ts';
import * as common from '../schema.ts';

type SubPort = { readonly port_id: string; readonly segmentation_type: string; readonly segmentation_id: number };
type Trunk = { readonly admin_state_up: boolean; readonly sub_ports: readonly SubPort[] };

const subPort = prop.mapOf(
  {
    port: common.idOf('neutron.port', { required: true, doc: 'The port.' }),
    segmentation_type: prop.string({
      required: true,
      constraints: [must.oneOf('vlan')],
      doc: 'How its frames are marked.',
    }),
    segmentation_id: prop.integer({
      required: true,
      constraints: [must.range(1, 4094)],
      doc: 'Its VLAN id in the guest.',
    }),
  },
  { doc: 'A sub-port.' },
);

const properties = {
  name: common.name,
  description: common.description,
  port: common.idOf('neutron.port', {
    required: true,
    immutable: true,
    doc: 'Parent port, which the server plugs into.',
  }),
  sub_ports: prop.listOf(subPort, { updatable: true, doc: 'Ports whose traffic the parent carries.' }),
  admin_state_up: prop.boolean({ updatable: true, doc: 'False locks its sub-ports against change.' }),
};

type Properties = PropsOf<typeof properties>;

const subPortsOf = ({ sub_ports = [] }: Properties): SubPort[] =>
  sub_ports.map(({ port, ...rest }) => ({ port_id: port, ...rest }));

const without = (subPorts: readonly SubPort[], others: readonly SubPort[]): SubPort[] =>
  subPorts.filter(
    (each) => !others.some((other) => other.port_id === each.port_id && other.segmentation_id === each.segmentation_id),
  );

async function changeSubPorts(
  { cloud, id }: ObjectContext,
  present: readonly SubPort[],
  wanted: readonly SubPort[],
): Promise<void> {
  const api = neutronApi(cloud);
  const [leaving, coming] = [without(present, wanted), without(wanted, present)];
  if (leaving.length > 0)
    await api.act('trunk', id, 'remove_subports', { sub_ports: leaving.map(({ port_id }) => ({ port_id })) });
  if (coming.length > 0) await api.act('trunk', id, 'add_subports', { sub_ports: coming });
}

export const trunk = neutronResource<typeof properties, Trunk>({
  type: 'OS::Neutron::Trunk',
  doc: 'Carries the traffic of several ports over one, each as a VLAN.',
  extensions: ['trunk'],
  properties,
  attributes: { port_id: { type: 'string', doc: 'Id of its parent port.' } },
  holds: ({ port, sub_ports = [] }) =>
    [port, ...sub_ports.map((each) => each?.port)].flatMap((id) => keyFor('trunk-port', id)),
  usage: () => ({ 'neutron.trunk': 1 }),
  api: {
    path: '/trunks',
    key: 'trunk',
    status: BUILT,
    deletesAtOnce: true,
    fields: {
      port: 'port_id',
      admin_state_up: { reset: true },
      sub_ports: {
        send: (_subPorts, all) => subPortsOf(all),
        observe: ({ sub_ports }) => sub_ports.map(({ port_id, ...rest }) => ({ port: port_id, ...rest })),
      },
    },
  },
  override: (rest) => ({
    async update(ctx, change) {
      const { after } = change;
      const changed = new Set(change.changed);
      if (changed.delete('sub_ports')) {
        const live = await rest.read(ctx, after);
        if (live?.admin_state_up === false) await rest.write(ctx, after, { admin_state_up: true });
        await changeSubPorts(ctx, live?.sub_ports ?? [], subPortsOf(after));
        if (after.admin_state_up === false) changed.add('admin_state_up');
      }
      return rest.update(ctx, { ...change, changed });
    },
    async delete(ctx, given) {
      // Neutron does not delete a trunk that is switched off.
      const live = await rest.read(ctx, given);
      if (live?.admin_state_up === false) await rest.write(ctx, given, { admin_state_up: true });
      await rest.delete(ctx, given);
    },
  }),
});
