import {
  conflict,
  created,
  noContent,
  notFound,
  ok,
  type Reply,
  type Request,
  type Route,
  route,
  type TableOf,
} from '../kit/index.ts';
import { AVAILABILITY_ZONE } from './access.ts';
import { networks, type Owned, routers } from './tables.ts';

const AGENTS = (['DHCP', 'L3'] as const).flatMap((kind, group) =>
  [1, 2].map((number) => ({
    id: `c0000000-0000-4000-8000-0000000000${group}${number}`,
    agent_type: `${kind} agent`,
    host: `network-${number}`,
    availability_zone: AVAILABILITY_ZONE,
    admin_state_up: true,
    alive: true,
  })),
);

const admin = { admin: true };

/** The calls that say which agents serve a network or a router. */
function scheduling<T extends Owned & { agent_ids: readonly string[] }>(
  kind: 'DHCP' | 'L3',
  noun: string,
  table: TableOf<T>,
): Route[] {
  const [prefix, key] = [kind.toLowerCase(), noun.toLowerCase()];

  function schedule({ cloud, params }: Request<string>, id: string, hosted: boolean): void {
    const agent = AGENTS.find((each) => each.id === params.agent && each.agent_type === `${kind} agent`);
    if (!agent) throw notFound(`Agent with id ${params.agent} could not be found.`, 'AgentNotFound');
    const { agent_ids } = table(cloud).require(id);
    if (agent_ids.includes(agent.id) === hosted)
      throw conflict(`The ${key} '${id}' is ${hosted ? 'already' : 'not'} hosted by the ${kind} agent '${agent.id}'.`);
    const others = agent_ids.filter((each) => each !== agent.id);
    table(cloud).update(id, { agent_ids: hosted ? [...others, agent.id] : others } as unknown as Partial<T>);
  }

  const list = ({ cloud, params }: Request<string>): Reply => {
    const { agent_ids } = table(cloud).require(params.id as string);
    return ok({ agents: AGENTS.filter((agent) => agent_ids.includes(agent.id)) });
  };
  const add = (request: Request<string>): Reply => {
    schedule(request, String(request.body[`${key}_id`]), true);
    return created();
  };
  const remove = (request: Request<string>): Reply => {
    schedule(request, request.params.id as string, false);
    return noContent;
  };
  return [
    route(`list${noun}Agents`, `GET /${key}s/:id/${prefix}-agents`, list, admin),
    route(`schedule${noun}`, `POST /agents/:agent/${prefix}-${key}s`, add, admin),
    route(`unschedule${noun}`, `DELETE /agents/:agent/${prefix}-${key}s/:id`, remove, admin),
  ];
}

export const agentRoutes = [
  route('listAgents', 'GET /agents', ({ caller }) => ok({ agents: caller.admin ? AGENTS : [] })),
  ...scheduling('DHCP', 'Network', networks),
  ...scheduling('L3', 'Router', routers),
];
