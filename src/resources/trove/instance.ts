import { type Context, type ObjectContext, pending, ResourceFailure } from '../../provider/context.ts';
import type { LeafType } from '../../provider/resource-type.ts';
import {
  type Body,
  byName,
  type RestLifecycle,
  recoveryByName,
  restResource,
} from '../../provider/rest/rest-resource.ts';
import type { JsonObject } from '../../runtime/json.ts';
import { adoptParts, ensurePart } from '../adoptable-parts.ts';
import { neutronClashes } from '../neutron/keys.ts';
import { datastoreProblems, FAILED, isBusy, nicHolds, nicNeeds, READY, TROVE, wireNics } from './common.ts';
import { observeContents, updateContents, wireUser } from './contents.ts';
import { assessInstance, type InstanceProperties, instanceProperties, validateInstance } from './instance-schema.ts';

export type Instance = {
  readonly id: string;
  readonly name: string;
  readonly status: string;
  readonly operating_status?: string;
  readonly flavor: { readonly id: string };
  readonly volume?: { readonly size: number };
  readonly hostname?: string;
  readonly ip?: readonly string[];
  readonly links: readonly { readonly rel: string; readonly href: string }[];
  readonly fault?: { readonly message: string };
};

type Rest = RestLifecycle<InstanceProperties, Instance>;

/** Without Trove's DNS support an instance has only addresses. */
export const hostOf = ({ hostname, ip }: Instance): string | undefined => hostname ?? ip?.[0];

/** When Trove's task manager fails during a build, it records a fault and leaves the instance in BUILD for good. */
const isStuck = ({ status, fault }: Instance): boolean => status === 'BUILD' && fault !== undefined;

async function awaitBuild(rest: Rest, ctx: ObjectContext, properties: InstanceProperties): Promise<void> {
  await ctx.until(`database instance ${ctx.id} to be built`, async () => {
    const live = await rest.read(ctx, properties);
    if (live && isStuck(live)) throw new ResourceFailure(`database instance ${ctx.id} failed: ${live.fault?.message}`);
    return live?.status === 'BUILD' ? pending('it is BUILD') : true;
  });
}

async function createBody(ctx: Context, properties: InstanceProperties): Promise<Body> {
  const { name, flavor, size, datastore_type: type, datastore_version: version, databases, users } = properties;
  const { availability_zone, restore_point, replica_of, networks } = properties;
  const nics = networks.length > 0 ? await wireNics(ctx.cloud, networks) : undefined;
  const common = { name: name || ctx.physicalName, availability_zone: availability_zone || undefined, nics };
  // Trove gives a replica its source's flavor, size and datastore, and refuses a request that names them.
  if (replica_of) return { ...common, replica_of };
  return {
    ...common,
    flavorRef: flavor,
    volume: { size },
    datastore: type ? { type, version: version || undefined } : undefined,
    databases,
    users: users.map(wireUser),
    restorePoint: restore_point ? { backupRef: restore_point } : undefined,
  };
}

/** Trove reports ACTIVE again after a resize that it has rolled back, so the result is checked. */
async function resize(
  rest: Rest,
  ctx: ObjectContext,
  properties: InstanceProperties,
  known: Instance,
): Promise<Instance> {
  const { flavor, size } = properties;
  const steps = [
    {
      what: `the flavor ${flavor}`,
      body: { flavorRef: flavor },
      isDone: (live: Instance) => String(live.flavor.id) === flavor,
    },
    {
      what: `${size} GiB`,
      body: { volume: { size } },
      isDone: (live: Instance) => (live.volume?.size ?? size) === size,
    },
  ];
  let live = known;
  for (const { what, body, isDone } of steps) {
    if (isDone(live)) continue;
    await rest.mutate(ctx, properties, 'update', () =>
      ctx.cloud.service(TROVE).post(`/instances/${ctx.id}/action`, { resize: body }),
    );
    live = await rest.settled(ctx, properties);
    if (!isDone(live))
      throw new ResourceFailure(
        `Trove did not resize instance ${ctx.id} to ${what}${live.fault ? `: ${live.fault.message}` : ''}`,
      );
  }
  return live;
}

/** Trove's reply names only one of several replicas, so the others are requested one by one, as parts. */
async function ensureOtherReplicas(
  ctx: ObjectContext,
  { replica_count = 1, ...properties }: InstanceProperties,
): Promise<void> {
  for (let number = 2; number <= replica_count; number++) {
    const name = `${properties.name || ctx.physicalName}-${number}`;
    await ensurePart(ctx, `replica-${number}`, instance, { ...properties, name } as JsonObject);
  }
}

/** An import has no memo to list the other replicas, so they are found by their names and their source. */
async function findOtherReplicas(
  ctx: ObjectContext,
  { replica_count = 1, ...properties }: InstanceProperties,
): Promise<void> {
  if (replica_count <= 1 || ctx.parts.ids().size > 0) return;
  type Listed = { id: string; name: string; replica_of?: { id: string } };
  const all = await ctx.cloud.service(TROVE).list<Listed>('/instances', 'instances');
  const first = all.find(({ id }) => id === ctx.id);
  const siblings = all.filter(({ replica_of }) => replica_of && replica_of.id === first?.replica_of?.id);
  for (let number = 2; number <= replica_count; number++) {
    const name = `${first?.name}-${number}`;
    const [found, namesake] = siblings.filter((each) => each.name === name);
    if (found && !namesake)
      await ctx.parts.record(`replica-${number}`, instance, found.id, { ...properties, name } as JsonObject);
  }
}

export const instance: LeafType = restResource<typeof instanceProperties, Instance>({
  type: 'OS::Trove::Instance',
  doc: 'A managed database server.',
  properties: instanceProperties,
  attributes: {
    hostname: {
      type: 'string',
      doc: 'Its host name, or else its first address.',
      get: async ({ read }) => hostOf(await read()),
    },
    href: {
      type: 'string',
      doc: 'Its URL in Trove.',
      get: async ({ read }) => (await read()).links.find(({ rel }) => rel === 'self')?.href,
    },
  },
  api: {
    service: TROVE,
    path: '/instances',
    key: 'instance',
    noun: 'database instance',
    marker: byName,
    status: { ready: READY, failed: FAILED, deleting: ['SHUTDOWN'], reason: ({ fault }) => fault?.message },
    isRetryable: isBusy,
    body: (_mapped, { ctx, properties }) => createBody(ctx, properties),
  },
  async adopt(ctx, properties) {
    await adoptParts(ctx, [instance]);
    await findOtherReplicas(ctx, properties);
  },
  validate: validateInstance,
  preflight: ({ cloud }, { datastore_type, datastore_version }) =>
    datastoreProblems(cloud, datastore_type, datastore_version),
  assess: ({ before, after }) => assessInstance(before, after),
  dataLoss: ({ replica_of }) => (replica_of ? undefined : "the instance's databases"),
  notice: ({ status, operating_status: state = 'HEALTHY' }) =>
    READY.includes(status) && !['HEALTHY', 'RUNNING', 'ACTIVE'].includes(state)
      ? `its database is ${state}`
      : undefined,
  ordering: {
    holds: ({ networks }) => nicHolds(networks),
    clashes: neutronClashes,
    needs: ({ networks }, view) => nicNeeds(networks, view),
  },
  override(rest) {
    const byItsName = recoveryByName(rest);
    return {
      ...byItsName,
      async ready(ctx, properties) {
        await awaitBuild(rest, ctx, properties);
        const live = await resize(rest, ctx, properties, (await byItsName.ready(ctx, properties)) as Instance);
        await ensureOtherReplicas(ctx, properties);
        return live;
      },
      async update(ctx, change) {
        const { after, changed } = change;
        const name = after.name || ctx.physicalName;
        let live = await rest.settled(ctx, after);
        if (changed.has('name') && live.name !== name) {
          await rest.write(ctx, after, { name });
          live = await ctx.until(`instance ${ctx.id} to be renamed`, async () => {
            const renamed = await rest.settled(ctx, after);
            return renamed.name === name ? renamed : pending('it has its old name');
          });
        }
        live = await resize(rest, ctx, after, live);
        await updateContents(ctx, change);
        await ensureOtherReplicas(ctx, after);
        return live;
      },
      async delete(ctx, properties) {
        const live = await rest.read(ctx, properties);
        if (live && isStuck(live))
          await ctx.cloud.service(TROVE).post(`/instances/${ctx.id}/action`, { reset_status: { force_delete: true } });
        if (live) await rest.delete(ctx, properties);
      },
      observe: async ({ name, flavor, volume, status }, properties, ctx) => ({
        name,
        flavor: String(flavor.id),
        size: volume?.size ?? properties.size,
        // Only a running guest can list its databases and users.
        ...(READY.includes(status) && (await observeContents(ctx, properties))),
      }),
    };
  },
});
