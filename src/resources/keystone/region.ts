import { getEntity } from '../../openstack/keystone.ts';
import type { Context } from '../../provider/context.ts';
import { restResource } from '../../provider/rest/rest-resource.ts';
import { prop } from '../../provider/schema-builders.ts';
import { enabledFlag, entityApi, naming, refuseIfHasChildren } from './entity.ts';

const regionId = (ctx: Context, given: string | undefined): string => given || ctx.marker.slice(-32);

export const region = restResource({
  type: 'OS::Keystone::Region',
  doc: 'A region, by which the catalog groups endpoints.',
  properties: {
    id: prop.string({ doc: 'Id of the region, which is also its name; by default a generated one.' }),
    parent_region: prop.string({ updatable: true, ...naming('region'), doc: 'Region to place this one under.' }),
    description: prop.string({ updatable: true, doc: 'What the region is.' }),
    enabled: enabledFlag('Whether the region is marked as in use.'),
  },
  api: {
    ...entityApi('region'),
    fields: { parent_region: 'parent_region_id' },
    body: (body, { ctx, properties, change }) => (change ? body : { ...body, id: regionId(ctx, properties.id) }),
  },
  ordering: { holds: ({ id }) => (id ? [`keystone-region:${id}`] : []) },
  async recover(ctx, { id }) {
    const found = await getEntity(ctx.cloud, 'region', regionId(ctx, id));
    return found?.description === ctx.marker ? [found.id] : [];
  },
  override: (rest) => ({
    async delete(ctx, properties) {
      await refuseIfHasChildren(ctx, `region ${ctx.id}`, ['region'], { parent_region_id: ctx.id });
      await rest.delete(ctx, properties);
    },
  }),
});
