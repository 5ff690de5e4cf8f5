import { restResource } from '../../provider/rest/rest-resource.ts';
import { prop } from '../../provider/schema-builders.ts';
import { enabledFlag, entityApi, nameOf, recoverByDescription, refuseIfHasChildren } from './entity.ts';

export const service = restResource({
  type: 'OS::Keystone::Service',
  doc: 'A service in the catalog.',
  properties: {
    name: nameOf('service'),
    description: prop.string({ updatable: true, doc: 'What the service does.' }),
    type: prop.string({ required: true, updatable: true, doc: 'The type by which clients look it up.' }),
    enabled: enabledFlag('Whether the catalog shows it.'),
  },
  api: entityApi('service'),
  recover: (ctx, { name = ctx.physicalName, type }) => recoverByDescription(ctx, 'service', { name, type }),
  override: (rest) => ({
    async delete(ctx, properties) {
      await refuseIfHasChildren(ctx, `service ${ctx.id}`, ['endpoint'], { service_id: ctx.id });
      await rest.delete(ctx, properties);
    },
  }),
});
