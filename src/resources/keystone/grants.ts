import { ignoreNotFound } from '../../openstack/errors.ts';
import type { Context } from '../../provider/context.ts';
import type { Draft, Presence, Problem } from '../../provider/resource-type.ts';
import { type PropsOf, prop } from '../../provider/schema-builders.ts';
import { naming } from './entity.ts';

const grantFields = {
  role: prop.string({ required: true, ...naming('role'), doc: 'Role to grant.' }),
  project: prop.string({ ...naming('project'), doc: 'Project to grant it on.' }),
  domain: prop.string({ ...naming('domain'), doc: 'Domain to grant it on, instead of a project.' }),
};

export type Grant = PropsOf<typeof grantFields>;
export type ActorKind = 'user' | 'group';

export const rolesProperty = prop.listOf(prop.mapOf(grantFields, { doc: 'One role on one project or domain.' }), {
  updatable: true,
  doc: 'Roles to grant.',
});

export function validateRoles({ roles = [] }: Draft<{ roles?: readonly Grant[] }>, presence: Presence): Problem[] {
  return roles.flatMap((grant, index) => {
    const scopes = ['project', 'domain'];
    const given = scopes.filter((scope) => presence.has('roles', index, scope));
    if (!grant || given.length === 1 || !scopes.every((scope) => presence.known('roles', index, scope))) return [];
    const message = `a role is granted on either a project or a domain${given.length > 0 ? ', not both' : ''}`;
    return [{ message, path: ['roles', index] }];
  });
}

const pathOf = (...segments: string[]): string => `/${segments.map(encodeURIComponent).join('/')}`;

/** The path that is PUT to grant a role, HEAD to check the grant and DELETE to revoke it. Memberships work the same. */
export function grantPath(
  actor: ActorKind,
  actorId: string,
  { role = '', project, domain = '' }: Draft<Grant>,
): string {
  const scope = project === undefined ? ['domains', domain] : ['projects', project];
  return pathOf(...scope, `${actor}s`, actorId, 'roles', role);
}

/** The exclusive keys of these grants, so that a resource which drops one revokes it before another makes it. */
export const grantKeys = (
  actor: ActorKind,
  actorId: string | undefined,
  roles: Draft<{ roles: readonly Grant[] }>['roles'] = [],
): string[] =>
  roles.flatMap((grant) => (actorId && grant?.role ? [`keystone-grant:${grantPath(actor, actorId, grant)}`] : []));

export const membershipPath = (groupId: string, userId: string): string => pathOf('groups', groupId, 'users', userId);

/** The items whose grant exists now. */
export async function granted<T>(ctx: Context, items: readonly T[], path: (item: T) => string): Promise<T[]> {
  const keystone = ctx.cloud.service('keystone');
  const answers = await Promise.all(items.map((item) => ignoreNotFound(keystone.request('HEAD', path(item)))));
  return items.filter((_, index) => answers[index]);
}

const OWNED = 'grants';

/**
 * Makes the wanted grants, and revokes those that this resource made and no longer wants. A grant that existed before
 * belongs to somebody else and is left in place. An actor that is `new` can have no such grants.
 */
export async function convergeGrants(ctx: Context, wanted: readonly string[], actor?: 'new'): Promise<void> {
  const owned = ctx.memo.get<string[]>(OWNED) ?? [];
  const existing = actor === 'new' ? [] : await granted(ctx, wanted, (path) => path);
  const missing = [...new Set(wanted)].filter((path) => !existing.includes(path));
  const stale = owned.filter((path) => !wanted.includes(path));
  const claimed = [...new Set([...owned, ...missing])];
  const keystone = ctx.cloud.service('keystone');
  if (missing.length > 0) await ctx.memo.set(OWNED, claimed);
  for (const path of missing) await keystone.put(path);
  for (const path of stale) await ignoreNotFound(keystone.delete(path));
  if (stale.length > 0)
    await ctx.memo.set(
      OWNED,
      claimed.filter((path) => !stale.includes(path)),
    );
}
