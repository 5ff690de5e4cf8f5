import type { Cloud } from '../../../openstack/cloud.ts';
import { hasStatus, LookupError } from '../../../openstack/errors.ts';
import { type Context, type ObjectContext, ResourceFailure } from '../../../provider/context.ts';
import type { OtherStack, StackOrchestrator, StackUser } from '../../../provider/other-stacks.ts';
import type { Json } from '../../../runtime/json.ts';
import { heatOrchestrator } from './heat-orchestrator.ts';
import { destinationOf, type Located } from './schema.ts';

// Whether Heat or Brazier runs a stack is decided once and kept in the memo, so a changed catalog cannot change it.

export const ORCHESTRATOR = 'orchestrator';

export type OrchestratorName = 'heat' | 'brazier';
type Access = Pick<Context, 'cloud' | 'host'>;

/** The orchestrators that a destination has. */
export interface Orchestrators extends Partial<Record<OrchestratorName, StackOrchestrator>> {
  readonly cloud: Cloud;
}

export async function orchestratorsAt(
  { cloud: own, host }: Access,
  place: Located,
  user?: StackUser,
): Promise<Orchestrators> {
  const destination = destinationOf(place);
  const cloud = await host.stacks.reach(own, destination);
  const heat = (await cloud.has('heat')) ? heatOrchestrator(cloud) : undefined;
  return { cloud, heat, brazier: await host.stacks.brazierAt(cloud, destination, user) };
}

export const orchestratorsFor = (ctx: Context, place: Located): Promise<Orchestrators> =>
  orchestratorsAt(ctx, place, {
    name: ctx.name,
    marker: ctx.marker,
    beforeChange: () => ctx.memo.set(ORCHESTRATOR, ctx.memo.get(ORCHESTRATOR)),
  });

/** The orchestrator of a new stack: the catalog's orchestration service, and Brazier where there is none. */
export const chooseOrchestrator = ({ heat, brazier }: Orchestrators): OrchestratorName =>
  heat || !brazier ? 'heat' : 'brazier';

/** `recorded` is the memo's entry. Earlier versions made none, and used only Heat. */
export async function orchestratorNamed(
  orchestrators: Orchestrators,
  recorded: Json | undefined,
): Promise<StackOrchestrator> {
  const orchestrator = orchestrators[recorded === 'brazier' ? 'brazier' : 'heat'];
  if (orchestrator) return orchestrator;
  const { region } = await orchestrators.cloud.identity();
  throw new LookupError(
    'no-service',
    recorded === 'brazier'
      ? 'Brazier runs this stack, and a server runs stacks only on its own cloud'
      : `public endpoint for orchestration service in ${region} region not found`,
  );
}

export async function orchestratorOf(ctx: Context, place: Located): Promise<StackOrchestrator> {
  return orchestratorNamed(await orchestratorsFor(ctx, place), ctx.memo.get(ORCHESTRATOR));
}

export async function requireStack({ id }: ObjectContext, orchestrator: StackOrchestrator): Promise<OtherStack> {
  const stack = await orchestrator.find(id);
  if (!stack) throw new ResourceFailure(`the stack ${id} no longer exists`);
  return stack;
}

/**
 * Finds a stack that exists already: with its recorded orchestrator if there is one, else in Brazier's state and then
 * in Heat. A stack that the caller may not read is not found.
 */
export async function locate(
  orchestrators: Orchestrators,
  idOrName: string,
  recorded?: Json,
): Promise<{ name: OrchestratorName; stack: OtherStack } | undefined> {
  for (const name of ['brazier', 'heat'] as const) {
    if (recorded !== undefined && recorded !== name) continue;
    const stack = await orchestrators[name]?.find(idOrName).catch((error: unknown) => {
      if (!hasStatus(error, 403)) throw error;
    });
    if (stack) return { name, stack };
  }
  return undefined;
}
