import { restResource } from '../../provider/rest/rest-resource.ts';
import { prop } from '../../provider/schema-builders.ts';
import { entityApi, holdsName, nameOf, naming, recoverByDescription } from './entity.ts';

export const role = restResource({
  type: 'OS::Keystone::Role',
  doc: "A role, to which services' policies give meaning.",
  properties: {
    name: nameOf('role'),
    domain: prop.string({ ...naming('domain'), doc: 'Domain that alone may use the role; by default any may.' }),
  },
  api: { ...entityApi('role'), fields: { domain: 'domain_id' } },
  ordering: { holds: holdsName('role') },
  recover: (ctx, { name = ctx.physicalName, domain }) => recoverByDescription(ctx, 'role', { name, domain_id: domain }),
});
