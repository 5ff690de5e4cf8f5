import { hasStatus } from '../../openstack/errors.ts';
import type { ObjectContext } from '../../provider/context.ts';
import type { Json } from '../../runtime/json.ts';

/** The agents that serve one network (DHCP) or one router (L3). */
export interface AgentScheduling {
  current(ctx: ObjectContext): Promise<string[]>;
  assign(ctx: ObjectContext, wanted: readonly Json[] | undefined): Promise<void>;
}

function hosting(service: 'dhcp' | 'l3', kind: 'network' | 'router'): AgentScheduling {
  const tolerating = (call: Promise<unknown>, ...statuses: number[]): Promise<unknown> =>
    call.catch((error) => (hasStatus(error, ...statuses) ? undefined : Promise.reject(error)));

  async function current({ cloud, id }: ObjectContext): Promise<string[]> {
    const agents = await cloud.service('neutron').list<{ id: string }>(`/${kind}s/${id}/${service}-agents`, 'agents');
    return agents.map((agent) => agent.id);
  }

  async function assign(ctx: ObjectContext, given: readonly Json[] = []): Promise<void> {
    const neutron = ctx.cloud.service('neutron');
    const pathOf = (agent: string): string => `/agents/${encodeURIComponent(agent)}/${service}-${kind}s`;
    const [wanted, present] = [new Set(given.map(String)), await current(ctx)];
    // Removed first: a router that is not highly available can have only one.
    for (const agent of present.filter((each) => !wanted.has(each)))
      await tolerating(neutron.delete(`${pathOf(agent)}/${ctx.id}`), 404, 409);
    for (const agent of [...wanted].filter((each) => !present.includes(each))) {
      const added = neutron.post(pathOf(agent), { [`${kind}_id`]: ctx.id });
      // Neutron's own scheduler may have got there first.
      await (kind === 'network' ? tolerating(added, 409) : added);
    }
  }
  return { current, assign };
}

export const dhcpAgents = hosting('dhcp', 'network');
export const l3Agents = hosting('l3', 'router');

/** For drift: the agents in the wanted order, or nothing to compare if none were asked for. */
export async function observeAgents(
  ctx: ObjectContext,
  agents: AgentScheduling,
  wanted: readonly Json[] | undefined,
): Promise<unknown> {
  if (!wanted?.length) return wanted;
  const present = await agents.current(ctx);
  return [
    ...wanted.filter((agent) => present.includes(String(agent))),
    ...present.filter((agent) => !wanted.includes(agent)),
  ];
}
