import type { LeafType } from '../../provider/resource-type.ts';
import { inheritedEnvironmentOf } from '../source/inherited-environment.ts';
import { forHandlers, toDiagnostic } from '../source/properties.ts';
import { preflightContext } from './preflight.ts';
import type { PlannedTarget, ResourcePlan } from './walk.ts';

/** Reports what the type finds wrong with the object that a resource's `external_id` names. */
export async function checkExternal(subject: ResourcePlan, { type, given }: PlannedTarget, id: string): Promise<void> {
  const { context, resource, binding, node, path, sample } = subject;
  const { run, parsedSource, rollback } = context.options;
  const { external } = type as LeafType;
  if (!run || !external || sample) return;
  const current = node?.current(resource.name);
  const world = preflightContext(run, {
    type,
    instance: current?.phase === 'ready' && current.physicalId === id ? current : undefined,
    inheritedEnvironment: () => inheritedEnvironmentOf(parsedSource, binding, resource.name),
  });
  const problems = await external.check(world, id, forHandlers(type.properties, given));
  // Nothing may keep a rollback from being tried.
  const weighed = problems.map((problem) => (rollback ? { ...problem, severity: 'warning' as const } : problem));
  context.diagnostics.add(
    weighed.map((problem) => toDiagnostic(resource, { ...problem, message: run.secrets.redact(problem.message) })),
    path,
  );
}
