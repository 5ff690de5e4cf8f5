import { NOVA, novaApi } from '../../openstack/nova.ts';
import { type Context, ResourceFailure } from '../../provider/context.ts';
import { naturalKey, restResource } from '../../provider/rest/rest-resource.ts';
import { must, type PropsOf, prop } from '../../provider/schema-builders.ts';
import { needsMicroversion } from './server/preflight.ts';

const properties = {
  name: prop.string({ doc: 'Name of the group.' }),
  policies: prop.listOf(prop.string({ doc: 'One policy.' }), {
    default: ['anti-affinity'],
    constraints: [must.oneOf('anti-affinity', 'affinity', 'soft-anti-affinity', 'soft-affinity')],
    doc: 'Whether its servers share a host or avoid each other. Nova takes one policy.',
  }),
  rules: prop.mapOf(
    { max_server_per_host: prop.number({ doc: 'How many of its servers one host may have.' }) },
    { doc: 'Limits for the anti-affinity policy.' },
  ),
};

type Properties = PropsOf<typeof properties>;

/** Memo key: the ids of the groups that had this name before the create request was sent. */
const EARLIER_GROUPS = 'namesakes';

async function groupsNamed(ctx: Context, name: string): Promise<string[]> {
  const groups = await ctx.cloud
    .service('nova')
    .list<{ id: string; name: string }>('/os-server-groups', 'server_groups');
  return groups.filter((group) => group.name === name).map(({ id }) => id);
}

/** A group cannot carry a marker. With a name that the user chose, a group is ours only if it is the one new group of that name. */
async function recover(ctx: Context, { name }: Properties): Promise<string[]> {
  if (!name) return groupsNamed(ctx, ctx.physicalName);
  const earlier = ctx.memo.get<string[]>(EARLIER_GROUPS);
  if (!earlier) return [];
  const newcomers = (await groupsNamed(ctx, name)).filter((id) => !earlier.includes(id) && !ctx.peer(id));
  if (newcomers.length <= 1) return newcomers;
  throw new ResourceFailure(
    `a request for server group "${name}" went unanswered, and any of ${newcomers.join(', ')} may be its result: ` +
      'delete those that are not wanted',
  );
}

export const serverGroup = restResource({
  type: 'OS::Nova::ServerGroup',
  doc: 'A rule for placing servers, which join it by the scheduler hint `group`.',
  properties,
  naturalKey: false,
  recover,
  validate: ({ policies = [] }) =>
    policies.length > 1
      ? [{ path: ['policies'], severity: 'warning', message: 'only the first policy takes effect' }]
      : [],
  preflight: async ({ cloud }, { policies = [], rules }) => [
    ...(policies[0]?.startsWith('soft-')
      ? await needsMicroversion(cloud, NOVA.softPolicies, 'policies', 'soft policies')
      : []),
    ...(rules?.max_server_per_host ? await needsMicroversion(cloud, NOVA.groupRules, 'rules', 'rules') : []),
  ],
  usage: () => ({ 'nova.server_groups': 1 }),
  api: {
    service: 'nova',
    path: '/os-server-groups',
    key: 'server_group',
    marker: naturalKey('name'),
    deletesAtOnce: true,
    microversion: (ctx) => novaApi(ctx.cloud).firstSupported(NOVA.groupRules, NOVA.softPolicies),
    fields: { policies: { observe: false } },
    async body({ name, rules }, { ctx, properties: { policies } }) {
      const policy = policies[0] ?? 'anti-affinity';
      return (await novaApi(ctx.cloud).supports(NOVA.groupRules))
        ? { name, policy, rules }
        : { name, policies: [policy] };
    },
  },
  override: (rest) => ({
    async create(ctx, given) {
      const { name } = given;
      if (name) await ctx.memo.once(EARLIER_GROUPS, () => groupsNamed(ctx, name));
      return rest.create(ctx, given);
    },
  }),
});
