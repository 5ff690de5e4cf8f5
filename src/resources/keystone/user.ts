import type { Entity } from '../../openstack/keystone.ts';
import type { ObjectContext } from '../../provider/context.ts';
import { restResource } from '../../provider/rest/rest-resource.ts';
import { type PropsOf, prop } from '../../provider/schema-builders.ts';
import {
  domainOf,
  enabledFlag,
  entityApi,
  holdsName,
  nameOf,
  naming,
  recoverByDescription,
  staysInDomain,
} from './entity.ts';
import {
  convergeGrants,
  granted,
  grantKeys,
  grantPath,
  membershipPath,
  rolesProperty,
  validateRoles,
} from './grants.ts';

const properties = {
  name: nameOf('user'),
  domain: domainOf('user'),
  description: prop.string({ default: '', updatable: true, doc: 'Who the user is.' }),
  enabled: enabledFlag('Whether the user can sign in.'),
  email: prop.string({ updatable: true, doc: "The user's e-mail address." }),
  password: prop.string({ updatable: true, secret: true, doc: 'Password to sign in with.' }),
  default_project: prop.string({ updatable: true, ...naming('project'), doc: 'Project used when none is asked for.' }),
  groups: prop.listOf(prop.string({ ...naming('group'), doc: 'A group.' }), {
    updatable: true,
    doc: 'Groups to join.',
  }),
  roles: rolesProperty,
};

const grantsOf = ({ id }: ObjectContext, { groups = [], roles = [] }: PropsOf<typeof properties>): string[] => [
  ...groups.map((group) => membershipPath(group, id)),
  ...roles.map((grant) => grantPath('user', id, grant)),
];

export const user = restResource<typeof properties, Entity>({
  type: 'OS::Keystone::User',
  doc: 'A user, with its groups and roles.',
  properties,
  attributes: {
    name: { type: 'string', doc: 'Its name.' },
    default_project_id: { type: 'string', doc: 'Id of its default project.' },
    domain_id: { type: 'string', doc: 'Id of its domain.' },
    enabled: { type: 'boolean', doc: 'Whether it can sign in.' },
    password_expires_at: { type: 'string', doc: 'When its password runs out, if ever.' },
  },
  api: {
    ...entityApi('user'),
    fields: {
      domain: 'domain_id',
      default_project: { wire: 'default_project_id', observe: (live) => live.default_project_id ?? null },
      groups: false,
      roles: false,
    },
    async finish(live, { ctx, properties, change }) {
      await convergeGrants(ctx, grantsOf(ctx, properties), change ? undefined : 'new');
      return live;
    },
  },
  validate: validateRoles,
  ordering: { holds: (given, { self }) => [...holdsName('user')(given), ...grantKeys('user', self, given.roles)] },
  assess: staysInDomain('user'),
  recover: (ctx, { name = ctx.physicalName, domain }) => recoverByDescription(ctx, 'user', { name, domain_id: domain }),
  override: (rest) => ({
    observe: async (live, properties, ctx) => ({
      ...(await rest.observe(live, properties, ctx)),
      groups: await granted(ctx, properties.groups ?? [], (group) => membershipPath(group, ctx.id)),
      roles: await granted(ctx, properties.roles ?? [], (grant) => grantPath('user', ctx.id, grant)),
    }),
  }),
});
