import { pending, ResourceFailure } from '../../provider/context.ts';
import { byName, recoveryByName, restResource } from '../../provider/rest/rest-resource.ts';
import { prop } from '../../provider/schema-builders.ts';
import { neutronClashes } from '../neutron/keys.ts';
import {
  datastoreProblems,
  FAILED,
  flavorProp,
  isBusy,
  longText,
  networksProp,
  nicHolds,
  nicNeeds,
  nicProblems,
  READY,
  sizeProp,
  TROVE,
  wireNics,
} from './common.ts';

type Cluster = {
  readonly id: string;
  readonly name: string;
  readonly task: { readonly name: string; readonly description: string };
  readonly instances: readonly { readonly id: string; readonly status?: string }[];
  /** Newer releases give each address as a map. */
  readonly ip?: readonly (string | { readonly address: string })[];
};

const properties = {
  name: prop.string({ constraints: longText, doc: 'Name to show. By default, a generated one.' }),
  datastore_type: prop.string({
    required: true,
    constraints: longText,
    doc: 'The kind of database. It must support clusters.',
  }),
  datastore_version: prop.string({ required: true, constraints: longText, doc: 'Its version.' }),
  instances: prop.listOf(
    prop.mapOf(
      {
        flavor: prop.idOf('trove.flavor', flavorProp),
        volume_size: prop.integer(sizeProp),
        networks: networksProp,
        availability_zone: prop.string({ doc: 'The zone of its server.' }),
      },
      { doc: 'One member.' },
    ),
    { required: true, doc: 'Its members.' },
  ),
};

function unhealthy({ id, instances }: Cluster): string | undefined {
  const failed = instances.find(({ status = '' }) => FAILED.includes(status));
  return failed && `instance ${failed.id} of cluster ${id} is ${failed.status}`;
}

export const cluster = restResource<typeof properties, Cluster>({
  type: 'OS::Trove::Cluster',
  doc: 'A cluster of managed database servers.',
  properties,
  attributes: {
    instances: {
      type: 'list',
      doc: "Its members' ids.",
      get: async ({ read }) => (await read()).instances.map(({ id }) => id),
    },
    ip: {
      type: 'list',
      doc: 'The addresses that clients use.',
      get: async ({ read }) => (await read()).ip?.map((each) => (typeof each === 'string' ? each : each.address)) ?? [],
    },
  },
  api: {
    service: TROVE,
    path: '/clusters',
    key: 'cluster',
    marker: byName,
    isRetryable: isBusy,
    body: async ({ name }, { ctx, properties: { datastore_type, datastore_version, instances } }) => ({
      name: name || ctx.physicalName,
      datastore: { type: datastore_type, version: datastore_version },
      instances: await Promise.all(
        instances.map(async ({ flavor, volume_size, networks, availability_zone }) => ({
          flavorRef: flavor,
          volume: { size: volume_size },
          nics: networks.length > 0 ? await wireNics(ctx.cloud, networks) : undefined,
          availability_zone: availability_zone || undefined,
        })),
      ),
    }),
  },
  validate: ({ instances = [] }, presence) =>
    instances.flatMap((member, index) => nicProblems(member?.networks, presence, ['instances', index, 'networks'])),
  preflight: ({ cloud }, { datastore_type, datastore_version }) =>
    datastoreProblems(cloud, datastore_type, datastore_version),
  dataLoss: () => "the cluster's databases",
  ordering: {
    holds: ({ instances = [] }) => instances.flatMap((member) => nicHolds(member?.networks)),
    clashes: neutronClashes,
    needs: ({ instances = [] }, view) => instances.flatMap((member) => nicNeeds(member?.networks, view)),
  },
  override(rest) {
    const byItsName = recoveryByName(rest);
    return {
      ...byItsName,
      update: undefined,
      unhealthy,
      observe: ({ name }) => ({ name }),
      async ready(ctx, given) {
        await byItsName.ready(ctx, given);
        return ctx.until(`cluster ${ctx.id} to be ready`, async () => {
          const live = await rest.read(ctx, given);
          const failure = live ? unhealthy(live) : `cluster ${ctx.id} has disappeared`;
          if (!live || failure) throw new ResourceFailure(failure as string);
          const ready = live.instances.filter(({ status = '' }) => READY.includes(status)).length;
          if (live.task.name === 'NONE' && ready === live.instances.length) return live;
          return pending(`${ready} of ${live.instances.length} instances are ready, and its task is ${live.task.name}`);
        });
      },
    };
  },
});
