import type { Entity } from '../../openstack/keystone.ts';
import { restResource } from '../../provider/rest/rest-resource.ts';
import { prop } from '../../provider/schema-builders.ts';
import { domainOf, entityApi, holdsName, nameOf, recoverByDescription, staysInDomain } from './entity.ts';
import { convergeGrants, granted, grantKeys, grantPath, rolesProperty, validateRoles } from './grants.ts';

const properties = {
  name: nameOf('group'),
  domain: domainOf('group'),
  description: prop.string({ default: '', updatable: true, doc: 'What the group is for.' }),
  roles: rolesProperty,
};

export const group = restResource<typeof properties, Entity>({
  type: 'OS::Keystone::Group',
  doc: 'A group of users, who all get its roles.',
  properties,
  api: {
    ...entityApi('group'),
    fields: { domain: 'domain_id', roles: false },
    async finish(live, { ctx, properties: { roles = [] }, change }) {
      const wanted = roles.map((grant) => grantPath('group', ctx.id, grant));
      await convergeGrants(ctx, wanted, change ? undefined : 'new');
      return live;
    },
  },
  validate: validateRoles,
  ordering: { holds: (given, { self }) => [...holdsName('group')(given), ...grantKeys('group', self, given.roles)] },
  assess: staysInDomain('group'),
  recover: (ctx, { name = ctx.physicalName, domain }) =>
    recoverByDescription(ctx, 'group', { name, domain_id: domain }),
  override: (rest) => ({
    observe: async (live, properties, ctx) => ({
      ...(await rest.observe(live, properties, ctx)),
      roles: await granted(ctx, properties.roles ?? [], (grant) => grantPath('group', ctx.id, grant)),
    }),
  }),
});
