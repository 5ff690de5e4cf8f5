import type { ObjectContext } from '../../../provider/context.ts';
import { objectKey } from '../../../provider/ordering.ts';
import { must, type PropsOf, prop } from '../../../provider/schema-builders.ts';
import { retryRaces } from '../errors.ts';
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

/** Memo key: the trunk was switched on only to change its sub-ports. */
const SWITCHED_ON = 'switched-on';

const subPortsOf = ({ sub_ports = [] }: Properties): SubPort[] =>
  sub_ports.map(({ port, ...rest }) => ({ port_id: port, ...rest }));

const without = (subPorts: readonly SubPort[], others: readonly SubPort[]): SubPort[] =>
  subPorts.filter(
    (each) => !others.some((other) => other.port_id === each.port_id && other.segmentation_id === each.segmentation_id),
  );

/** Neutron refuses to change the sub-ports of a trunk that is switched off, so such a trunk is switched on meanwhile. */
async function setSubPorts(
  ctx: ObjectContext,
  choose: (present: readonly SubPort[]) => readonly SubPort[],
): Promise<void> {
  const [neutron, path] = [ctx.cloud.service('neutron'), `/trunks/${ctx.id}`];
  const put = (action: string, body: object): Promise<unknown> =>
    retryRaces(ctx, () => neutron.put(path + action, body));
  const { trunk: live } = await neutron.get<{ trunk: Trunk }>(path);
  const wanted = choose(live.sub_ports);
  const [leaving, coming] = [without(live.sub_ports, wanted), without(wanted, live.sub_ports)];
  if (leaving.length + coming.length > 0 && !live.admin_state_up) {
    await ctx.memo.set(SWITCHED_ON, true);
    await put('', { trunk: { admin_state_up: true } });
  }
  if (leaving.length > 0) await put('/remove_subports', { sub_ports: leaving.map(({ port_id }) => ({ port_id })) });
  if (coming.length > 0) await put('/add_subports', { sub_ports: coming });
  if (!ctx.memo.get(SWITCHED_ON)) return;
  await put('', { trunk: { admin_state_up: false } });
  await ctx.memo.set(SWITCHED_ON, undefined);
}

export const trunk = neutronResource<typeof properties, Trunk>({
  type: 'OS::Neutron::Trunk',
  doc: 'Carries the traffic of several ports over one, each as a VLAN.',
  extensions: ['trunk'],
  properties,
  attributes: { port_id: { type: 'string', doc: 'Id of its parent port.' } },
  ordering: {
    holds: ({ port, sub_ports }) => [
      ...keyFor('trunk-port', port),
      ...(sub_ports ?? []).flatMap((each) => [...keyFor('trunk-port', each?.port), ...keyFor('port', each?.port)]),
    ],
    needs: ({ sub_ports }) => (sub_ports ?? []).flatMap((each) => objectKey(each?.port)),
    stepAside: {
      downtime: 'the sub-port carries no traffic for a while',
      survives: ({ port }, keys) => !keys.includes(`trunk-port:${port}`),
      release: (ctx, _given, keys) =>
        setSubPorts(ctx, (present) => present.filter(({ port_id }) => !keys.some((key) => key.endsWith(port_id)))),
      restore: (ctx, given) => setSubPorts(ctx, () => subPortsOf(given)),
    },
  },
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
      const changed = new Set(change.changed);
      if (changed.delete('sub_ports')) await setSubPorts(ctx, () => subPortsOf(change.after));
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
