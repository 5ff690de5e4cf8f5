import { keysMatch } from '../../provider/ordering.ts';
import { Stopped } from '../../provider/stopped.ts';
import { type Displacement, Displacements, occupantsOf, stepAsideOf } from '../graph/displacement.ts';
import { stillHeld } from '../graph/instance-index.ts';
import { pathOf } from '../graph/planned-tree.ts';
import type { Instance, Properties } from '../state/instance.ts';
import { withInstanceLock } from './destroy.ts';
import type { OperationRun, OperationStep } from './operation-run.ts';
import { displace, displacementScope } from './step-aside.ts';

/** The keys among these that the holder is going to give up in this operation, as far as the plan can tell. */
function keysGivenUp({ tree, pass, index }: OperationRun, holder: Instance, keys: readonly string[]): string[] {
  if (!tree.instances.has(holder.id)) return [];
  const held = stillHeld(holder, keys).filter((key) => index.keys('holds', holder).includes(key));
  if (pass.isOutgoing(holder)) return held;
  const step = pass.planned.at(pathOf(tree, holder));
  // A key that its holder keeps is either one that can be shared, or a mistake in the template that the cloud reports.
  const kept = step && !pass.order.hasEnded(step.path) ? pass.planned.keys('holds', step) : held;
  return held.filter((key) => !kept.includes(key));
}

/** Lets a holder's own step go first, which needs the least downtime, unless that step is waiting for this one. */
async function awaitHolder(step: OperationStep, holder: Instance): Promise<void> {
  const { tree, pass } = step.run;
  const path = pathOf(tree, holder);
  const planned = pass.planned.at(path);
  const isPending = planned?.instance === holder && planned.action !== 'keep' && holder.current;
  if (!isPending || step.instance.owner || pass.order.hasEnded(path)) return;
  const waiting = pass.waitFor(tree.stackOf(step.instance), step.instance.name, path);
  await step.waiter.during(`${path.join('.')} to be updated first`, waiting);
}

/** The keys that the instance no longer asks for and another resource does. An update alone may leave them in place. */
async function keysToHandOver(step: OperationStep, properties: Properties): Promise<string[]> {
  const { run, instance, type } = step;
  const wanted = run.index.keys('holds', instance, properties);
  const dropped = stillHeld(instance, run.index.keys('holds', instance)).filter((key) => !wanted.includes(key));
  if (dropped.length === 0 || instance.owner) return [];
  const planned = await run.pass.plan(run.tree.stackOf(instance), instance.name);
  const own = planned.at(pathOf(run.tree, instance));
  const handedOver: string[] = [];
  for (const key of dropped)
    if ((await planned.declarations.rivals(type, [key], step.cloud, (other) => other !== own)).size > 0)
      handedOver.push(key);
  return handedOver;
}

/**
 * The outgoing providers that the object has to move off in its own step, because that changes attributes which its
 * dependents are about to read. Other objects move when the provider is deleted.
 */
function providersToLeave({ run, instance }: OperationStep, properties: Properties): Instance[] {
  const { index, pass, tree } = run;
  if (instance.phase !== 'ready' || !stepAsideOf(index, instance)?.changesAttributes) return [];
  const step = pass.planned.at(pathOf(tree, instance));
  const hasSuccessor = step !== undefined && pass.planned.providersFor(step).length > 0;
  return hasSuccessor ? index.keys('needs', instance, properties).flatMap((key) => run.outgoingProviders(key)) : [];
}

/** What it takes for this step's object, and no other user of those providers, to step off them. */
async function departure(step: OperationStep, properties: Properties): Promise<readonly Displacement[]> {
  const { run, instance } = step;
  const providers = providersToLeave(step, properties);
  if (providers.length === 0) return [];
  const keys = providers.flatMap((provider) => run.index.provisions(provider));
  const staysBound = (user: Instance, bound: string): boolean =>
    user === instance || !keys.some((key) => keysMatch(key, bound));
  const found = new Displacements(displacementScope(step, { staysBound }));
  for (const provider of providers) await found.withdraw(provider, run.index.provisions(provider));
  return found.list;
}

/** Whether an object that is otherwise unchanged has work to do. An error in finding out is left to that work. */
export const isOnOutgoingProvider = (step: OperationStep, properties: Properties): Promise<boolean> =>
  departure(step, properties).then(
    (displacements) => displacements.length > 0,
    () => true,
  );

/**
 * The instances that happen to have a key which this step asks for. That may well be a mistake in the template, so
 * unless they are outgoing they give way only to an approved plan, which has shown it.
 */
async function occupantsInTheWay(
  step: OperationStep,
  properties: Properties,
  holders: ReadonlyMap<Instance, unknown>,
): Promise<[Instance, string[]][]> {
  const { run, instance, type } = step;
  const { verb, approved } = run.operation;
  if (verb === 'create' || !type.ordering?.occupants) return [];
  const held =
    instance.phase === 'ready' && !instance.released ? run.index.keys('holds', instance, instance.applied) : [];
  const wanted = run.index.keys('holds', instance, properties).filter((key) => !held.includes(key));
  const occupants = [...(await occupantsOf(run.tree, type, wanted, step.cloud))].filter(
    ([other]) => other !== instance && other.id !== instance.owner?.id && !holders.has(other),
  );
  if (occupants.length > 0) await run.pass.plan(run.tree.stackOf(instance), instance.name);
  return occupants.filter(([other]) => approved || verb === 'rollback' || run.pass.isOutgoing(other));
}

/**
 * Gets everything out of the way of giving this step's object these properties: the instances that hold its exclusive
 * keys, and those that are bound to what it no longer provides.
 */
export async function makeRoom(step: OperationStep, properties: Properties): Promise<void> {
  const { run, instance, type } = step;
  const { tree, index } = run;
  await displace(step, await departure(step, properties));
  const isRival = (other: Instance): boolean =>
    other !== instance &&
    other.id !== instance.owner?.id &&
    (other.createdByOperation !== run.operationId || tree.isOutgoing(other) || run.pass.planned.isDropped(other));
  const holders = await index.declarations.rivals(type, index.keys('holds', instance, properties), step.cloud, isRival);
  if (holders.size > 0) await run.pass.plan(tree.stackOf(instance), instance.name);
  for (const [holder, keys] of holders) if (keysGivenUp(run, holder, keys).length > 0) await awaitHolder(step, holder);

  const found = new Displacements(displacementScope(step));
  for (const [holder, keys] of holders) {
    const givenUp = keysGivenUp(run, holder, keys);
    if (givenUp.length > 0 && found.canGiveWay(holder, givenUp)) await found.giveWay(holder, givenUp);
  }
  for (const [occupant, keys] of await occupantsInTheWay(step, properties, holders))
    if (found.canGiveWay(occupant, keys)) await found.giveWay(occupant, keys);
  if (instance.phase === 'ready') {
    const handedOver = await keysToHandOver(step, properties);
    if (handedOver.length > 0 && found.canRelease(instance, handedOver)) await found.giveWay(instance, handedOver);
    await found.withdraw(instance, index.keys('provides', instance), index.keys('provides', instance, properties));
  }
  await displace(step, found.list);
  const hasLostInput = found.list.some(
    ({ instance: other, action }) =>
      action !== 'release' &&
      (other === instance || (action === 'vanish' && index.referrers(other).includes(instance))),
  );
  if (hasLostInput) postpone(step);
}

/** Ends a step whose object, or an object that it refers to, was deleted to make room. The next pass repeats the step. */
function postpone({ run, instance }: OperationStep): never {
  run.pass.disturb(instance);
  throw new Stopped('postponed', 'waiting for the next pass');
}

/** Makes room for these properties, and then changes the object while no other step can displace it. */
export async function withRoom(
  step: OperationStep,
  properties: Properties,
  change: () => Promise<void>,
): Promise<void> {
  const { run, instance, type } = step;
  if (!type.ordering) return change();
  await makeRoom(step, properties);
  await withInstanceLock(step, instance, async () => {
    if (!run.tree.instances.has(instance.id) || instance.gone) postpone(step);
    await change();
  });
}
