import type { Assessment, LeafType } from '../../provider/resource-type.ts';
import type { JsonObject } from '../../runtime/json.ts';
import type { ResourceDefinition } from '../../template/model/model.ts';
import { hasUnknown, type MapValue, map, NULL, sameValue, type Value } from '../../template/value/value.ts';
import { RESTORED, restoredProperties, type Target, withRestored } from '../evaluate/target.ts';
import { differingKeys, forHandlers, own } from '../source/properties.ts';
import type { Instance, Properties } from '../state/instance.ts';

/** What it takes to bring one instance to a target. */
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
  /** The update brings a snapshot's copy back. */
  readonly restores?: boolean;
}

export interface Circumstances {
  readonly operationId: string;
  /** In a rollback an instance that has the wanted properties is kept, even if its type is replaced on every update. */
  readonly rollback: boolean;
  /** Nobody has seen a plan of the change. */
  readonly isUnplanned?: boolean;
}

/**
 * The properties that differ from an instance's. Only an object that a plan imports can have values that are not known
 * yet. The cloud does not show those, so the import will record whatever they turn out to be.
 */
const changedKeys = (before: MapValue, after: MapValue): string[] =>
  differingKeys(before, after).filter((key) => !hasUnknown(before.entries.get(key) ?? NULL));

/**
 * The target's properties with ids for names. Only those that the template changed are looked up again, so an image
 * that was renamed in the cloud does not cause a rebuild, and those with a name that passes between the stack's objects.
 */
async function propertiesAfter({ applied }: Instance, target: Target, passed: readonly string[]): Promise<Properties> {
  const edited = [...changedKeys(applied.given, target.given), ...passed];
  if (edited.length === 0) return applied;
  const fresh = await target.resolve(map([...target.given.entries].filter(([key]) => edited.includes(key))));
  const resolved = new Map([...applied.resolved.entries].filter(([key]) => !edited.includes(key)));
  for (const [key, value] of fresh.entries) resolved.set(key, value);
  const merged = map(resolved);
  return { given: target.given, resolved: sameValue(merged, target.given) ? target.given : merged };
}

function replacementCause(instance: Instance, target: Target, { operationId }: Circumstances): string | undefined {
  if (![target.type.type, target.type.formerName].includes(instance.implementation))
    return `its type changes from ${instance.type}`;
  if (instance.taintReason) return instance.taintReason;
  if (instance.isDeleting) return 'its deletion has begun';
  return instance.createdByOperation === operationId ? undefined : target.renew;
}

function assess(instance: Instance, { type }: Target, after: Properties, changed: ReadonlySet<string>): Assessment {
  const immutable = [...changed].filter((key) => own(type.properties, key)?.immutable);
  if (immutable.length > 0) return { refuse: `Update to properties ${immutable.join(', ')} is not supported` };
  if (type.kind !== 'leaf' || !type.assess) return {};
  const [before, wanted] = [instance.applied, after].map(({ resolved }) => forHandlers(type.properties, resolved));
  return type.assess({ before: before ?? {}, after: wanted ?? {}, changed, memo: instance.memo });
}

/** Whether two values differ, whatever the unknown parts of the second turn out to be. */
function certainlyDiffers(before: Value = NULL, after: Value = NULL): boolean {
  if (after.kind === 'unknown') return after.fresh === true;
  if (before.kind === 'list' && after.kind === 'list' && before.items.length === after.items.length) {
    return after.items.some((item, index) => certainlyDiffers(before.items[index], item));
  }
  if (before.kind !== 'map' || after.kind !== 'map') return !sameValue(before, after);
  const keys = [...before.entries.keys(), ...after.entries.keys()];
  return keys.some((key) => certainlyDiffers(before.entries.get(key), after.entries.get(key)));
}

/** The copy that this operation has yet to bring back to the instance in place. */
function copyToRestore(instance: Instance, target: Target, { operationId }: Circumstances): JsonObject | undefined {
  const isRestored = instance.stepIs('succeeded', operationId) && instance.lastStep?.action === 'UPDATE';
  return isRestored || instance.createdByOperation === operationId ? undefined : target.restoreInPlace;
}

const isHarmful = ({ action, assessment }: Comparison, { type }: Target): boolean =>
  Boolean(assessment.refuse ?? assessment.dataLoss ?? (action === 'replace' && type.kind === 'leaf' && type.dataLoss));

async function compare(instance: Instance, target: Target, circumstances: Circumstances): Promise<Comparison> {
  const copy = copyToRestore(instance, target, circumstances);
  const passed = (await target.passedNames?.(instance)) ?? [];
  let comparison = await compareProperties(
    instance,
    target,
    circumstances,
    copy,
    passed.map(({ property }) => property),
  );
  // A volume does not follow its image's name. Data is given up for a name only if it must be, and a plan shows that.
  const mayLoseData = !circumstances.isUnplanned && passed.some(({ blocksDelete }) => blocksDelete);
  if (passed.length > 0 && !mayLoseData && isHarmful(comparison, target))
    comparison = await compareProperties(instance, target, circumstances, copy, []);
  if (!copy || comparison.action === 'replace') return comparison;
  return { ...comparison, cause: RESTORED, certain: true, restores: true };
}

async function compareProperties(
  instance: Instance,
  target: Target,
  circumstances: Circumstances,
  copy: JsonObject | undefined,
  passed: readonly string[],
): Promise<Comparison> {
  const { type } = target;
  if (instance.isPlaceholder && type.kind === 'composite') {
    const after = { given: target.given, resolved: await target.resolve(target.given) };
    return { instance, action: 'update', after, changed: new Set(), forcing: [], assessment: {}, certain: true };
  }
  const forcedBy = replacementCause(instance, target, circumstances);
  const wanted = forcedBy
    ? { given: target.given, resolved: target.given }
    : await propertiesAfter(instance, target, passed);
  const restored = copy && !forcedBy ? restoredProperties(copy, type as LeafType, wanted) : new Map();
  const after = withRestored(wanted, restored);
  const tried = forcedBy ? [{ resolved: instance.applied.given }] : [instance.applied, ...instance.pendingUpdates];
  // What a restore sets counts as changed even if an earlier restore set the same, because the data has changed since.
  const changed = new Set([
    ...tried.flatMap(({ resolved }) => (resolved === after.resolved ? [] : changedKeys(resolved, after.resolved))),
    ...restored.keys(),
  ]);
  const base = { instance, after, changed };
  if (forcedBy) return { ...base, action: 'replace', forcing: [], assessment: {}, cause: forcedBy, certain: true };

  const isKnown = (key: string): boolean =>
    tried.some(({ resolved }) => certainlyDiffers(resolved.entries.get(key), after.resolved.entries.get(key)));
  const inPlace = type.kind === 'composite' || type.update !== undefined;
  const settled =
    changed.size === 0 && (circumstances.rollback || instance.createdByOperation === circumstances.operationId);
  const assessment = settled ? {} : assess(instance, target, after, changed);
  // A property that has left a nested template's parameters has no schema any more.
  const forcing = [...changed]
    .filter((key) => !assessment.respelled?.includes(key))
    .filter(
      (key) => !inPlace || (own(type.properties, key)?.updatable !== true && own(type.properties, key) !== undefined),
    );
  const known = [...changed].filter(isKnown);
  if (forcing.length > 0) {
    const cause = `${forcing.join(', ')} cannot be changed in place`;
    return { ...base, action: 'replace', forcing, assessment, cause, certain: forcing.some(isKnown) };
  }
  if (assessment.replace) {
    const certain = known.length === changed.size || !!assess(instance, target, after, new Set(known)).replace;
    return { ...base, action: 'replace', forcing, assessment, cause: assessment.replace, certain };
  }
  // A leaf whose create failed is replaced. A nested stack is not, because its healthy members are worth keeping.
  const neverFinished =
    type.kind === 'leaf' && instance.phase === 'creating' && (instance.hasFailed || !instance.mayExist);
  if (neverFinished && changed.size > 0) {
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
  const always = assessment.update === true;
  const action = always || changed.size > 0 || instance.pendingUpdates.length > 0 || !sameMetadata ? 'update' : 'keep';
  const certain = always || action === 'keep' || known.length > 0 || (!sameMetadata && !hasUnknown(target.metadata));
  return { instance, after, changed, action, forcing, assessment, certain };
}

/**
 * Chooses what to do about one resource name, given its instances. `undefined` means that it needs a first instance. An
 * earlier instance that already matches the target becomes current again, which is how a replacement is rolled back.
 */
export async function decide(
  named: readonly Instance[],
  target: Target,
  circumstances: Circumstances,
): Promise<Comparison | undefined> {
  const instances = named.filter(({ ownership }) => ownership !== 'external');
  const current = instances.find((instance) => instance.current);
  const ofCurrent = current && (await compare(current, target, circumstances));
  if (ofCurrent?.action === 'keep' && ofCurrent.instance.phase === 'ready') return ofCurrent;

  const earlier: Comparison[] = [];
  // What the operation has just moved here never gives way to an instance that had the name before.
  const isMoved = ({ movedByOperation, isPlaceholder }: Instance): boolean =>
    isPlaceholder || movedByOperation === circumstances.operationId;
  for (const instance of instances.toReversed()) {
    if (!instance.current && instance.phase === 'ready' && (!current || !isMoved(current) || isMoved(instance)))
      earlier.push(await compare(instance, target, circumstances));
  }
  const usable = earlier.filter(({ action, assessment }) => action !== 'replace' && !assessment.refuse);
  const exact = usable.find(({ instance, after }) => after === instance.applied);
  // An instance that this operation created stays: the operation decided to replace its predecessor, and then crashed.
  if (ofCurrent && ofCurrent.action !== 'replace' && current.createdByOperation === circumstances.operationId)
    return ofCurrent;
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
  const restricted = action !== 'keep' && instance.mayExist && resource.restrictedActions.includes(action);
  return restricted ? `${action} is restricted for resource.` : undefined;
}

/**
 * As in Heat, `external_id` cannot be changed, and removing it does not make the stack own the object: only an import
 * does. Adding it with the id of the resource's own object gives that object up. A rollback is not bound by this.
 */
export function externalRefusal(named: readonly Instance[], resource: ResourceDefinition): string | undefined {
  const current = named.find((instance) => instance.current);
  if (current?.phase !== 'ready') return undefined;
  // Until the update that gives an object up has completed, the stack still has its own instance to go back to.
  const isExternal = !named.some(
    ({ ownership, physicalId }) => ownership !== 'external' && physicalId === current.physicalId,
  );
  if (resource.externalId === undefined ? !isExternal : resource.externalId === current.physicalId) return undefined;
  const advice = resource.externalId === undefined ? '; to own the object, import it' : '';
  return `Update to property external_id is not supported${advice}`;
}
