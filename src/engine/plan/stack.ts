import type { ResourceDefinition } from '../../template/model/model.ts';
import { inOrder, walk } from '../graph/graph.ts';
import type { Binding } from '../source/parsed-source.ts';
import { throwFirst } from '../step/stop.ts';
import { removals } from './changes.ts';
import { leastSize } from './least-size.ts';
import { recordParameterNames } from './name-uses.ts';
import type { PlannedChange } from './plan.ts';
import type { PlanContext } from './plan-context.ts';
import { PlanScope } from './plan-scope.ts';
import { planResource } from './resource.ts';
import type { PlannedStack, StackPlan } from './walk.ts';

/** Takes the walk that `converge` would take, over values that may not be known yet. It changes nothing. */
export async function planStack(stackPlan: StackPlan): Promise<PlannedStack> {
  const { context, node, path } = stackPlan;
  const { stack } = stackPlan.binding;
  const scope = new PlanScope(context, stack, path);
  if (!stackPlan.sample)
    recordParameterNames(stackPlan, stack, () => node && context.options.run?.bindings.find(node)?.stack);

  const graph = new Map(Array.from(stack.resources, ([name, { dependsOn }]) => [name, dependsOn]));
  const byName = new Map<string, readonly PlannedChange[]>();
  const errors = await walk(graph, context.scheduler, async (name) => {
    const resource = stack.resources.get(name) as ResourceDefinition;
    if (!context.overLimit) byName.set(name, await planResource({ ...stackPlan, scope, resource, planStack }));
  });
  throwFirst(errors);

  scope.inOutputs = true;
  for (const { value } of stack.outputs.values()) {
    await scope.evaluate(value, (faults) =>
      context.diagnostics.addUnlessReported(faults, context.severityInOutputs, path),
    );
  }
  scope.inOutputs = false;

  const { run } = context.options;
  const dropped = node?.instances().filter(({ name }) => !stack.resources.has(name)) ?? [];
  for (const { id } of dropped) context.destroyableIds.push(id);
  const staying = inOrder(graph).flatMap((name) => byName.get(name) ?? []);
  return { scope, changes: run && dropped.length > 0 ? [...staying, ...removals(run, dropped)] : staying };
}

export async function planRoot(
  context: PlanContext,
): Promise<{ binding?: Binding; changes: readonly PlannedChange[] }> {
  const { parsedSource, identity, run } = context.options;
  const binding = context.diagnostics.take(parsedSource.bindRoot(identity, run ? 'error' : 'unknown'));
  if (!binding || context.overLimit) return { binding, changes: [] };
  const { limits } = context.options;
  const least = leastSize(parsedSource, binding.stack.template, limits.nestingDepth);
  if (!context.admit(least > limits.resources ? least : binding.stack.resources.size, 0))
    return { binding, changes: [] };
  const { changes } = await planStack({ context, binding, path: [], node: run?.tree.root, sample: false });
  return { binding, changes };
}
