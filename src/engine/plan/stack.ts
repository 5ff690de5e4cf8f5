import type { Diagnostic } from '../../template/diagnostics/diagnostic.ts';
import type { ResourceDefinition } from '../../template/model/model.ts';
import type { Value } from '../../template/value/value.ts';
import { inOrder, walk } from '../graph/graph.ts';
import { PlannedTree } from '../graph/planned-tree.ts';
import { identityOf } from '../source/bindings.ts';
import type { Binding } from '../source/parsed-source.ts';
import { isTargeted } from '../state/path.ts';
import type { StackReader } from '../step/stack-reader.ts';
import { throwFirst } from '../step/stop.ts';
import { removals } from './changes.ts';
import { earlierBinding, inputChanges, outputChanges, outputDefinitionChanges } from './definition-changes.ts';
import { affectsDependents, planDisplacements, releasePermits } from './displacements.ts';
import { leastSize } from './least-size.ts';
import { recordParameterNames } from './name-uses.ts';
import type { Plan, PlannedChange } from './plan.ts';
import { PlanContext } from './plan-context.ts';
import { PlanScope } from './plan-scope.ts';
import { planResource } from './resource.ts';
import { withDisplacements } from './step-aside-changes.ts';
import type { PlannedStack, StackPlan } from './walk.ts';

/** Takes the walk that `converge` would take, over values that may not be known yet. It changes nothing. */
export async function planStack(stackPlan: StackPlan): Promise<PlannedStack> {
  const { context, node, path } = stackPlan;
  const { stack } = stackPlan.binding;
  const scope = new PlanScope(context, stack, path);
  if (!stackPlan.sample)
    recordParameterNames(stackPlan, stack, () => node && context.options.run?.bindings.find(node)?.stack);

  const earlier = earlierBinding(stackPlan);
  const isVisited = (name: string): boolean => isTargeted([...path, name], context.options.confinedTo);
  const graph = new Map(
    [...stack.resources].flatMap(([name, { dependsOn }]) => (isVisited(name) ? [[name, dependsOn] as const] : [])),
  );
  const dropped = node?.instances().filter(({ name }) => !stack.resources.has(name) && isVisited(name)) ?? [];
  for (const instance of dropped) context.drop(instance);
  const byName = new Map<string, readonly PlannedChange[]>();
  const errors = await walk(graph, context.scheduler, async (name) => {
    const resource = stack.resources.get(name) as ResourceDefinition;
    const subject = { scope, resource, earlier: earlier?.stack.resources.get(name), planStack, ...stackPlan };
    if (!context.overLimit) byName.set(name, await planResource(subject));
  });
  throwFirst(errors);

  const { run } = context.options;
  const staying = inOrder(graph).flatMap((name) => byName.get(name) ?? []);
  const changes = run && dropped.length > 0 ? [...staying, ...removals(run, dropped)] : staying;

  const rewritten = earlier ? outputDefinitionChanges(earlier.stack, stack) : [];
  // A nested stack's parameters are its properties, and the values of its outputs show in the resources that use them.
  const root = run && node && !node.parent && run.bindings.find(node);
  const inputs = root && earlier ? inputChanges(earlier, stackPlan.binding) : [];
  const mayChange = inputs.length + rewritten.length > 0 || changes.some(({ action }) => action !== 'keep');
  scope.readsOutputs = Boolean(root) && mayChange;
  const planned = await planOutputs(stackPlan, scope);
  if (!root || context.diagnostics.failed) return { scope, changes, stackChanges: rewritten };
  const outputs = earlier || mayChange ? await outputChanges(run, node, { planned, rewritten, mayChange }) : [];
  return { scope, changes, stackChanges: [...inputs, ...outputs] };
}

async function planOutputs({ context, binding, path }: StackPlan, scope: PlanScope): Promise<Map<string, Value>> {
  const report = (faults: readonly Diagnostic[]): void =>
    context.diagnostics.addUnlessReported(faults, context.severityInOutputs, path);
  const planned = new Map<string, Value>();
  scope.inOutputs = true;
  for (const { name, value } of binding.stack.outputs.values()) planned.set(name, await scope.evaluate(value, report));
  scope.inOutputs = false;
  return planned;
}

export async function planRoot(
  context: PlanContext,
): Promise<{ binding?: Binding } & Pick<Plan, 'changes' | 'stackChanges'>> {
  const { parsedSource, identity, run } = context.options;
  const binding = context.diagnostics.take(parsedSource.bindRoot(identity, run ? 'error' : 'unknown'));
  if (!binding || context.overLimit) return { binding, changes: [] };
  const { limits } = context.options;
  const least = leastSize(parsedSource, binding.stack.template, limits.nestingDepth);
  if (!context.admit(least > limits.resources ? least : binding.stack.resources.size, 0))
    return { binding, changes: [] };
  const planTree = (): Promise<PlannedStack> =>
    planStack({ context, binding, path: [], node: run?.tree.root, sample: false });
  for (;;) {
    const { changes, stackChanges } = await planTree();
    if (!run || context.diagnostics.failed) return { binding, changes, stackChanges };
    const displacements = await planDisplacements(context, run);
    const affecting = [...displacements.byInstance.values()].filter((each) => affectsDependents(context, run, each));
    if (affecting.length === 0) {
      context.destroyableIds.push(...releasePermits(context, displacements));
      return { binding, changes: withDisplacements(run, changes, displacements), stackChanges };
    }
    // A resource that is made again, or gets another address, changes those that refer to it, so they are planned again.
    context.restart(affecting);
  }
}

/** The tree that a stack's stored source describes, as if nothing existed yet. It asks nothing of the cloud. */
export async function planOffline({
  tree,
  parsedSource,
  services: { limits, clock },
}: StackReader): Promise<PlannedTree> {
  if (!parsedSource) return new PlannedTree();
  const context = new PlanContext({ parsedSource, limits, clock, identity: identityOf(tree.root.state) });
  await planRoot(context);
  return context.planned;
}
