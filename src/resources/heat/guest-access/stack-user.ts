import type { Service } from '../../../openstack/cloud.ts';
import { CredentialError, ignoreNotFound } from '../../../openstack/errors.ts';
import { type Entity, findEntityId, getEntity, listEntities } from '../../../openstack/keystone.ts';
import { type Context, type ObjectContext, ResourceFailure } from '../../../provider/context.ts';
import type { StackDomain } from '../../../provider/host.ts';
import { defineResource, type LeafType, type Suspension } from '../../../provider/resource-type.ts';
import { prop } from '../../../provider/schema-builders.ts';

/** The credentials with which a guest signs in to Keystone. */
export type StackUser = {
  readonly auth_url: string;
  readonly username: string;
  readonly user_id: string;
  readonly password: string;
  readonly project_id: string;
  readonly domain_id: string;
  readonly region_name: string;
};

const USER = 'user';
/** Keystone's limit for project names. Longer names lose their start, because the end is the random part. */
const LONGEST_NAME = 64;

function domainOf({ host }: Context): StackDomain {
  if (host.guests.stackDomain) return host.guests.stackDomain;
  throw new ResourceFailure('it has a Keystone user of its own, which only a server with a stack_domain can manage');
}

const keystoneOf = (ctx: Context): Service => domainOf(ctx).cloud.service('keystone');

/** The stack domain is the one that its administrator belongs to. */
async function domainId(ctx: Context): Promise<string> {
  const { cloud } = domainOf(ctx);
  const { userId } = await cloud.identity().catch((error: unknown) => {
    // The tenant's credentials are not at fault, so parking the stack until they are renewed would not help.
    throw error instanceof CredentialError
      ? new ResourceFailure(`the stack domain refuses the server: ${error.message}`)
      : error;
  });
  return (await getEntity(cloud, 'user', userId))?.domain_id as string;
}

/** The handlers for a project or user in the stack domain, which recovery finds by its generated name. */
function inDomain<P extends { name: string }>(
  kind: 'project' | 'user',
): Pick<LeafType<P>, 'recover' | 'create' | 'delete'> {
  return {
    async recover(ctx, { name }) {
      const { entities } = await listEntities(domainOf(ctx).cloud, kind, { name, domain_id: await domainId(ctx) });
      return entities.filter((entity) => entity.name === name).map(({ id }) => id);
    },
    async create(ctx, properties) {
      const body = { ...properties, domain_id: await domainId(ctx), description: `For stack ${ctx.stack.id}` };
      return ((await keystoneOf(ctx).post<Record<string, Entity>>(`/${kind}s`, { [kind]: body }))[kind] as Entity).id;
    },
    delete: async (ctx) => void (await ignoreNotFound(keystoneOf(ctx).delete(`/${kind}s/${ctx.id}`))),
  };
}

const name = prop.string({ required: true, doc: 'Its name.' });

export const stackUserProject = defineResource({
  type: 'Brazier::StackUserProject',
  doc: "The project of one guest's user, so that no two guests share anything in the cloud.",
  properties: { name },
  ...inDomain<{ name: string }>('project'),
});

export const stackUser = defineResource({
  type: 'Brazier::StackUser',
  doc: "A guest's user in the stack domain.",
  properties: {
    name,
    password: prop.string({ required: true, secret: true, doc: 'Its password.' }),
    default_project_id: prop.string({ required: true, doc: 'Its project.' }),
  },
  ...inDomain<{ name: string; password: string; default_project_id: string }>('user'),
  async ready(ctx, { default_project_id }) {
    const { cloud, role } = domainOf(ctx);
    const roleId = await findEntityId(cloud, 'role', role);
    await keystoneOf(ctx).put(`/projects/${default_project_id}/users/${ctx.id}/roles/${roleId}`);
  },
});

export const userOf = ({ memo }: Pick<Context, 'memo'>): StackUser | undefined => memo.get<StackUser>(USER);

/** Creates a Keystone user as a part of the resource, so that it is deleted with the resource. */
export function openUser(ctx: Context, chosenPassword?: string): Promise<StackUser> {
  return ctx.memo.once(USER, async (): Promise<StackUser> => {
    const username = [...ctx.physicalName].slice(-LONGEST_NAME).join('');
    // The prefix has every class of character, for clouds with password rules.
    const password = chosenPassword ?? (await ctx.memo.once('password', () => `Aa1-${ctx.random.hex(28)}`));
    const project_id = await ctx.parts.ensure('project', stackUserProject, { name: username });
    const user_id = await ctx.parts.ensure(USER, stackUser, {
      name: username,
      password,
      default_project_id: project_id,
    });
    const [auth_url, { region }] = [await ctx.cloud.service('keystone').url(), await ctx.cloud.identity()];
    return { auth_url, username, user_id, password, project_id, domain_id: await domainId(ctx), region_name: region };
  });
}

export async function enableUser(ctx: ObjectContext, enabled: boolean): Promise<void> {
  const id = ctx.parts.ids().get(USER);
  if (id) await keystoneOf(ctx).patch(`/users/${id}`, { user: { enabled } });
}

/** A suspended resource's user cannot sign in. */
export const userSuspension: Suspension<unknown> = {
  suspend: (ctx) => enableUser(ctx, false),
  resume: (ctx) => enableUser(ctx, true),
};
