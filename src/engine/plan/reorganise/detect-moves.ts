import type { ResourceType } from '../../../provider/resource-type.ts';
import type { Value } from '../../../template/value/value.ts';
import { NULL, sameValue } from '../../../template/value/value.ts';
import type { PlannedStep } from '../../graph/planned-tree.ts';
import { type PlannedTree, pathId, pathOf } from '../../graph/planned-tree.ts';
import { nestedTemplate } from '../../source/template-type.ts';
import type { Instance } from '../../state/instance.ts';
import { isAtOrBelow, isProvisional, type ResourcePath } from '../../state/path.ts';
import type { Move } from '../../state/reorganisation.ts';
import type { Tree } from '../../state/tree.ts';
import type { SuggestedMove } from '../plan.ts';

// Finds the resources that a plan would delete and create again under another path.

/** Above this many pairs of one type, the search would take longer than the plan. */
const MOST_PAIRS = 250_000;
const MOST_ALTERNATIVES = 3;

/** A reference that a pair relies on: the old properties name this instance where the new ones name that step. */
type Condition = readonly [old: readonly Instance[], step: PlannedStep];

/** For each new resource, the old instances that it may be, with the conditions of each. */
type Candidates = Map<PlannedStep, Map<Instance, Condition[]>>;

class MoveDetector {
  readonly #tree: Tree;
  readonly #added: ReadonlyMap<string, PlannedStep>;
  readonly #removed: readonly Instance[];

  constructor(tree: Tree, planned: PlannedTree) {
    this.#tree = tree;
    const isNew = ({ action, instance, type }: PlannedStep): boolean =>
      action === 'create'
        ? !instance?.mayExist || !!instance.isPlaceholder
        : action === 'replace' && instance?.implementation !== type.type;
    this.#added = new Map([...planned.steps].filter(isNew).map((step) => [pathId(step.path), step]));
    const isRemoved = (instance: Instance): boolean =>
      planned.isDropped(instance) && planned.at(pathOf(tree, instance))?.type.type !== instance.implementation;
    this.#removed = [...tree.instances.values()].filter(
      (each) => each.phase === 'ready' && !each.owner && !each.gone && each.ownership !== 'external' && isRemoved(each),
    );
  }

  detect(): SuggestedMove[] {
    const composites = this.#suggest('composite', []);
    const stacks = composites.filter(({ certain }) => certain);
    const outermost = stacks.filter(
      (move) => !stacks.some((other) => other !== move && isAtOrBelow(move.from, other.from)),
    );
    const found = [...outermost, ...this.#suggest('leaf', outermost)];
    // The members of a group that makes up their names cannot be suggested one by one.
    const isOpen = ({ from }: Move): boolean =>
      !found.some((other) => isAtOrBelow(other.from, from) || isAtOrBelow(from, other.from));
    const hasMadeUpNames = ({ to }: Move): boolean =>
      [...this.#added.values()].some(
        ({ path }) => isAtOrBelow(path, to) && isProvisional(path.slice(to.length, to.length + 1)),
      );
    return [...found, ...composites.filter((move) => !move.certain && hasMadeUpNames(move) && isOpen(move))];
  }

  /** `found` are the moves of nested stacks, which take their members along. */
  #suggest(kind: ResourceType['kind'], found: readonly Move[]): SuggestedMove[] {
    const added = [...this.#added.values()].filter(
      (step) =>
        step.type.kind === kind &&
        !step.instance?.isPlaceholder &&
        !isProvisional(step.path) &&
        !found.some(({ to }) => isAtOrBelow(step.path, to)),
    );
    const removed = this.#removed.filter(
      (old) => !found.some(({ from }) => isAtOrBelow(pathOf(this.#tree, old), from)),
    );
    const candidates: Candidates = new Map();
    const lookalikes: SuggestedMove[] = [];
    const groups = Array.from(new Set(added.map(({ type }) => type.type)), (type) => ({
      steps: added.filter((step) => step.type.type === type),
      olds: removed.filter(({ implementation }) => implementation === type),
    }));
    for (const { steps, olds } of groups)
      if (steps.length * olds.length <= MOST_PAIRS)
        for (const step of steps) candidates.set(step, this.#alike(step, olds));
    narrow(candidates);
    if (this.#preferSameNames(candidates)) narrow(candidates);
    const claims = claimsIn(candidates);
    for (const { steps, olds } of groups) {
      const [step, ...otherSteps] = steps.filter((each) => candidates.get(each)?.size === 0);
      const [old, ...otherOlds] = olds.filter((each) => !claims.has(each));
      if (step && old && otherSteps.length + otherOlds.length === 0 && this.#differsInPlace(old, step))
        lookalikes.push({ from: pathOf(this.#tree, old), to: step.path, certain: false });
    }
    const matches = [...candidates].flatMap(([step, olds]) =>
      [...olds.keys()].slice(0, MOST_ALTERNATIVES).map((old) => ({
        from: pathOf(this.#tree, old),
        to: step.path,
        certain: olds.size === 1 && claims.get(old) === 1,
      })),
    );
    return [...matches, ...lookalikes];
  }

  /**
   * Settles the pairs whose paths have more names in common than those of any rival on either side, such as `old/0` and
   * `new/0`. Returns whether that ruled any pair out.
   */
  #preferSameNames(candidates: Candidates): boolean {
    const pairs = [...candidates].flatMap(([step, olds]) =>
      Array.from(olds.keys(), (old) => ({ step, old, shared: namesInCommon(pathOf(this.#tree, old), step.path) })),
    );
    type Pair = (typeof pairs)[number];
    const best = new Map<PlannedStep | Instance, { shared: number; only?: Pair }>();
    for (const pair of pairs) {
      for (const side of [pair.step, pair.old]) {
        const { shared = -1 } = best.get(side) ?? {};
        if (pair.shared >= shared)
          best.set(side, { shared: pair.shared, only: pair.shared > shared ? pair : undefined });
      }
    }
    const settled = new Set(
      pairs.filter((pair) => best.get(pair.step)?.only === pair && best.get(pair.old)?.only === pair),
    );
    const taken = new Set([...settled].flatMap(({ step, old }) => [step, old]));
    const ruledOut = pairs.filter((pair) => !settled.has(pair) && (taken.has(pair.step) || taken.has(pair.old)));
    for (const { step, old } of ruledOut) candidates.get(step)?.delete(old);
    return ruledOut.length > 0;
  }

  #alike(step: PlannedStep, olds: readonly Instance[]): Map<Instance, Condition[]> {
    const alike = new Map<Instance, Condition[]>();
    for (const old of olds) {
      const conditions: Condition[] = [];
      if (this.#matches(old.applied.resolved, step.properties, conditions) && this.#hasSameMembers(old, step))
        alike.set(old, conditions);
    }
    return alike;
  }

  /** Whether the new value may turn out to be the old one. References to new resources are added to `conditions`. */
  #matches(old: Value = NULL, wanted: Value = NULL, conditions: Condition[] = []): boolean {
    if (wanted.kind === 'unknown') {
      const step = this.#added.get(wanted.idOf ?? '');
      if (step) conditions.push([old.kind === 'string' ? this.#tree.withHandle(old.value) : [], step]);
      return true;
    }
    if (old.kind === 'list' && wanted.kind === 'list') {
      const sameLength = old.items.length === wanted.items.length;
      return sameLength && wanted.items.every((item, at) => this.#matches(old.items[at], item, conditions));
    }
    if (old.kind !== 'map' || wanted.kind !== 'map') return sameValue(old, wanted);
    const keys = new Set([...old.entries.keys(), ...wanted.entries.keys()]);
    return [...keys].every((key) => this.#matches(old.entries.get(key), wanted.entries.get(key), conditions));
  }

  /** All nested templates are one type, so it is their members that tell them apart. A group's properties do that. */
  #hasSameMembers(old: Instance, { path, type }: PlannedStep): boolean {
    if (type.type !== nestedTemplate.type) return true;
    const members = this.#tree.childOf(old)?.instances() ?? [];
    return members.every(
      ({ name, implementation }) => this.#added.get(pathId([...path, name]))?.type.type === implementation,
    );
  }

  /** Whether the old instance differs from the new resource only in properties that can be updated. */
  #differsInPlace({ applied: { resolved } }: Instance, { type, properties }: PlannedStep): boolean {
    return (
      (type.kind === 'leaf' ? !type.local : type.type !== nestedTemplate.type) &&
      Object.entries(type.properties).every(
        ([key, { updatable }]) => updatable || this.#matches(resolved.entries.get(key), properties.entries.get(key)),
      )
    );
  }
}

const namesInCommon = (a: ResourcePath, b: ResourcePath): number => new Set(a.filter((name) => b.includes(name))).size;

/** For each old instance, how many new resources it may be. */
function claimsIn(candidates: Candidates): Map<Instance, number> {
  const claims = new Map<Instance, number>();
  for (const olds of candidates.values()) for (const old of olds.keys()) claims.set(old, (claims.get(old) ?? 0) + 1);
  return claims;
}

/**
 * Follows references both ways. A pair is dropped if what it refers to cannot be paired, and a pair without rivals
 * decides the pairs that it refers to: two equal networks are told apart by their subnets.
 */
function narrow(candidates: Candidates): void {
  const holds = ([olds, step]: Condition): boolean => {
    const possible = candidates.get(step);
    // If the referenced resource has no match, it differs in some way, which says nothing against this pair.
    return !possible?.size || olds.some((old) => possible.has(old));
  };
  const decide = ([olds, step]: Condition): boolean => {
    const chosen = olds.find((old) => candidates.get(step)?.has(old));
    let changed = false;
    for (const [other, possible] of chosen ? candidates : [])
      for (const old of possible.keys()) if ((other === step) !== (old === chosen)) changed = possible.delete(old);
    return changed;
  };
  const decided = new Set<Condition>();
  for (let changed = true; changed; ) {
    changed = false;
    for (const possible of candidates.values())
      for (const [old, conditions] of possible) if (!conditions.every(holds)) changed = possible.delete(old);
    const claims = claimsIn(candidates);
    for (const possible of candidates.values()) {
      const [[old, conditions] = []] = possible;
      if (!old || possible.size > 1 || claims.get(old) !== 1) continue;
      for (const condition of conditions ?? []) {
        if (!decided.has(condition) && decide(condition)) changed = true;
        decided.add(condition);
      }
    }
  }
}

/** The moves that would keep objects which the plan deletes and then creates again. */
export const detectMoves = (tree: Tree, planned: PlannedTree): SuggestedMove[] =>
  planned.dropsAnything ? new MoveDetector(tree, planned).detect() : [];
