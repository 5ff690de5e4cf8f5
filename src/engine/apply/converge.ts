import { ResourceFailure } from '../../provider/context.ts';
import type { ResourceDefinition } from '../../template/model/model.ts';
import { adoptionFor, copyFor, targetOf } from '../evaluate/target.ts';
import { walk } from '../graph/graph.ts';
import { resourceGraph } from '../graph/hidden-dependencies.ts';
import { type Comparison, decide, externalRefusal, refusalOf, type Target } from '../plan/decide.ts';
import type { ParsedSource } from '../source/parsed-source.ts';
import type { Instance, Properties } from '../state/instance.ts';
import type { StackNode } from '../state/tree.ts';
import { logEvent, setStatus } from '../step/events.ts';
import type { Run } from '../step/run.ts';
import { Step } from '../step/step.ts';
import { StepFailure, throwFirst } from '../step/stop.ts';
import { Waiter } from '../step/waiter.ts';
import { classify, pauseAt } from './actions.ts';
import { convergeComposite } from './composite-step.ts';
import { destroy } from './destroy.ts';
import { attachLeaf, createLeaf, startingFrom, updateLeaf, WorthRetrying } from './leaf-step.ts';
import { addInstance } from './new-instance.ts';

const CREATE_ATTEMPTS = 3;

/** Brings a stack's resources to its template, each as soon as those it needs are done. Deleting comes afterwards. */
export async function converge(run: Run, node: StackNode): Promise<void> {
  const { stack } = run.binding(node);
  for (const instance of node.instances()) {
    if (!instance.current || stack.resources.has(instance.name)) continue;
    run.announce(node);
    run.tree.change(instance, { current: false });
  }
  const graph = resourceGraph(stack, run.parsedSource as ParsedSource, run.services.limits);
  const held = node.held();
  const errors = await walk(graph, run.scheduler, async (name) => {
    run.scopeOf(node).throwIfStopped();
    if (run.halted) throw run.halted;
    if (held.has(name)) return;
    const requires = (graph.get(name) ?? []).flatMap((need) => node.current(need)?.id ?? []);
    try {
      await convergeResource(run, node, stack.resources.get(name) as ResourceDefinition, requires);
    } catch (error) {
      if (error instanceof StepFailure) run.halt(error);
      throw error;
    }
  });
  throwFirst(errors);
}

/** What is to be done about one resource. Working it out changes nothing. */
interface Decision {
  readonly target: Target;
  /** Absent if a new instance is needed. */
  readonly staying?: Comparison;
  readonly properties: Properties;
}

function checkAllowed(run: Run, resource: ResourceDefinition, comparison: Comparison): void {
  const { instance, action, assessment } = comparison;
  const refusal = run.operation?.verb === 'rollback' ? assessment.refuse : refusalOf(comparison, resource);
  const kind = assessment.refuse ? 'NotSupported' : 'ResourceActionRestricted';
  if (refusal) throw new ResourceFailure(refusal, { kind });
  const destructive = action === 'replace' || assessment.dataLoss !== undefined;
  if (destructive && instance.phase === 'ready' && !instance.gone && !run.mayDestroy(instance)) {
    const harm = action === 'replace' ? `replaced (${comparison.cause})` : `changed with loss (${assessment.dataLoss})`;
    throw new ResourceFailure(`it would be ${harm}, which was not in the plan that was approved; plan again`);
  }
}

async function decideResource(run: Run, node: StackNode, resource: ResourceDefinition): Promise<Decision> {
  const target = await targetOf(run, node, resource);
  const { given, type } = target;
  const refusal = externalRefusal(node.current(resource.name), resource);
  if (refusal) throw new ResourceFailure(refusal);
  if (resource.externalId !== undefined) return { target, properties: { given, resolved: given } };

  const instances = (node.named.get(resource.name) ?? []).filter(({ ownership }) => ownership !== 'external');
  const circumstances = { operationId: run.operationId, rollback: run.operation?.verb === 'rollback' };
  const comparison = instances.length > 0 ? await decide(instances, target, circumstances) : undefined;
  if (comparison) checkAllowed(run, resource, comparison);
  if (comparison && comparison.action !== 'replace')
    return { target, staying: comparison, properties: comparison.after };
  const properties = { given, resolved: await target.resolve(given) };
  const copy = copyFor(run.restoration, [...node.state.path, resource.name]);
  return { target, properties: copy && type.kind === 'leaf' ? startingFrom(copy, type, properties) : properties };
}

/** A failure before anything was touched leaves an existing instance as it is; otherwise a placeholder shows it. */
function failEarly(run: Run, node: StackNode, { name, type }: ResourceDefinition, error: unknown): unknown {
  const current = node.current(name);
  const action = current?.phase === 'ready' ? 'UPDATE' : 'CREATE';
  const outcome = classify(run, error, { node, name, action });
  if (!(outcome instanceof StepFailure)) return outcome;
  run.announce(node);
  const reason = outcome.describe(node.state.path.length);
  if (current) logEvent(run, current, outcome.message, { action, status: 'FAILED' });
  else
    setStatus(
      run,
      addInstance(run, node, { name, type, implementation: type, broken: 'its creation failed' }),
      action,
      'FAILED',
      reason,
    );
  return outcome;
}

function makeCurrent(run: Run, node: StackNode, name: string, instance?: Instance): void {
  const current = node.current(name);
  if (current === instance) return;
  run.announce(node);
  if (current) run.tree.change(current, { current: false, gate: undefined });
  if (instance) run.tree.change(instance, { current: true });
}

/** Keeps the instance's record in step with the parts of its definition that no handler needs to hear of. */
function recordDefinition(
  run: Run,
  instance: Instance,
  resource: ResourceDefinition,
  requires: readonly string[],
): void {
  const wanted = {
    type: resource.type,
    deletionPolicy: resource.deletionPolicy,
    hooks: resource.hooks.length > 0 ? resource.hooks : undefined,
    requires,
  };
  const keys = Object.keys(wanted) as (keyof typeof wanted)[];
  if (keys.some((key) => String(wanted[key]) !== String(instance[key]))) run.tree.change(instance, wanted);
}

async function applyDecision(
  run: Run,
  instance: Instance,
  { target, staying, properties }: Decision,
  requires: readonly string[],
): Promise<void> {
  // Not in the caller's loop: compiled for Node 20, a `using` there throws an earlier round's error again.
  using step = new Step(run, instance, { parts: run.parts });
  const { resource, type } = target;
  // Until it has been brought to its target, it may still use what it depended on before.
  recordDefinition(run, instance, resource, [...new Set([...instance.requires, ...requires])]);
  const adoption = adoptionFor(run.adoption, [...run.tree.stackOf(instance).state.path, resource.name]);
  if (type.kind === 'composite') {
    await convergeComposite(step, target, properties, converge, adoption);
    run.finalEdges.set(instance, requires);
    return;
  }
  const adopting = run.adoption !== undefined && instance.phase === 'creating';
  if (instance.ownership === 'external') await attachLeaf(step, resource.externalId);
  else if (adopting) await attachLeaf(step, adoption?.resource_id as string | undefined, adoption ?? {});
  else if (staying) await updateLeaf(step, staying, target);
  else await createLeaf(step);
  recordDefinition(run, instance, resource, requires);
}

function startInstance(run: Run, node: StackNode, { target, properties }: Decision): Instance {
  const { resource, type, metadata } = target;
  makeCurrent(run, node, resource.name);
  run.announce(node);
  return addInstance(run, node, {
    name: resource.name,
    type: resource.type,
    implementation: type.type,
    applied: properties,
    metadata,
    ownership: resource.externalId !== undefined ? 'external' : run.adoption ? 'adopted' : 'owned',
  });
}

/** A replacement is an update to whoever set the hook, so it pauses on the instance that is about to go. */
async function pauseBeforeReplacing(run: Run, node: StackNode, resource: ResourceDefinition): Promise<void> {
  const current = node.current(resource.name);
  if (current?.phase !== 'ready' || !resource.hooks.includes('pre-update')) return;
  run.tree.change(current, { hooks: resource.hooks });
  using step = new Step(run, current);
  await pauseAt(step, 'pre-update', 'UPDATE');
}

async function convergeResource(
  run: Run,
  node: StackNode,
  resource: ResourceDefinition,
  requires: readonly string[],
): Promise<void> {
  const waiter = new Waiter(run, run.scopeOf(node));
  const decision = await waiter
    .throughOutages(() => decideResource(run, node, resource))
    .catch((error: unknown) => Promise.reject(failEarly(run, node, resource, error)));
  if (resource.externalId !== undefined && node.current(resource.name)?.phase === 'ready') return;
  // Looking names up took time, in which another step may have had to delete this instance first.
  if (decision.staying && !run.tree.instances.has(decision.staying.instance.id))
    return convergeResource(run, node, resource, requires);
  if (!decision.staying && run.tree.instances.size > run.services.limits.resources * 3) {
    throw failEarly(
      run,
      node,
      resource,
      new ResourceFailure(`Maximum resources per stack exceeded (${run.services.limits.resources}).`),
    );
  }

  if (!decision.staying) await pauseBeforeReplacing(run, node, resource);
  let attempt = decision;
  for (let attempts = 1; ; attempts++) {
    if (attempt.staying) makeCurrent(run, node, resource.name, attempt.staying.instance);
    const instance = attempt.staying?.instance ?? startInstance(run, node, attempt);
    try {
      return await applyDecision(run, instance, attempt, requires);
    } catch (error) {
      if (!(error instanceof WorthRetrying)) throw error;
      if (attempts === CREATE_ATTEMPTS || run.halted) throw error.failure;
      await destroy(run, instance);
      attempt = { target: decision.target, properties: decision.properties };
    }
  }
}

/** Expands a composite again with the properties that it has, after a signal has changed its memo. */
export async function adjust(run: Run, instance: Instance): Promise<void> {
  const node = run.tree.stackOf(instance);
  const resource = run.binding(node).stack.resources.get(instance.name);
  const type = resource && run.parsedSource?.typeOf(resource).value;
  if (!resource || !type) return;
  const target = {
    resource,
    type,
    given: instance.applied.given,
    metadata: instance.metadata,
    resolve: async () => instance.applied.resolved,
  };
  using step = new Step(run, instance);
  await convergeComposite(step, target, instance.applied, converge);
}
