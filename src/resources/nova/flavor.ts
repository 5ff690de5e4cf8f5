import { ignoreNotFound } from '../../openstack/errors.ts';
import type { Context, ObjectContext } from '../../provider/context.ts';
import { defineResource } from '../../provider/resource-type.ts';
import { markerUuid } from '../../provider/rest/markers.ts';
import { must, type PropsOf, prop } from '../../provider/schema-builders.ts';
import type { JsonObject } from '../../runtime/json.ts';
import { membersAs, syncMembers } from '../members.ts';
import { syncTextMap, type TextMap, textMapAs } from '../text-map.ts';

const properties = {
  flavorid: prop.string({ doc: 'Its id; by default a new UUID.' }),
  name: prop.string({ doc: 'Name of the flavor.' }),
  vcpus: prop.integer({ required: true, doc: 'Virtual CPUs.' }),
  ram: prop.integer({ required: true, doc: 'Memory in MB.' }),
  disk: prop.integer({ default: 0, doc: "Root disk in GB; 0 is the image's size." }),
  ephemeral: prop.integer({ default: 0, doc: 'Scratch disk in GB.' }),
  swap: prop.integer({ default: 0, doc: 'Swap disk in MB.' }),
  rxtx_factor: prop.number({ default: 1, doc: 'Its share of network bandwidth.' }),
  extra_specs: prop.map({ updatable: true, doc: 'Further settings for the scheduler and the hypervisor.' }),
  is_public: prop.boolean({ default: true, doc: 'Whether every project can use it.' }),
  tenants: prop.listOf(
    prop.string({ refersTo: 'keystone.project', constraints: [must.be('keystone.project')], doc: 'One project.' }),
    { updatable: true, default: [], doc: "The projects that can use a private flavor; by default the stack's." },
  ),
};

type Properties = PropsOf<typeof properties>;
type LiveFlavor = JsonObject & { readonly name: string; readonly extra_specs: TextMap };

const IS_PUBLIC = 'os-flavor-access:is_public';

const flavorPath = (id: string): string => `/flavors/${encodeURIComponent(id)}`;
const chosenId = (ctx: Context, { flavorid }: Properties): string =>
  flavorid && flavorid !== 'auto' ? flavorid : markerUuid(ctx.marker);

async function readFlavor(ctx: Context, id: string): Promise<LiveFlavor | undefined> {
  const nova = ctx.cloud.service('nova');
  const reply = await ignoreNotFound(nova.get<{ flavor: LiveFlavor }>(flavorPath(id)));
  return (
    reply && { ...reply.flavor, ...(await nova.get<{ extra_specs: TextMap }>(`${flavorPath(id)}/os-extra_specs`)) }
  );
}

async function projectsWithAccess(ctx: ObjectContext): Promise<string[]> {
  const path = `${flavorPath(ctx.id)}/os-flavor-access`;
  return (await ctx.cloud.service('nova').list<{ tenant_id: string }>(path, 'flavor_access')).map(
    (each) => each.tenant_id,
  );
}

async function configure(ctx: ObjectContext, { extra_specs, is_public, tenants }: Properties): Promise<void> {
  const nova = ctx.cloud.service('nova');
  const specsPath = `${flavorPath(ctx.id)}/os-extra_specs`;
  await syncTextMap((await nova.get<{ extra_specs: TextMap }>(specsPath)).extra_specs, extra_specs, {
    set: (entries) => nova.post(specsPath, { extra_specs: entries }),
    unset: (key) => nova.delete(`${specsPath}/${encodeURIComponent(key)}`),
  });
  if (is_public) return;
  await syncMembers(await projectsWithAccess(ctx), tenants.length > 0 ? tenants : [ctx.stack.projectId], {
    add: (tenant) => nova.post(`${flavorPath(ctx.id)}/action`, { addTenantAccess: { tenant } }),
    remove: (tenant) => nova.post(`${flavorPath(ctx.id)}/action`, { removeTenantAccess: { tenant } }),
  });
}

export const flavor = defineResource<typeof properties, LiveFlavor>({
  type: 'OS::Nova::Flavor',
  doc: 'A size of server. For administrators.',
  service: 'nova',
  // The id is the marker unless the user chooses one, which must then be free.
  naturalKey: true,
  properties,
  attributes: {
    is_public: {
      type: 'boolean',
      doc: 'Whether every project can use it.',
      get: async ({ read }) => (await read())[IS_PUBLIC],
    },
    extra_specs: { type: 'map', doc: 'Its further settings.', get: async ({ read }) => (await read()).extra_specs },
  },
  validate: ({ is_public, tenants = [] }) =>
    is_public && tenants.length > 0
      ? [{ path: ['tenants'], severity: 'warning', message: 'tenants has no effect on a public flavor' }]
      : [],
  ordering: {
    holds: ({ flavorid, name }) => [
      ...(flavorid && flavorid !== 'auto' ? [`flavor-id:${flavorid}`] : []),
      ...(name ? [`flavor-name:${name}`] : []),
    ],
  },

  async recover(ctx, given) {
    const id = chosenId(ctx, given);
    return (await readFlavor(ctx, id))?.name === (given.name || ctx.physicalName) ? [id] : [];
  },

  async create(ctx, given) {
    const { name, vcpus, ram, disk, swap, rxtx_factor, ephemeral, is_public } = given;
    const id = chosenId(ctx, given);
    const sizes = { vcpus, ram, disk, swap, rxtx_factor, 'OS-FLV-EXT-DATA:ephemeral': ephemeral };
    const body = { flavor: { id, name: name || ctx.physicalName, ...sizes, [IS_PUBLIC]: is_public } };
    await ctx.cloud.service('nova').post('/flavors', body);
    return id;
  },

  ready: configure,
  update: (ctx, { after }) => configure(ctx, after),
  delete: (ctx) => ignoreNotFound(ctx.cloud.service('nova').delete(flavorPath(ctx.id))),
  read: (ctx) => readFlavor(ctx, ctx.id),
  observe: async (live, { extra_specs, is_public, tenants }, ctx) => ({
    extra_specs: textMapAs(extra_specs, live.extra_specs),
    tenants: is_public || tenants.length === 0 ? tenants : membersAs(tenants, await projectsWithAccess(ctx)),
  }),
});
