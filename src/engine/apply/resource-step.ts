import { ResourceFailure } from '../../provider/context.ts';
import type { ResourceDefinition } from '../../template/model/model.ts';
import { adoptionFor, copyFor, liveTarget, restoredProperties, type Target, withRestored } from '../evaluate/target.ts';
import { type Comparison, decide, externalRefusal, refusalOf } from '../plan/decide.ts';
import { keepStackOfArrivals } from '../plan/reorganise/moves.ts';
import type { Instance, Properties } from '../state/instance.ts';
import type { StackNode } from '../state/tree.ts';
import { logEvent, recordStep } from '../step/events.ts';
import { addInstance } from '../step/new-instance.ts';
import { StepFailure } from '../step/stop.ts';
import { Waiter } from '../step/waiter.ts';
import { classify, pauseAt } from './actions.ts';
import type { Converge } from './composite-step.ts';
import { convergeComposite } from './composite-step.ts';
import { destroy } from './destroy.ts';
import { examineImport, importLeaf } from './import.ts';
import { updateLabel } from './labels.ts';
import { attachLeaf, createLeaf, RetryableCreateFailure, updateLeaf } from './leaf-step.ts';
import type { OperationRun } from './operation-run.ts';

// The step for one resource name: decide what to do about it, check that this is allowed, and do it.

const CREATE_ATTEMPTS = 3;

/** What to do about one resource. Deciding changes nothing. */
interface Decision {
  readonly target: Target;
  /** Absent if a new instance is needed. */
  readonly staying?: Comparison;
  readonly properties: Properties;
}

function checkAllowed(run: OperationRun, resource: ResourceDefinition, comparison: Comparison): void {
  const { instance, action, assessment } = comparison;
  const refusal = run.operation.verb === 'rollback' ? assessment.refuse : refusalOf(comparison, resource);
  const kind = assessment.refuse ? 'NotSupported' : 'ResourceActionRestricted';
  if (refusal) throw new ResourceFailure(refusal, { kind });
  const destructive = action === 'replace' || assessment.dataLoss !== undefined;
  if (!destructive) return;
  const harm = action === 'replace' ? `replaced (${comparison.cause})` : `changed with loss (${assessment.dataLoss})`;
  const protection = run.protectionOf(instance);
  if (protection) throw new ResourceFailure(`it would be ${harm}, but ${protection}`);
  if (instance.phase === 'ready' && !instance.gone && !run.mayDestroy(instance))
    throw new ResourceFailure(`it would be ${harm}, which was not in the plan that was approved; plan again`);
}

async function decideResource(run: OperationRun, node: StackNode, resource: ResourceDefinition): Promise<Decision> {
  const target = await liveTarget(run, node, resource, run.restoration);
  const { given, type } = target;
  const rollback = run.operation.verb === 'rollback';
  const refusal = !rollback && externalRefusal(node.named.get(resource.name) ?? [], resource);
  if (refusal) throw new ResourceFailure(refusal);
  if (resource.externalId !== undefined) return { target, properties: { given, resolved: given } };

  keepStackOfArrivals(run, node, target);
  const circumstances = { operationId: run.operationId, rollback, isUnplanned: !rollback && !run.operation.approved };
  const comparison = await decide(node.named.get(resource.name) ?? [], target, circumstances);
  if (comparison) checkAllowed(run, resource, comparison);
  if (comparison && comparison.action !== 'replace')
    return { target, staying: comparison, properties: comparison.after };
  const properties = { given, resolved: await target.resolve(given) };
  const copy = copyFor(run.restoration, [...node.state.path, resource.name]);
  if (!copy || type.kind !== 'leaf') return { target, properties };
  return { target, properties: withRestored(properties, restoredProperties(copy, type, properties)) };
}

/**
 * Records a failure that came before the resource was touched. An existing instance keeps its status; a resource
 * without one gets an empty instance that shows the failure.
 */
export function failEarly(
  run: OperationRun,
  node: StackNode,
  { name, type }: ResourceDefinition,
  error: unknown,
): unknown {
  const current = node.current(name);
  const action = current?.phase === 'ready' ? 'UPDATE' : 'CREATE';
  const outcome = classify(run, error, { node, name, action });
  if (!(outcome instanceof StepFailure)) return outcome;
  run.markChanging(node);
  const reason = outcome.describe(node.state.path.length);
  if (current) logEvent(run, current, outcome.message, { action, status: 'FAILED' });
  else
    recordStep(
      run,
      addInstance(run, node, { name, type, implementation: type, taintReason: 'its creation failed' }),
      action,
      'failed',
      reason,
    );
  return outcome;
}

function makeCurrent(run: OperationRun, node: StackNode, name: string, instance?: Instance): void {
  const current = node.current(name);
  if (current === instance) return;
  run.markChanging(node);
  current?.pause(undefined);
  current?.setCurrent(false);
  instance?.setCurrent(true);
}

/** Records the parts of the resource's definition that need no handler. */
function recordDefinition(instance: Instance, resource: ResourceDefinition, requires: readonly string[]): void {
  const wanted = {
    type: resource.type,
    deletionPolicy: resource.deletionPolicy,
    hooks: resource.hooks.length > 0 ? resource.hooks : undefined,
    isDeleteRestricted: resource.restrictedActions.includes('delete') || undefined,
    requires,
  };
  const keys = Object.keys(wanted) as (keyof typeof wanted)[];
  if (keys.some((key) => String(wanted[key]) !== String(instance[key]))) instance.redefine(wanted);
}

async function applyDecision(
  run: OperationRun,
  instance: Instance,
  { target, staying, properties }: Decision,
  requires: readonly string[],
  converge: Converge,
): Promise<void> {
  // This is not in the caller's loop, because a `using` in a loop is miscompiled for Node 20: it rethrows an earlier
  // error.
  using step = run.step(instance);
  const { resource, type } = target;
  // An environment names resources by path, so a move would otherwise end a restriction that nobody has removed.
  const losesRestriction = instance.isDeleteRestricted && !resource.restrictedActions.includes('delete');
  if (losesRestriction && instance.movedByOperation === run.operationId) instance.setProtected(true);
  // Until the step has succeeded, the object may still use its old dependencies, so both sets are recorded.
  recordDefinition(instance, resource, [...new Set([...instance.requires, ...requires])]);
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
  await updateLabel(step);
  recordDefinition(instance, resource, requires);
}

function startInstance(run: OperationRun, node: StackNode, { target, properties }: Decision): Instance {
  const { resource, type, metadata } = target;
  makeCurrent(run, node, resource.name);
  run.markChanging(node);
  return addInstance(run, node, {
    name: resource.name,
    type: resource.type,
    implementation: type.type,
    applied: properties,
    metadata,
    ownership: resource.externalId !== undefined ? 'external' : run.adoption ? 'adopted' : 'owned',
  });
}

/** A replacement pauses on the `pre-update` hook too, and does so on the instance that is about to be replaced. */
async function pauseBeforeReplacing(run: OperationRun, node: StackNode, resource: ResourceDefinition): Promise<void> {
  const current = node.current(resource.name);
  if (current?.phase !== 'ready' || !resource.hooks.includes('pre-update')) return;
  current.redefine({ hooks: resource.hooks });
  using step = run.step(current);
  await pauseAt(step, 'pre-update', 'UPDATE');
}

export async function convergeResource(
  run: OperationRun,
  node: StackNode,
  resource: ResourceDefinition,
  requires: readonly string[],
  converge: Converge,
): Promise<void> {
  const waiter = new Waiter(run, run.scopeOf(node));
  const beforeTouching = <T>(work: () => Promise<T>): Promise<T> =>
    waiter.retryOutages(work).catch((error: unknown) => Promise.reject(failEarly(run, node, resource, error)));
  const imported = run.imports.size > 0 && (await beforeTouching(() => examineImport(run, node, resource)));
  if (imported) await importLeaf(run, node, imported);
  const decision = await beforeTouching(() => decideResource(run, node, resource));
  const current = node.current(resource.name);
  if (current?.ownership === 'external' && current.phase === 'ready' && current.physicalId === resource.externalId)
    return;
  // While names were being looked up, another step may have deleted this instance to free an exclusive key.
  if (decision.staying && !run.tree.instances.has(decision.staying.instance.id))
    return convergeResource(run, node, resource, requires, converge);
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
      return await applyDecision(run, instance, attempt, requires, converge);
    } catch (error) {
      if (!(error instanceof RetryableCreateFailure)) throw error;
      if (attempts === CREATE_ATTEMPTS || run.halted) throw error.failure;
      await destroy(run, instance);
      attempt = { target: decision.target, properties: decision.properties };
    }
  }
}
