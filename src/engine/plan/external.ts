import { isOutage } from '../../openstack/errors.ts';
import type { LeafType, Problem } from '../../provider/resource-type.ts';
import { hasUnknown } from '../../template/value/value.ts';
import { inheritedEnvironmentOf } from '../source/inherited-environment.ts';
import { forHandlers, toDiagnostic } from '../source/properties.ts';
import type { StackNode } from '../state/tree.ts';
import type { StackReader } from '../step/stack-reader.ts';
import { preflightContext } from './preflight.ts';
import { inspectExisting } from './reorganise/imports.ts';
import type { PlannedTarget, ResourcePlan } from './walk.ts';

/** Looks for the object before anything is changed, so that a mistyped id does not leave a stack half made. */
async function checkExists(run: StackReader, node: StackNode, target: PlannedTarget, id: string): Promise<Problem[]> {
  const { resource, type, given } = target;
  if (run.operation || type.kind !== 'leaf' || type.local || hasUnknown(given)) return [];
  const unresolved = { ...target, resolve: async () => given };
  try {
    const { finding } = await inspectExisting(run, node, unresolved, { physicalId: id, ownership: 'external' });
    if (finding.actual) return [];
  } catch (error) {
    if (isOutage(error)) throw error;
    // The operation reports an object that cannot be read, as a failure of its resource.
    return [];
  }
  return [
    { code: 'missing-external', message: `Invalid external resource: ${id} (${resource.type}) can not be found` },
  ];
}

/** Reports what is wrong with the object that a resource's `external_id` names. */
export async function checkExternal(subject: ResourcePlan, target: PlannedTarget, id: string): Promise<void> {
  const { context, resource, binding, node, path, sample } = subject;
  const { run, parsedSource, rollback } = context.options;
  const { type, given } = target;
  const { external } = type as LeafType;
  if (!run || sample) return;
  const current = node?.current(resource.name);
  const instance = current?.phase === 'ready' && current.physicalId === id ? current : undefined;
  if (instance && !external) return;
  const world = preflightContext(run, {
    type,
    instance,
    inheritedEnvironment: () => inheritedEnvironmentOf(parsedSource, binding, resource.name),
  });
  const problems = external
    ? await external.check(world, id, forHandlers(type.properties, given))
    : await checkExists(run, node ?? run.tree.root, target, id);
  // Nothing may keep a rollback from being tried.
  const weighed = problems.map((problem) => (rollback ? { ...problem, severity: 'warning' as const } : problem));
  context.diagnostics.add(
    weighed.map((problem) => toDiagnostic(resource, { ...problem, message: run.secrets.redact(problem.message) })),
    path,
  );
}
