import type { ObjectContext } from '../../provider/context.ts';
import { naturalKey, restResource } from '../../provider/rest/rest-resource.ts';
import { must, prop } from '../../provider/schema-builders.ts';
import type { JsonObject } from '../../runtime/json.ts';
import { syncMembers } from '../members.ts';
import { omitKeys, syncTextMap, type TextMap } from '../text-map.ts';

type Aggregate = { readonly id: number; readonly hosts?: readonly string[]; readonly metadata?: TextMap };

const act = (ctx: ObjectContext, action: JsonObject): Promise<unknown> =>
  ctx.cloud.service('nova').post(`/os-aggregates/${ctx.id}/action`, action);

const setHosts = (ctx: ObjectContext, live: Aggregate, hosts: readonly string[]): Promise<void> =>
  syncMembers(live.hosts ?? [], hosts, {
    add: (host) => act(ctx, { add_host: { host } }),
    remove: (host) => act(ctx, { remove_host: { host } }),
  });

/** Nova keeps the zone among the metadata. */
const usersMetadata = ({ metadata = {} }: Aggregate, wanted: JsonObject): TextMap =>
  Object.hasOwn(wanted, 'availability_zone') ? metadata : omitKeys(metadata, 'availability_zone');

/** True also if the zone's value is not known yet. */
const hasZone = (given: { readonly metadata?: object }): boolean =>
  [given, given.metadata ?? {}].some((each) => 'availability_zone' in each);

const properties = {
  name: prop.string({ required: true, updatable: true, doc: 'Name of the aggregate.' }),
  availability_zone: prop.string({ updatable: true, doc: 'The zone that its hosts make up.' }),
  hosts: prop.listOf(prop.string({ constraints: [must.be('nova.host')], doc: 'One host.' }), {
    updatable: true,
    doc: 'Its compute hosts.',
  }),
  metadata: prop.map({ updatable: true, default: {}, doc: 'Keys and values for the scheduler.' }),
};

export const hostAggregate = restResource<typeof properties, Aggregate>({
  type: 'OS::Nova::HostAggregate',
  doc: 'A group of compute hosts. For administrators.',
  properties,
  ordering: { holds: ({ name }) => (name ? [`aggregate:${name}`] : []) },
  assess: ({ before, after }) =>
    hasZone(before) && !hasZone(after) ? { replace: "Nova cannot take an aggregate's zone away" } : {},
  api: {
    service: 'nova',
    path: '/os-aggregates',
    key: 'aggregate',
    listKey: 'aggregates',
    marker: naturalKey('name'),
    deletesAtOnce: true,
    fields: { metadata: { observe: (live, { metadata }) => usersMetadata(live, metadata) } },
    body: ({ name, availability_zone }) => ({ name, availability_zone }),
    async finish(live, { ctx, properties: { hosts = [], metadata } }) {
      await setHosts(ctx, live, hosts);
      const texts = await syncTextMap(usersMetadata(live, metadata), metadata, {
        set: (entries) => act(ctx, { set_metadata: { metadata: entries } }),
        unset: (key) => act(ctx, { set_metadata: { metadata: { [key]: null } } }),
      });
      return { ...live, hosts, metadata: texts };
    },
  },
  override: (rest) => ({
    async delete(ctx, given) {
      const live = await rest.read(ctx, given);
      if (!live) return;
      await setHosts(ctx, live, []);
      await rest.delete(ctx, given);
    },
  }),
});
