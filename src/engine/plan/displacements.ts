// Finds what has to step aside for the planned changes, by the same rules that the operation follows.

import { keysMatch } from '../../provider/ordering.ts';
import type { LeafType } from '../../provider/resource-type.ts';
import {
  type Displacement,
  type DisplacementScope,
  Displacements,
  hasUnrecordedIds,
  Obstacle,
  occupantsOf,
  type PlannedDisplacement,
  releasePermit,
  vanishingWith,
} from '../graph/displacement.ts';
import { InstanceIndex, stillHeld } from '../graph/instance-index.ts';
import { type PlannedStep, type PlannedTree, pathId, pathOf } from '../graph/planned-tree.ts';
import { TreeOrder } from '../graph/tree-order.ts';
import type { Instance } from '../state/instance.ts';
import type { StackReader } from '../step/stack-reader.ts';
import { Step } from '../step/step.ts';
import type { PlanContext } from './plan-context.ts';

export interface DisplacementPlan {
  readonly byInstance: ReadonlyMap<Instance, PlannedDisplacement>;
  /** Why a resource's change cannot be made, by `pathId`. */
  readonly refusals: ReadonlyMap<string, { readonly message: string; readonly certain: boolean }>;
}

class DisplacementPlanner implements DisplacementPlan {
  readonly byInstance = new Map<Instance, PlannedDisplacement>();
  readonly refusals = new Map<string, { message: string; certain: boolean }>();
  readonly #run: StackReader;
  readonly #planned: PlannedTree;
  readonly #scope: DisplacementScope;

  constructor(run: StackReader, planned: PlannedTree, rollback: boolean) {
    this.#run = run;
    this.#planned = planned;
    this.#scope = {
      tree: run.tree,
      index: new InstanceIndex(run.tree, run.services.types),
      isOutgoing: (instance) => planned.isDropped(instance),
      planned: async () => planned,
      honoursRestrictions: !rollback,
      knowsEveryId: () => !run.tree.root.state.operation && !hasUnrecordedIds(run.tree),
      async inspect(instance, read) {
        using step = new Step(run, instance);
        return await step.waiter.retryOutages(() => read(step.ctx, step.properties()));
      },
    };
  }

  async plan(): Promise<void> {
    const { tree } = this.#run;
    const changing = [...this.#planned.steps].filter(
      ({ type, action, instance }) =>
        type.kind === 'leaf' && type.ordering && (action !== 'keep' || instance?.released !== undefined),
    );
    const contests = await Promise.all(changing.map(async (step) => [step, await this.#holdersFor(step)] as const));
    let order: TreeOrder | undefined;
    for (const [step, holders] of contests) {
      for (const [holder, keys] of holders) {
        order ??= this.#orderOf(contests);
        await this.#planHandover(step, holder, keys, order);
      }
      await this.#planOccupants(step);
      await this.#planWithdrawal(step);
    }
    for (const instance of tree.instances.values())
      if (!instance.owner && !instance.isRetained && this.#planned.isDropped(instance))
        await this.#planCleanUp(instance);
  }

  /** The instances that hold a key which this step wants, and which they are going to give up. */
  async #holdersFor(step: PlannedStep): Promise<Map<Instance, string[]>> {
    const { tree, services } = this.#run;
    const isOther = (holder: Instance): boolean => holder !== step.instance || step.action === 'replace';
    const wanted = this.#planned.keys('holds', step);
    const holders = await this.#scope.index.declarations.rivals(step.type as LeafType, wanted, services.cloud, isOther);
    for (const [holder, keys] of holders) {
      const isDropped = this.#planned.isDropped(holder);
      const kept = isDropped ? [] : this.#planned.keys('holds', this.#planned.at(pathOf(tree, holder)));
      const givenUp = stillHeld(holder, keys).filter((key) => !kept.includes(key));
      if (givenUp.length > 0 && (isDropped || this.#planned.at(pathOf(tree, holder)))) holders.set(holder, givenUp);
      else holders.delete(holder);
    }
    return holders;
  }

  /** Every wait that the operation may try, including those that it would have to drop to avoid a cycle. */
  #orderOf(contests: readonly (readonly [PlannedStep, ReadonlyMap<Instance, unknown>])[]): TreeOrder {
    const order = new TreeOrder(this.#planned);
    for (const step of this.#planned.steps)
      for (const provider of this.#planned.providersFor(step)) order.addWait(step.path, provider.path);
    for (const [step, holders] of contests)
      for (const holder of holders.keys()) order.addWait(step.path, pathOf(this.#run.tree, holder));
    return order;
  }

  #planHandover(step: PlannedStep, holder: Instance, keys: readonly string[], order: TreeOrder): Promise<void> {
    const path = pathOf(this.#run.tree, holder);
    const own = this.#planned.at(path);
    const isDirect = this.#planned.isDropped(holder) || new Displacements(this.#scope).canRelease(holder, keys);
    const certain = step.certain && (own?.instance !== holder || own.certain);
    return this.#record(step.path, isDirect && certain, certain, async (found) => {
      // A holder that cannot release is updated first, unless its own step may be waiting for this one.
      if (!isDirect && !order.dependsOn(path, step.path)) return;
      if (found.canGiveWay(holder, keys)) return found.giveWay(holder, keys);
      throw new Obstacle(
        `it needs ${keys.join(', ')} from ${path.join('.')}, which can only give that up in its own update, and that has to come later; make the change in two updates`,
      );
    });
  }

  async #planOccupants(step: PlannedStep): Promise<void> {
    const { tree, services } = this.#run;
    const { index } = this.#scope;
    const [type, own] = [step.type as LeafType, step.action === 'replace' ? undefined : step.instance];
    if (!type.ordering?.occupants) return;
    const held = own && !own.released && own.phase === 'ready' ? index.keys('holds', own, own.applied) : [];
    const wanted = this.#planned.keys('holds', step).filter((key) => !held.includes(key));
    const declared = await index.declarations.rivals(type, wanted, services.cloud, () => true);
    for (const [occupant, keys] of await occupantsOf(tree, type, wanted, services.cloud)) {
      if (occupant === own || declared.has(occupant)) continue;
      await this.#record(step.path, step.certain, false, async (found) => {
        if (found.canGiveWay(occupant, keys)) await found.giveWay(occupant, keys);
      });
    }
  }

  async #planWithdrawal(step: PlannedStep): Promise<void> {
    const { instance, action, certain } = step;
    if (!instance || action !== 'update') return;
    await this.#record(step.path, certain, certain, (found) =>
      found.withdraw(instance, this.#scope.index.keys('provides', instance), this.#planned.keys('provides', step)),
    );
  }

  /** Resources that stay step aside for a delete only if they have not moved off the object by then. */
  async #planCleanUp(instance: Instance): Promise<void> {
    const { tree } = this.#run;
    if (this.byInstance.get(instance)?.action === 'delete') return;
    const path = pathOf(tree, instance);
    const own = this.#planned.at(path);
    const certain = own?.instance !== instance || own.certain;
    const staysBound = (user: Instance, key: string): boolean =>
      !this.#planned.isDropped(user) &&
      !this.byInstance.has(user) &&
      this.#planned.keys('needs', this.#planned.at(pathOf(tree, user))).some((need) => keysMatch(need, key));
    const work = async (found: Displacements): Promise<void> => {
      await found.withdraw(instance, this.#scope.index.provisions(instance));
      found.list.push(
        ...vanishingWith(this.#scope.index, instance).filter((other) => !this.#planned.isDropped(other.instance)),
      );
    };
    await this.#record(path, certain, certain, work, { ...this.#scope, staysBound });
  }

  async #record(
    forPath: readonly string[],
    certain: boolean,
    isRefusalCertain: boolean,
    work: (found: Displacements) => Promise<void>,
    scope = this.#scope,
  ): Promise<void> {
    const found = new Displacements(scope);
    try {
      await work(found);
    } catch (error) {
      if (!(error instanceof Obstacle)) throw error;
      this.refusals.set(pathId(forPath), { message: error.message, certain: isRefusalCertain });
      return;
    }
    for (const displacement of found.list) {
      const earlier = this.byInstance.get(displacement.instance);
      const isWorse = earlier?.action === 'release' && displacement.action !== 'release';
      const isSurer = earlier?.action === displacement.action && certain && !earlier.certain;
      const chosen = !earlier || isWorse || isSurer ? { ...displacement, forPath, certain } : earlier;
      this.byInstance.set(displacement.instance, { ...chosen, keys: [...(earlier?.keys ?? []), ...displacement.keys] });
    }
  }
}

export async function planDisplacements(context: PlanContext, run: StackReader): Promise<DisplacementPlan> {
  const planner = new DisplacementPlanner(run, context.planned, context.options.rollback === true);
  if (run.tree.instances.size > 0) await planner.plan();
  return planner;
}

/** Whether a displacement changes what the plan must assume about the resources that refer to the instance. */
export function affectsDependents(context: PlanContext, run: StackReader, { instance, action }: Displacement): boolean {
  const stepAside = (run.services.types.find(instance.implementation) as LeafType | undefined)?.ordering?.stepAside;
  const changes = action !== 'release' || (typeof stepAside === 'object' && stepAside.changesAttributes === true);
  return changes && !context.planned.isDropped(instance) && context.displaced.get(instance)?.action !== action;
}

/** What the operation may make step aside: the instances that the plan names for that, and those that it updates. */
export function releasePermits({ planned }: PlanContext, { byInstance }: DisplacementPlan): string[] {
  const updated = [...planned.steps].flatMap(({ type, action, instance }) =>
    type.kind === 'leaf' && type.ordering?.stepAside && action === 'update' && instance ? instance : [],
  );
  return [...new Set([...byInstance.keys(), ...updated])].map(releasePermit);
}
