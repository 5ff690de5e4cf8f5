import { isDeepStrictEqual } from 'node:util';
import { CredentialError, hasStatus, LookupError } from '../../../openstack/errors.ts';
import { ResourceFailure } from '../../../provider/context.ts';
import type { StackOrchestrator } from '../../../provider/other-stacks.ts';
import type { Draft, PreflightContext, Problem } from '../../../provider/resource-type.ts';
import { hasUnknown, UNKNOWN } from '../../../template/value/value.ts';
import { chooseOrchestrator, locate, ORCHESTRATOR, orchestratorNamed, orchestratorsAt } from './orchestrators.ts';
import { destinationOf, isDestinationKnown, type Located, type RemoteStackProperties } from './schema.ts';

// What a plan checks about another stack.

/** The wording is Heat's, because clients match on it. */
async function refusal(world: PreflightContext, place: Located, failure: string, cause: string): Promise<Problem[]> {
  const { region = (await world.cloud.identity()).region, secretId } = destinationOf(place);
  const where = secretId ? 'remote cloud' : `region "${region}"`;
  return [{ message: `${failure} Heat endpoint at ${where} due to "${cause}"`, verbatim: true }];
}

/** Runs a check, and reports a destination that cannot be reached. */
async function unlessUnreachable(
  world: PreflightContext,
  place: Located,
  check: () => Promise<Problem[]>,
): Promise<Problem[]> {
  try {
    return await check();
  } catch (error) {
    if (![LookupError, CredentialError, ResourceFailure].some((kind) => error instanceof kind)) throw error;
    const { region } = destinationOf(place);
    const isUnknownRegion = error instanceof LookupError && error.problem === 'no-service' && region !== undefined;
    const cause = isUnknownRegion
      ? `public endpoint for orchestration service in ${region} region not found`
      : (error as Error).message;
    const problems = await refusal(world, place, 'Cannot establish connection to', cause);
    return isUnknownRegion
      ? problems.map((each) => ({ ...each, message: `${each.message}: ${error.message}` }))
      : problems;
  }
}

async function checkRequest(
  world: PreflightContext,
  orchestrator: StackOrchestrator,
  draft: Draft<RemoteStackProperties>,
): Promise<Problem[]> {
  const { template, parameters = UNKNOWN } = draft;
  if (template === undefined) return [];
  const request = { ...world.inheritedEnvironment(), template, parameters };
  try {
    await orchestrator.validate(request);
  } catch (error) {
    if (!hasStatus(error, 400)) throw error;
    return refusal(world, draft, 'Failed validating stack template using', `ERROR: ${error.reason}`);
  }
  const stack =
    orchestrator.losses && world.existing && !hasUnknown(parameters) && (await orchestrator.find(world.existing.id));
  const losses = (stack && (await orchestrator.losses?.(stack, request))) || [];
  return losses.map((message) => ({ severity: 'warning', message }));
}

export async function checkOwned(world: PreflightContext, draft: Draft<RemoteStackProperties>): Promise<Problem[]> {
  if (!isDestinationKnown(draft)) return [];
  return unlessUnreachable(world, draft, async () => {
    const orchestrators = await orchestratorsAt(world, draft);
    const name = world.existing ? world.existing.memo[ORCHESTRATOR] : chooseOrchestrator(orchestrators);
    return checkRequest(world, await orchestratorNamed(orchestrators, name), draft);
  });
}

export async function checkExternal(world: PreflightContext, id: string, draft: Located): Promise<Problem[]> {
  if (!isDestinationKnown(draft)) return [];
  if (world.existing && !isDeepStrictEqual(destinationOf(world.existing.properties), destinationOf(draft)))
    return [
      { path: ['context'], message: 'the context of an external stack cannot change; give the resource another name' },
    ];
  return unlessUnreachable(world, draft, async () => {
    const recorded = world.existing && (world.existing.memo[ORCHESTRATOR] ?? 'heat');
    const { stack } = (await locate(await orchestratorsAt(world, draft), id, recorded)) ?? {};
    if (!stack) return [{ code: 'unknown-stack', message: `The Stack (${id}) could not be found.` }];
    if (stack.stack_status.endsWith('_COMPLETE')) return [];
    return [
      { severity: 'warning', message: `the stack ${id} is ${stack.stack_status}, so its outputs may still change` },
    ];
  });
}
