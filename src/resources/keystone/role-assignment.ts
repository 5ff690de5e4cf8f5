import { getEntity } from '../../openstack/keystone.ts';
import type { Context } from '../../provider/context.ts';
import { defineResource, type LeafType } from '../../provider/resource-type.ts';
import { type Prop, type PropsOf, prop } from '../../provider/schema-builders.ts';
import type { Draft } from '../../provider/type-schema.ts';
import { naming } from './entity.ts';
import {
  type ActorKind,
  convergeGrants,
  type Grant,
  granted,
  grantKeys,
  grantPath,
  rolesProperty,
  validateRoles,
} from './grants.ts';

type Assigned = Readonly<Record<ActorKind, string>> & { readonly roles?: readonly Grant[] };

function roleAssignment(type: string, actor: ActorKind): LeafType {
  const holder = prop.string({
    required: true,
    updatable: true,
    ...naming(actor),
    doc: `The ${actor} to grant them to.`,
  });
  // The user type has only the property `user`, and the group type only `group`.
  const properties = { [actor]: holder, roles: rolesProperty } as Record<ActorKind, Prop<string>> & {
    roles: typeof rolesProperty;
  };

  function converge(ctx: Context, { [actor]: id, roles = [] }: Assigned): Promise<void> {
    return convergeGrants(
      ctx,
      roles.map((grant) => grantPath(actor, id, grant)),
    );
  }

  return defineResource({
    type,
    doc: `Roles for an existing ${actor}. A role that it had before stays when this is deleted.`,
    service: 'keystone',
    properties,
    validate: validateRoles,
    ordering: {
      holds: ({ [actor]: id, roles }: Draft<PropsOf<typeof properties>>) => grantKeys(actor, id, roles),
    },
    create: (ctx) => ctx.physicalName,
    ready: converge,
    update: (ctx, { after }) => converge(ctx, after),
    delete: (ctx) => convergeGrants(ctx, []),
    async read(ctx, { [actor]: id, roles = [] }) {
      const held = await granted(ctx, roles, (grant) => grantPath(actor, id, grant));
      return held.length > 0 || (await getEntity(ctx.cloud, actor, id)) ? { [actor]: id, roles: held } : undefined;
    },
    observe: ({ roles }) => ({ roles }),
  });
}

export const userRoleAssignment = roleAssignment('OS::Keystone::UserRoleAssignment', 'user');
export const groupRoleAssignment = roleAssignment('OS::Keystone::GroupRoleAssignment', 'group');
