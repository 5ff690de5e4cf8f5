import type { Assessment, ResourceType } from '../../provider/resource-type.ts';
import type { ResourceDefinition } from '../../template/model/model.ts';
import { hasUnknown, type MapValue, map, NULL, sameValue, type Value } from '../../template/value/value.ts';
import { differingKeys, forHandlers, own } from '../source/properties.ts';
import { type Instance, mayExist, type Properties } from '../state/instance.ts';

/** What a resource should be. In a plan, parts of it may not be known yet. */
export interface Target {
  readonly resource: ResourceDefinition;
  readonly type: ResourceType;
  readonly given: MapValue;
  readonly metadata: Value;
  /** Turns the names among these properties into ids. */
  resolve(properties: MapValue): Promise<MapValue>;
  /** Why it must be made anew, whatever its properties. */
  readonly renew?: string;
}

export interface Comparison {
  readonly instance: Instance;
  /** `update` may mean that only the metadata differs. */
  readonly action: 'keep' | 'update' | 'replace';
  readonly after: Properties;
  readonly changed: ReadonlySet<string>;
  /** The changed properties that cannot be changed in place. */
  readonly forcing: readonly string[];
  readonly assessment: Assessment;
  readonly cause?: string;
  /** False if it rests on values that are not known yet. */
  readonly certain: boolean;
}

export interface Circumstances {
  readonly operationId: string;
  /** Going back: what was right before is right again, even for a type that is replaced on every update. */
  readonly rollback: boolean;
}

/** Only properties that were respelled are looked up again: an image that was renamed since is no reason to rebuild. */
async function propertiesAfter({ applied }: Instance, target: Target): Promise<Properties> {
  const respelled = differingKeys(applied.given, target.given);
  if (respelled.length === 0) return applied;
  const fresh = await target.resolve(map([...target.given.entries].filter(([key]) => respelled.includes(key))));
  const resolved = new Map([...applied.resolved.entries].filter(([key]) => !respelled.includes(key)));
  for (const [key, value] of fresh.entries) resolved.set(key, value);
  const merged = map(resolved);
  return { given: target.given, resolved: sameValue(merged, target.given) ? target.given : merged };
}

function unfitness(instance: Instance, target: Target, { operationId }: Circumstances): string | undefined {
  if (![target.type.type, target.type.formerName].includes(instance.implementation))
    return `its type changes from ${instance.type}`;
  if (instance.broken) return instance.broken;
  if (instance.phase === 'deleting') return 'its deletion has begun';
  return instance.bornIn === operationId ? undefined : target.renew;
}

function assess(instance: Instance, { type }: Target, after: Properties, changed: ReadonlySet<string>): Assessment {
  const immutable = [...changed].filter((key) => own(type.properties, key)?.immutable);
  if (immutable.length > 0) return { refuse: `Update to properties ${immutable.join(', ')} is not supported` };
  if (type.kind !== 'leaf' || !type.assess) return {};
  const [before, wanted] = [instance.applied, after].map(({ resolved }) => forHandlers(type.properties, resolved));
  return type.assess({ before: before ?? {}, after: wanted ?? {}, changed, memo: instance.memo });
}

/** Whether two values differ, whatever the unknown parts of the second turn out to be. */
function surelyDiffers(before: Value = NULL, after: Value = NULL): boolean {
  if (after.kind === 'unknown') return after.fresh === true;
  if (before.kind === 'list' && after.kind === 'list' && before.items.length === after.items.length) {
    return after.items.some((item, index) => surelyDiffers(before.items[index], item));
  }
  if (before.kind !== 'map' || after.kind !== 'map') return !sameValue(before, after);
  const keys = [...before.entries.keys(), ...after.entries.keys()];
  return keys.some((key) => surelyDiffers(before.entries.get(key), after.entries.get(key)));
}

async function compare(instance: Instance, target: Target, circumstances: Circumstances): Promise<Comparison> {
  const { type } = target;
  const unfit = unfitness(instance, target, circumstances);
  const after = unfit ? { given: target.given, resolved: target.given } : await propertiesAfter(instance, target);
  const tried = unfit ? [{ resolved: instance.applied.given }] : [instance.applied, ...instance.attempts];
  const changed = new Set(
    tried.flatMap(({ resolved }) => (resolved === after.resolved ? [] : differingKeys(resolved, after.resolved))),
  );
  const base = { instance, after, changed };
  if (unfit) return { ...base, action: 'replace', forcing: [], assessment: {}, cause: unfit, certain: true };

  const isKnown = (key: string): boolean =>
    tried.some(({ resolved }) => surelyDiffers(resolved.entries.get(key), after.resolved.entries.get(key)));
  const inPlace = type.kind === 'composite' || type.update !== undefined;
  // A property that has left a nested template's parameters has no schema any more.
  const forcing = [...changed].filter(
    (key) => !inPlace || (own(type.properties, key)?.updatable !== true && own(type.properties, key) !== undefined),
  );
  const settled = changed.size === 0 && (circumstances.rollback || instance.bornIn === circumstances.operationId);
  const assessment = settled ? {} : assess(instance, target, after, changed);
  const known = [...changed].filter(isKnown);
  if (forcing.length > 0) {
    const cause = `${forcing.join(', ')} cannot be changed in place`;
    return { ...base, action: 'replace', forcing, assessment, cause, certain: forcing.some(isKnown) };
  }
  if (assessment.replace) {
    const certain = known.length === changed.size || !!assess(instance, target, after, new Set(known)).replace;
    return { ...base, action: 'replace', forcing, assessment, cause: assessment.replace, certain };
  }
  // A nested stack that failed halfway has healthy members, and is carried on from those.
  const abortive =
    type.kind === 'leaf' && instance.phase === 'creating' && (instance.status === 'FAILED' || !mayExist(instance));
  if (abortive && changed.size > 0) {
    return {
      ...base,
      action: 'replace',
      forcing,
      assessment: {},
      cause: 'it was never finished',
      certain: known.length > 0,
    };
  }
  const sameMetadata = sameValue(instance.metadata, target.metadata);
  const action = changed.size > 0 || instance.attempts.length > 0 || !sameMetadata ? 'update' : 'keep';
  const certain = action === 'keep' || known.length > 0 || (!sameMetadata && !hasUnknown(target.metadata));
  return { ...base, action, forcing, assessment, certain };
}

/**
 * Chooses what to do about one name, or `undefined` to create its first instance. An earlier instance that already is
 * what is wanted comes back into use, which is all that a rollback of a replacement is.
 */
export async function decide(
  instances: readonly Instance[],
  target: Target,
  circumstances: Circumstances,
): Promise<Comparison | undefined> {
  const current = instances.find((instance) => instance.current);
  const ofCurrent = current && (await compare(current, target, circumstances));
  if (ofCurrent?.action === 'keep' && ofCurrent.instance.phase === 'ready') return ofCurrent;

  const earlier: Comparison[] = [];
  for (const instance of instances.toReversed()) {
    if (!instance.current && instance.phase === 'ready') earlier.push(await compare(instance, target, circumstances));
  }
  const usable = earlier.filter(({ action, assessment }) => action !== 'replace' && !assessment.refuse);
  const exact = usable.find(({ instance, after }) => after === instance.applied);
  // An instance that this very operation made stays: its predecessor was judged, and replaced, before a crash.
  if (ofCurrent && ofCurrent.action !== 'replace' && current.bornIn === circumstances.operationId) return ofCurrent;
  if (exact) return exact;
  if (ofCurrent && ofCurrent.action !== 'replace') return ofCurrent;
  return usable[0] ?? ofCurrent;
}

/** Why the change is not allowed, if it is not. */
export function refusalOf(
  { action, assessment, instance }: Comparison,
  resource: ResourceDefinition,
): string | undefined {
  if (assessment.refuse) return assessment.refuse;
  const restricted = action !== 'keep' && mayExist(instance) && resource.restrictedActions.includes(action);
  return restricted ? `${action} is restricted for resource.` : undefined;
}

/** Heat allows no change to `external_id`, in either direction: it would hand an object over without proof. */
export function externalRefusal(current: Instance | undefined, resource: ResourceDefinition): string | undefined {
  if (current?.phase !== 'ready') return undefined;
  const before = current.ownership === 'external' ? current.physicalId : undefined;
  return before === resource.externalId ? undefined : 'Update to property external_id is not supported';
}
