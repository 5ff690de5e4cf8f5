import { ignoreNotFound } from '../../openstack/errors.ts';
import type { Context, ObjectContext } from '../../provider/context.ts';
import { defineResource } from '../../provider/resource-type.ts';
import { naturalKey, restResource } from '../../provider/rest/rest-resource.ts';
import { must, prop } from '../../provider/schema-builders.ts';
import type { JsonObject } from '../../runtime/json.ts';
import { syncMembers } from '../members.ts';
import { plainTextMap, syncTextMap, type TextMap, textMapAs } from '../text-map.ts';

type QosSpecs = { readonly id: string; readonly consumer: string; readonly specs: TextMap };

const DEFAULT_CONSUMER = 'back-end';

/** Cinder takes `consumer` among the specs, and shows it beside them. */
const specsOf = ({ specs, consumer }: QosSpecs, wanted: JsonObject): TextMap =>
  wanted.consumer === undefined && consumer === DEFAULT_CONSUMER ? specs : { ...specs, consumer };

const specsProperties = {
  name: prop.string({ doc: 'Name of the specs.' }),
  specs: prop.map({
    required: true,
    updatable: true,
    doc: 'The limits, such as `read_iops_sec`, and their `consumer`.',
  }),
};

export const qosSpecs = restResource<typeof specsProperties, QosSpecs>({
  type: 'OS::Cinder::QoSSpecs',
  doc: 'Performance limits that volume types can be associated with. For administrators.',
  properties: specsProperties,
  ordering: { holds: ({ name }) => (name ? [`qos-specs:${name}`] : []) },
  observe: (live, { specs }) => ({ specs: textMapAs(specs, specsOf(live, specs)) }),
  // `force` removes any remaining associations.
  delete: (ctx) =>
    ignoreNotFound(ctx.cloud.service('cinder').delete(`/qos-specs/${ctx.id}`, { query: { force: true } })),
  api: {
    service: 'cinder',
    path: '/qos-specs',
    key: 'qos_specs',
    // Cinder returns an empty list for any search by name.
    marker: { ...naturalKey('name'), query: undefined },
    body: ({ name }, { properties, change }) => (change ? {} : { ...plainTextMap(properties.specs), name }),
    async finish(live, { ctx, properties: { specs } }) {
      const cinder = ctx.cloud.service('cinder');
      const set = (entries: TextMap): Promise<unknown> => cinder.put(`/qos-specs/${ctx.id}`, { qos_specs: entries });
      const unset = (key: string): Promise<unknown> =>
        key === 'consumer'
          ? set({ consumer: DEFAULT_CONSUMER })
          : cinder.put(`/qos-specs/${ctx.id}/delete_keys`, { keys: [key] });
      const { consumer = DEFAULT_CONSUMER, ...others } = await syncTextMap(specsOf(live, specs), specs, { set, unset });
      return { ...live, consumer, specs: others };
    },
  },
});

async function associatedTypes(ctx: Context, specsId: string): Promise<string[] | undefined> {
  const request = ctx.cloud
    .service('cinder')
    .list<{ id: string }>(`/qos-specs/${specsId}/associations`, 'qos_associations');
  return (await ignoreNotFound(request))?.map(({ id }) => id);
}

/** Associations that this resource never named are left as they are. */
async function associate(
  ctx: ObjectContext,
  specsId: string,
  named: readonly string[],
  wanted: readonly string[],
): Promise<void> {
  const live = ((await associatedTypes(ctx, specsId)) ?? []).filter((id) => named.includes(id) || wanted.includes(id));
  // Cinder's API really uses GET for these changes.
  const send = (action: string, vol_type_id: string): Promise<unknown> =>
    ctx.cloud.service('cinder').get(`/qos-specs/${specsId}/${action}`, { query: { vol_type_id } });
  await syncMembers(live, wanted, { add: (id) => send('associate', id), remove: (id) => send('disassociate', id) });
}

const associationProperties = {
  qos_specs: prop.string({
    required: true,
    refersTo: 'cinder.qos_specs',
    constraints: [must.be('cinder.qos_specs')],
    doc: 'The limits.',
  }),
  volume_types: prop.listOf(
    prop.string({ refersTo: 'cinder.vtype', constraints: [must.be('cinder.vtype')], doc: 'One volume type.' }),
    { required: true, updatable: true, doc: 'The volume types that they apply to.' },
  ),
};

export const qosAssociation = defineResource<typeof associationProperties, { volume_types: string[] }>({
  type: 'OS::Cinder::QoSAssociation',
  doc: 'Applies QoS specs to volume types. For administrators.',
  service: 'cinder',
  properties: associationProperties,
  ordering: { holds: ({ volume_types = [] }) => volume_types.flatMap((id) => (id ? `qos-of:${id}` : [])) },
  // All the work is in `ready`, which can be run again, so there is never anything to recover.
  recover: async () => [],
  create: (ctx) => ctx.random.uuid(),
  ready: (ctx, { qos_specs, volume_types }) => associate(ctx, qos_specs, [], volume_types),
  update: (ctx, { before, attempted, after }) =>
    associate(
      ctx,
      after.qos_specs,
      [before, ...attempted].flatMap((each) => each.volume_types),
      after.volume_types,
    ),
  delete: (ctx, { qos_specs, volume_types }) => associate(ctx, qos_specs, volume_types, []),

  async read(ctx, { qos_specs, volume_types }) {
    const live = await associatedTypes(ctx, qos_specs);
    return live && { volume_types: volume_types.filter((id) => live.includes(id)) };
  },
  observe: (live) => live,
});
