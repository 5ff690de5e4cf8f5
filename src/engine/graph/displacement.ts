// Works out what has to get out of the way of a change. A plan shows the result and an operation carries it out.

import type { Cloud } from '../../openstack/cloud.ts';
import { type ObjectContext, ResourceFailure } from '../../provider/context.ts';
import { keyParts, keysMatch, type StepAside } from '../../provider/ordering.ts';
import type { LeafType } from '../../provider/resource-type.ts';
import type { JsonObject } from '../../runtime/json.ts';
import type { Instance } from '../state/instance.ts';
import type { Tree } from '../state/tree.ts';
import type { InstanceIndex } from './instance-index.ts';
import { type PlannedTree, pathOf } from './planned-tree.ts';

/** One instance that gets out of the way. */
export interface Displacement {
  readonly instance: Instance;
  /** `vanish` means that the cloud deletes the object together with the one before it in the list. */
  readonly action: 'release' | 'delete' | 'vanish';
  /** The keys that it gives up. */
  readonly keys: readonly string[];
}

export interface PlannedDisplacement extends Displacement {
  /** The resource that it makes way for. */
  readonly forPath: readonly string[];
  readonly certain: boolean;
}

/** The change cannot be made, because something that is in its way must not or cannot move. */
export class Obstacle extends ResourceFailure {}

/** The state of the tree that displacements are worked out for. */
export interface DisplacementScope {
  readonly tree: Tree;
  readonly index: InstanceIndex;
  /** Whether the operation deletes this instance in any case. */
  isOutgoing(instance: Instance): boolean;
  /** Whether this instance still rests on the key by the time of the change. By default it does. */
  staysBound?(instance: Instance, key: string): boolean;
  /** What the operation is going to make of the tree. Absent if it only deletes. */
  planned?(): Promise<PlannedTree>;
  readonly honoursRestrictions: boolean;
  /** False if the stack may have objects whose ids are not in the tree. */
  knowsEveryId(): boolean;
  /** Calls a handler that only reads. */
  inspect<T>(instance: Instance, read: (ctx: ObjectContext, properties: JsonObject) => Promise<T>): Promise<T>;
}

export const hasUnrecordedIds = ({ unansweredCreates, instances }: Tree): boolean =>
  unansweredCreates.size > 0 || [...instances.values()].some(({ createSentAt }) => createSentAt !== undefined);

/** The handlers with which an instance steps aside, if it has such. */
export function stepAsideOf(index: InstanceIndex, instance: Instance): StepAside | undefined {
  const stepAside = index.leafType(instance)?.ordering?.stepAside;
  return typeof stepAside === 'object' ? stepAside : undefined;
}

/** The data that deleting this instance's object destroys, if any. `keys` are given up beforehand. */
export function dataLossOf(index: InstanceIndex, instance: Instance, keys: readonly string[]): string | undefined {
  const { type, properties: [properties = {}] = [] } = index.describe(instance) ?? {};
  const hasData = instance.phase === 'ready' && !instance.gone && instance.deletionPolicy === 'Delete';
  return hasData ? type?.dataLoss?.(properties, keys) : undefined;
}

export const vanishingWith = (index: InstanceIndex, instance: Instance): Displacement[] =>
  index.deletedWith(instance).map((other) => ({ instance: other, action: 'vanish', keys: [] }));

/** Collects displacements in the order in which they must be carried out. Its methods throw `Obstacle`. */
export class Displacements {
  readonly list: Displacement[] = [];
  readonly #scope: DisplacementScope;
  readonly #deleted = new Set<Instance>();
  readonly #released = new Map<Instance, string[]>();

  constructor(scope: DisplacementScope) {
    this.#scope = scope;
  }

  canRelease(instance: Instance, keys: readonly string[]): boolean {
    const { index } = this.#scope;
    const stepAside = stepAsideOf(index, instance);
    if (!stepAside || instance.physicalId === undefined || instance.isDeleting) return false;
    return stepAside.survives?.(index.describe(instance)?.properties[0] ?? {}, keys) ?? true;
  }

  /** Whether the instance can give these keys up at all, by releasing them or by being deleted. */
  canGiveWay(instance: Instance, keys: readonly string[]): boolean {
    const isRecreated = this.#scope.index.leafType(instance)?.ordering?.stepAside === 'recreate';
    return (
      isRecreated || instance.phase !== 'ready' || this.#scope.isOutgoing(instance) || this.canRelease(instance, keys)
    );
  }

  /** Makes an instance give these keys up. It is deleted only if it cannot release them. */
  async giveWay(instance: Instance, keys: readonly string[]): Promise<void> {
    if (!this.canRelease(instance, keys)) return this.delete(instance, keys);
    const earlier = this.#released.get(instance) ?? [];
    if (this.#deleted.has(instance) || keys.every((key) => earlier.includes(key))) return;
    this.#released.set(instance, [...earlier, ...keys]);
    await this.#checkRestrictions(instance, 'update');
    await this.withdraw(instance, this.#scope.index.keys('provides', instance));
    this.list.push({ instance, action: 'release', keys });
  }

  /** Deletes an instance ahead of its time, after all that rests on it. */
  async delete(instance: Instance, keys: readonly string[] = []): Promise<void> {
    const { index, isOutgoing } = this.#scope;
    if (this.#deleted.has(instance)) return;
    this.#deleted.add(instance);
    const loss = !isOutgoing(instance) && dataLossOf(index, instance, keys);
    if (loss) throw new Obstacle(`${this.#nameOf(instance)} would have to be deleted first, which would lose ${loss}`);
    if (this.#isRetained(instance))
      throw new Obstacle(`${this.#nameOf(instance)} is in the way, and its deletion_policy keeps it in the cloud`);
    await this.#checkRestrictions(instance, 'replace');
    const blockers = await this.foreignBlockers(instance);
    if (blockers.length > 0)
      throw new Obstacle(`${this.#nameOf(instance)} must be deleted first, but is used by ${blockers.join(', ')}`);
    await this.withdraw(instance, index.provisions(instance));
    // An object that is known by its name, like a key pair, is replaced by one with the same id.
    if (!index.leafType(instance)?.naturalKey)
      for (const referrer of index.referrers(instance, { pinned: true })) await this.delete(referrer);
    this.list.push({ instance, action: 'delete', keys }, ...vanishingWith(index, instance));
  }

  /** Makes those that are bound to a provider's keys step aside, unless they can rest on a `remaining` key. */
  async withdraw(provider: Instance, keys: readonly string[], remaining: readonly string[] = []): Promise<void> {
    const { index, staysBound } = this.#scope;
    const withdrawn = provider.mayExist ? keys.filter((key) => !remaining.includes(key)) : [];
    const isLost = (bound: string): boolean =>
      withdrawn.some((key) => keysMatch(key, bound)) && !remaining.some((key) => keysMatch(key, bound));
    for (const user of index.users(provider, withdrawn)) {
      if (!index.leafType(user)?.ordering?.stepAside || !user.mayExist || this.#deleted.has(user)) continue;
      const lost = (await this.#boundTo(user)).filter((key) => isLost(key) && (staysBound?.(user, key) ?? true));
      if (lost.length === 0) continue;
      if (this.#isRetained(user))
        throw new Obstacle(`${this.#nameOf(user)} still uses ${this.#nameOf(provider)}, and stays in the cloud`);
      await this.#checkComesBack(
        user,
        provider,
        withdrawn.filter((key) => lost.some((one) => keysMatch(key, one))),
      );
      await this.giveWay(user, lost);
    }
  }

  /** An object whose id is not on record yet looks like a stranger's, so while there may be one, none is reported. */
  async foreignBlockers(instance: Instance): Promise<readonly string[]> {
    const { index, inspect, knowsEveryId } = this.#scope;
    const ask = instance.physicalId && index.leafType(instance)?.ordering?.foreignBlockers;
    if (!ask || !knowsEveryId()) return [];
    const blockers = await inspect(instance, ask);
    return knowsEveryId() ? blockers : [];
  }

  async #boundTo(user: Instance): Promise<readonly string[]> {
    const { index, inspect } = this.#scope;
    const boundTo = user.physicalId && index.leafType(user)?.ordering?.boundTo;
    const declared = (): string[] =>
      index.keys('needs', user).filter((key) => !(user.released?.done && user.released.keys.includes(key)));
    if (!boundTo) return declared();
    // A delete that has begun must be finished even if the object is gone, to record what has vanished with it.
    return [...(await inspect(user, boundTo)), ...(user.isDeleting ? declared() : [])];
  }

  /** Refuses to take away what an unchanged resource needs, if the template has nothing to put in its place. */
  async #checkComesBack(user: Instance, provider: Instance, withdrawn: readonly string[]): Promise<void> {
    const { tree, index, isOutgoing } = this.#scope;
    if (isOutgoing(user) || stepAsideOf(index, user)?.toleratesAbsence) return;
    const planned = await this.#scope.planned?.();
    const step = planned?.at(pathOf(tree, user));
    if (!planned || step?.action !== 'keep') return;
    // A key with unknown parts may stand for an object outside the stack.
    const exact = withdrawn.filter((key) => !keyParts(key).includes(undefined) && !key.startsWith('object '));
    const needs = planned.keys('needs', step).filter((need) => exact.some((key) => keysMatch(key, need)));
    if (needs.length === 0 || planned.providersFor(step, needs).length > 0) return;
    const [kind] = (needs[0] as string).split(' ');
    throw new Obstacle(
      `${this.#nameOf(user)} needs the ${kind?.replaceAll('-', ' ')} that ${this.#nameOf(provider)} provides, and the template has nothing in its place`,
    );
  }

  async #checkRestrictions(instance: Instance, action: 'update' | 'replace'): Promise<void> {
    const { tree, isOutgoing, honoursRestrictions } = this.#scope;
    if (!honoursRestrictions || (action === 'update' && isOutgoing(instance)) || !instance.current) return;
    const step = (await this.#scope.planned?.())?.at(pathOf(tree, instance));
    if (!step?.resource.restrictedActions.includes(action)) return;
    const message = `${this.#nameOf(instance)} would have to step aside, but ${action} is restricted for it`;
    throw new Obstacle(message, { kind: 'ResourceActionRestricted' });
  }

  #isRetained(instance: Instance): boolean {
    const { tree, isOutgoing } = this.#scope;
    for (let at: Instance | undefined = instance; at; at = tree.above(at))
      if (at.isRetained && isOutgoing(at)) return true;
    return false;
  }

  #nameOf(instance: Instance): string {
    return pathOf(this.#scope.tree, instance).join('.');
  }
}

/** Why a resource that the template does not change is replaced. */
export const renewalCause = ({ action, forPath }: PlannedDisplacement): string =>
  action === 'vanish'
    ? `the cloud deletes it when an object that uses it makes way for ${forPath.join('.')}`
    : `it has to make way for ${forPath.join('.')}`;

/** The entry of an operation's `approved` list that lets an instance step aside, but not be destroyed. */
export const releasePermit = ({ id }: Instance): string => `release:${id}`;

/** The instances whose objects have any of these keys without declaring them, each with the keys that it must give up. */
export async function occupantsOf(
  tree: Tree,
  { ordering }: LeafType,
  keys: readonly string[],
  cloud: Cloud,
): Promise<Map<Instance, string[]>> {
  const occupants = new Map<Instance, string[]>();
  for (const wanted of ordering?.occupants ? keys : []) {
    const [found] = ((await ordering?.occupants?.(cloud, wanted)) ?? []).flatMap(({ id, key }) => {
      const instance = tree.byHandle(id);
      return instance && !instance.owner && instance.ownership !== 'external' ? { instance, key } : [];
    });
    if (found) occupants.set(found.instance, [...(occupants.get(found.instance) ?? []), found.key]);
  }
  return occupants;
}
