import { split } from 'shlex';
import { neutronApi } from '../../openstack/neutron.ts';
import { ResourceFailure } from '../../provider/context.ts';
import { objectKey } from '../../provider/ordering.ts';
import { exactlyOneIn, problemIf } from '../../provider/problems.ts';
import { inMap, type RestObject, restResource } from '../../provider/rest/rest-resource.ts';
import { must, prop } from '../../provider/schema-builders.ts';
import { addressKeys, keyFor, neutronClashes, subnetKey } from '../neutron/keys.ts';
import { plainTextMap } from '../text-map.ts';
import { ZUN } from './api.ts';
import { type Addresses, networkFields, observeNetworks, sendNetworks, setNetworks } from './networks.ts';

const mountFields = {
  mount_path: prop.string({ required: true, doc: 'Where the container sees it.' }),
  volume_id: prop.idOf('cinder.volume', { doc: 'An existing volume.' }),
  volume_size: prop.integer({ doc: 'Size in GB of a new volume, which is deleted with the container.' }),
};

const RESTART_POLICY = /^(no|always|unless-stopped|on-failure(:\d*)?)$/;

function sendRestartPolicy(policy: string): { Name?: string; MaximumRetryCount: string } | undefined {
  const [Name, count] = policy.split(':');
  return Name ? { Name, MaximumRetryCount: count || '0' } : undefined;
}

function quotingError(command = ''): string | undefined {
  try {
    split(command);
    return undefined;
  } catch (error) {
    return (error as Error).message;
  }
}

const addressesOf = (live: RestObject): Addresses => (live.addresses ?? {}) as Addresses;

export const container = restResource({
  type: 'OS::Zun::Container',
  doc: 'A running container.',
  properties: {
    name: prop.string({ updatable: true, doc: 'Its name; one is generated if none is given.' }),
    image: prop.string({ required: true, doc: 'Its image.' }),
    image_driver: prop.string({ constraints: [must.oneOf('docker', 'glance')], doc: 'Where the image comes from.' }),
    image_pull_policy: prop.string({
      constraints: [must.oneOf('ifnotpresent', 'always', 'never')],
      doc: 'When the host fetches the image. By default only administrators may set this.',
    }),
    command: prop.string({ doc: 'The command to run. It is split into words as a shell would split it.' }),
    workdir: prop.string({ doc: "The command's working directory." }),
    environment: prop.map({ doc: 'Environment variables.' }),
    hostname: prop.string({ doc: 'Its host name.' }),
    labels: prop.map({ doc: 'Keys and values to store with it.' }),
    hints: prop.map({ doc: 'Hints for the scheduler.' }),
    cpu: prop.number({ updatable: true, doc: 'How many virtual processors it may use.' }),
    memory: prop.integer({ updatable: true, doc: 'Its memory in MiB.' }),
    restart_policy: prop.string({ doc: '`no`, `always`, `unless-stopped`, `on-failure` or `on-failure:COUNT`.' }),
    interactive: prop.boolean({ doc: 'Whether its standard input stays open.' }),
    tty: prop.boolean({ doc: 'Whether it gets a terminal. By default the same as `interactive`.' }),
    security_groups: prop.list({
      default: [],
      doc: 'Names or ids of the security groups for the ports that Zun makes.',
    }),
    mounts: prop.listOf(prop.mapOf(mountFields, { doc: 'A volume.' }), { doc: 'Cinder volumes to mount.' }),
    networks: prop.listOf(prop.mapOf(networkFields, { doc: 'An interface.' }), {
      updatable: true,
      doc: 'Its interfaces, at most one on each network. By default Zun chooses a network.',
    }),
  },
  attributes: {
    name: { type: 'string', doc: 'Its name.' },
    addresses: {
      type: 'map',
      doc: "Its addresses, under both their network's id and its name.",
      async get({ ctx, read }) {
        const byId = addressesOf(await read());
        const all = new Map(Object.entries(byId));
        for (const [id, addresses] of Object.entries(byId)) {
          const name = (await neutronApi(ctx.cloud).find('network', id))?.name;
          if (name) all.set(name, [...(all.get(name) ?? []), ...addresses]);
        }
        return Object.fromEntries(all);
      },
    },
  },
  validate: ({ command, restart_policy: policy, mounts, networks = [] }, presence) => [
    ...problemIf(quotingError(command), 'command', `command cannot be split into words: ${quotingError(command)}`),
    ...problemIf(
      policy && !RESTART_POLICY.test(policy),
      'restart_policy',
      `restart_policy "${policy}" is not one of no, always, unless-stopped, on-failure and on-failure:COUNT`,
    ),
    ...exactlyOneIn(mounts, presence, 'mounts', ['volume_id', 'volume_size']),
    ...networks.flatMap((entry, index) => {
      const mayHave = (key: 'network' | 'port'): boolean =>
        Boolean(entry?.[key]) || !presence.known('networks', index, key);
      return [
        ...problemIf(
          !mayHave('network') && !mayHave('port'),
          ['networks', index],
          'one of network and port must be given',
        ),
        ...problemIf(
          entry?.port && entry.fixed_ip,
          ['networks', index],
          'fixed_ip cannot be given with port: set the address on the port',
        ),
      ];
    }),
  ],
  assess({ before, after }) {
    const removed = (['cpu', 'memory'] as const).find((limit) => before[limit] !== undefined && !(limit in after));
    return removed ? { replace: `Zun cannot return ${removed} to its default` } : {};
  },
  dataLoss: () => 'the container is deleted with its files and the volumes that Zun made for it',
  ordering: {
    holds: ({ networks = [], mounts = [] }) => [
      ...networks.flatMap((each) => [
        ...keyFor('port', each?.port),
        ...addressKeys(each?.network, [{ ip_address: each?.fixed_ip }]),
      ]),
      ...mounts.flatMap((each) => keyFor('volume', each?.volume_id)),
    ],
    clashes: neutronClashes,
    needs: ({ networks = [] }) =>
      networks.flatMap((each) => (each?.port ? objectKey(each.port) : subnetKey(each?.network))),
  },
  api: {
    ...ZUN,
    path: '/containers',
    noun: 'container',
    idField: 'uuid',
    updateMethod: 'PATCH',
    query: { create: { run: 'true' }, delete: { stop: 'true' } },
    marker: inMap('labels'),
    status: {
      ready: ['Running', 'Stopped', 'Paused'],
      failed: ['Error', 'Dead', 'Deleted'],
      deleting: ['Deleting'],
      deleteFailed: ['Error'],
      reason: (live) => live.status_reason as string | undefined,
    },
    fields: {
      command: { send: (command) => (command ? split(command) : undefined), ordered: true },
      environment: { send: plainTextMap },
      labels: { send: plainTextMap },
      restart_policy: { send: sendRestartPolicy },
      // Zun shows ids for names, and the default group for none.
      security_groups: { send: (groups) => (groups.length > 0 ? groups : undefined), observe: false },
      mounts: {
        send: (all) =>
          all.map((each) => ({
            destination: each.mount_path,
            source: each.volume_id || undefined,
            size: each.volume_size || undefined,
          })),
      },
      networks: {
        wire: 'nets',
        send: sendNetworks,
        observe: (live, { networks }) => observeNetworks(addressesOf(live), networks),
      },
    },
    body: (body, { properties: { tty, interactive }, change }) =>
      change ? { ...body, nets: undefined } : { ...body, tty: tty ?? interactive },
    async finish(live, { ctx, properties, change }) {
      if (change || !properties.interactive || live.status !== 'Stopped') return live;
      throw new ResourceFailure(`container ${ctx.id} is interactive, but has stopped`);
    },
  },
  override: (rest) => ({
    async update(ctx, change) {
      const { after, changed } = change;
      if (changed.has('networks'))
        await setNetworks(ctx, after.networks, async () => addressesOf(await rest.settled(ctx, after)));
      return rest.update(ctx, change);
    },
  }),
});
