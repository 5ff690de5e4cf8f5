import { hasStatus } from '../../openstack/errors.ts';
import type { ObjectContext } from '../../provider/context.ts';
import type { Json } from '../../runtime/json.ts';

/** The agents that serve one network (DHCP) or one router (L3). */
export interface AgentScheduling {
  current(ctx: ObjectContext): Promise<string[]>;
  assign(ctx: ObjectContext, wanted: readonly Json[] | undefined): Promise<void>;
}

function agentScheduling(service: 'dhcp' | 'l3', kind: 'network' | 'router'): AgentScheduling {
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
    // Remove before adding: a router that is not highly available can have only one agent.
    for (const agent of present.filter((each) => !wanted.has(each)))
      await tolerating(neutron.delete(`${pathOf(agent)}/${ctx.id}`), 404, 409);
    for (const agent of [...wanted].filter((each) => !present.includes(each))) {
      const added = neutron.post(pathOf(agent), { [`${kind}_id`]: ctx.id });
      // A 409 means that Neutron's scheduler has already assigned this agent.
      await (kind === 'network' ? tolerating(added, 409) : added);
    }
  }
  return { current, assign };
}

export const dhcpAgents = agentScheduling('dhcp', 'network');
export const l3Agents = agentScheduling('l3', 'router');

/** The live agents in the order of `wanted`, for drift. If the template names no agents, nothing is compared. */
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
