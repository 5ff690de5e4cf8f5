import type { JsonObject } from '../../runtime/json.ts';
import { badRequest, collection } from '../kit/index.ts';
import { invalidField } from '../kit/nova-cinder.ts';
import { checkQuota } from './quotas.ts';
import { type ServerGroup, serverGroups, servers } from './tables.ts';

type Input = {
  readonly name: string;
  readonly policy?: string;
  readonly policies?: readonly string[];
  readonly rules?: JsonObject;
};

export const serverGroupRoutes = collection<ServerGroup, Input>({
  noun: 'ServerGroup',
  path: '/os-server-groups',
  key: 'server_group',
  table: serverGroups,
  unfiltered: ['name'],
  statuses: { create: 200 },

  view: (request, { policy, rules, ...shown }) => ({
    ...shown,
    ...(request.atLeast('2.64') ? { policy, rules } : { policies: [policy], metadata: {} }),
    members: servers(request.cloud)
      .where('group_id', shown.id)
      .map(({ id }) => id),
  }),

  create(request, { name, rules = {}, ...input }) {
    const { cloud, caller } = request;
    const policy = (request.atLeast('2.64') ? input.policy : input.policies?.[0]) ?? '';
    const known = request.atLeast('2.15') ? /^(soft-)?(anti-)?affinity$/ : /^(anti-)?affinity$/;
    if (!known.test(policy)) throw invalidField('server_group', `'${policy}' is not one of the policies`);
    if (Object.keys(rules).length > 0 && policy !== 'anti-affinity')
      throw badRequest('Only anti-affinity policy supports rules.');
    checkQuota(cloud, caller.projectId, { server_groups: 1 });
    return { id: cloud.random.uuid(), project_id: caller.projectId, user_id: caller.userId, name, policy, rules };
  },
});
