import type { InheritedEnvironment } from '../../provider/context.ts';
import type { LeafType, ResourceType } from '../../provider/resource-type.ts';
import { type Diagnostic, isError } from '../../template/diagnostics/diagnostic.ts';
import type { ResourceDefinition } from '../../template/model/model.ts';
import { type MapValue, markSecret, string, UNKNOWN, type Value } from '../../template/value/value.ts';
import { referenceOf } from '../evaluate/attributes.ts';
import { adoptionFor, buildTarget, type TargetScope } from '../evaluate/target.ts';
import { renewalCause } from '../graph/displacement.ts';
import { type PlannedStep, pathId } from '../graph/planned-tree.ts';
import { inheritedEnvironmentOf } from '../source/inherited-environment.ts';
import { toDiagnostic } from '../source/properties.ts';
import type { Instance } from '../state/instance.ts';
import { alteration, creation, removals, removalsInside } from './changes.ts';
import { planComposite } from './composite.ts';
import { type Comparison, decide, externalRefusal } from './decide.ts';
import { difference } from './definition-changes.ts';
import { checkExternal } from './external.ts';
import { facadeFaults } from './facade.ts';
import { plannedNameHolders, resolvePlannedNames } from './name-uses.ts';
import { isDestructive, type PlannedChange } from './plan.ts';
import { keepStackOfArrivals } from './reorganise/moves.ts';
import { differencesOfAdopted, planImports } from './reorganise/plan-import.ts';
import { placeholderFor } from './siblings.ts';
import type { PlannedTarget, ResourcePlan } from './walk.ts';

function typeFaults(type: ResourceType, { name, typeSpan: span, deletionPolicy }: ResourceDefinition): Diagnostic[] {
  const help = type.successor && `use ${type.successor}`;
  const faults: Diagnostic[] = [];
  if (type.acceptsAnything && type.support === 'HIDDEN') {
    faults.push({
      severity: 'warning',
      code: 'retired-type',
      message: `${type.type} is retired, and creates nothing`,
      span,
      help,
    });
  } else if (help) {
    faults.push({ severity: 'warning', code: 'deprecated-type', message: `${type.type} is deprecated`, span, help });
  }
  if (deletionPolicy === 'Snapshot' && !(type.kind === 'leaf' && type.preserve)) {
    const message = `resources.${name}: "Snapshot" deletion policy not supported`;
    faults.push({ severity: 'error', code: 'invalid-policy', message, span });
  }
  return faults;
}

const inheritedEnvironmentFor =
  ({ context, binding, resource }: ResourcePlan) =>
  (): InheritedEnvironment =>
    inheritedEnvironmentOf(context.options.parsedSource, binding, resource.name);

function checkRelations(
  { context, scope, resource, binding, path }: ResourcePlan,
  type: ResourceType,
  touched: boolean,
): void {
  const { peer } = scope;
  const own = type.relate && peer(placeholderFor(resource.name));
  const host = touched ? context.options.run?.services.host : undefined;
  const problems =
    own && type.relate?.(own.properties, { peer, host, has: (name) => binding.stack.resources.has(name) });
  context.diagnostics.add(
    (problems ?? []).map((problem) => toDiagnostic(resource, problem)),
    path,
  );
}

async function planTarget(subject: ResourcePlan, type: ResourceType): Promise<PlannedTarget> {
  const { context, scope, resource, binding, path, sample } = subject;
  const { parsedSource, limits, restoration } = context.options;
  const report = (faults: readonly Diagnostic[]): void => context.diagnostics.addUnlessReported(faults, 'error', path);
  const targetScope: TargetScope = {
    parsedSource,
    binding,
    path,
    limits,
    restoration,
    nameHolders: plannedNameHolders(context),
    evaluate: (expression, unused) => scope.evaluate(expression, unused ? () => undefined : report),
    resolve: async (properties) => (sample ? properties : resolvePlannedNames(subject, type, properties)),
  };
  context.visited++;
  const { value: target, diagnostics } = await buildTarget(targetScope, resource, type);
  const faults = [...typeFaults(type, resource), ...diagnostics];
  context.diagnostics.add(faults, path);
  return { faulty: faults.some(isError), ...target };
}

function referenceAfter(path: readonly string[], type: LeafType, comparison: Comparison | undefined): Value {
  const stays = comparison && comparison.action !== 'replace' && comparison.instance.phase === 'ready';
  if (stays && (comparison.changed.size === 0 || !type.reference)) return referenceOf(comparison.instance);
  if (type.secretReference) return markSecret(UNKNOWN);
  const isNew = !comparison || (comparison.action === 'replace' && comparison.certain);
  if (type.reference) return UNKNOWN;
  return { kind: 'unknown', idOf: pathId(path), fresh: (isNew && !type.naturalKey) || undefined };
}

function plannedStep(
  path: readonly string[],
  { resource, type }: PlannedTarget,
  properties: MapValue,
  comparison: Comparison | undefined,
): PlannedStep {
  const { instance, action = 'create', certain = !resource.uncertain } = comparison ?? {};
  const isUnfinished = instance?.phase === 'creating' && action !== 'replace';
  return { path, resource, type, properties, instance, certain, action: isUnfinished ? 'create' : action };
}

async function planLeaf(
  subject: ResourcePlan,
  target: PlannedTarget,
  comparison: Comparison | undefined,
): Promise<void> {
  const { context, scope, resource, sample } = subject;
  const { type, given } = target;
  const staying = comparison?.action === 'replace' ? undefined : comparison;
  const properties = staying?.after.resolved ?? (context.options.run ? await target.resolve(given) : given);
  const touched = !staying || staying.changed.size > 0;
  if (!target.faulty) checkRelations(subject, type, touched);
  if (touched && !sample && !target.faulty && context.options.run) {
    context.pendingWrites.push({
      stackPath: subject.path,
      resource,
      type,
      properties,
      instance: staying?.instance,
      inheritedEnvironment: inheritedEnvironmentFor(subject),
    });
  }
  const isAside = staying && (staying.instance.released !== undefined || context.displaced.has(staying.instance));
  const untouched = !touched && staying.instance.phase === 'ready' && !isAside ? staying.instance : undefined;
  const path = [...subject.path, resource.name];
  if (!sample) context.planned.add(plannedStep(path, target, properties, comparison));
  scope.byName.set(resource.name, {
    type,
    properties,
    untouched,
    reference: referenceAfter(path, type as LeafType, comparison),
  });
}

/** Plans a resource whose object exists already: the stack adopts it, or only refers to it by `external_id`. */
function planExisting(
  { context, scope, resource, node }: ResourcePlan,
  target: PlannedTarget,
  id: string,
  created: PlannedChange,
): PlannedChange {
  const current = node?.current(resource.name);
  const untouched = current?.phase === 'ready' && current.physicalId === id ? current : undefined;
  const known = context.options.run && !(target.type as LeafType).reference ? string(id) : UNKNOWN;
  const reference = untouched ? referenceOf(untouched) : known;
  scope.byName.set(resource.name, { type: target.type, properties: target.given, untouched, reference });
  const isNewReference =
    context.options.run && resource.externalId !== undefined && untouched?.ownership !== 'external';
  const definitionChanges = isNewReference ? [difference('external_id', undefined, string(id))] : undefined;
  return { ...created, action: 'keep', physicalId: id, definitionChanges };
}

/** Plans a resource that refers to an object by `external_id`. What the stack owned under that name goes. */
function planExternal(subject: ResourcePlan, target: PlannedTarget, id: string, own: PlannedChange): PlannedChange[] {
  const { context, resource, node } = subject;
  const { run } = context.options;
  context.externalObjects.push({ implementation: target.type.type, physicalId: id });
  if (!run || own.refusal) return [own];
  const leftovers =
    node?.named.get(resource.name)?.filter(({ current, ownership }) => !current || ownership !== 'external') ?? [];
  for (const leftover of leftovers) context.drop(leftover);
  return [own, ...removals(run, leftovers)];
}

/** Plans one resource name: its own change, then those of its members and of its leftover instances. */
export async function planResource(subject: ResourcePlan): Promise<PlannedChange[]> {
  const { context, resource, node } = subject;
  const { parsedSource, run, adoption, rollback = false } = context.options;
  const path = [...subject.path, resource.name];
  const isNested = resource.implementation.kind === 'template';
  const type = context.diagnostics.take(parsedSource.typeOf(resource), isNested ? path : subject.path);
  if (!type) return [];
  if (!context.types.has(type)) context.types.set(type, resource);
  context.diagnostics.add(facadeFaults(parsedSource, subject.binding, resource), subject.path);
  const target = await planTarget(subject, type);
  const created = creation(path, resource, target.given);
  if (run && node) keepStackOfArrivals(run, node, target);
  const importId = await planImports(subject, target);
  if (importId !== undefined) return [planExisting(subject, target, importId, created)];
  const refusal = rollback ? undefined : externalRefusal(node?.named.get(resource.name) ?? [], resource);
  const adopted = type.kind === 'leaf' && adoption && (adoptionFor(adoption, path) ?? {});
  const givenId = resource.externalId ?? (adopted ? String(adopted.resource_id ?? '') : undefined);
  const needsId = !(type as LeafType).local && !(type as LeafType).isDormant;
  const noId = givenId === '' && needsId ? 'Resource ID was not provided.' : undefined;
  if (adopted && givenId && resource.externalId === undefined && !(type as LeafType).local)
    context.claims.push({ path, implementation: type.type, physicalId: givenId });
  if (resource.externalId !== undefined) await checkExternal(subject, target, resource.externalId);
  if (givenId !== undefined) {
    const own = { ...planExisting(subject, target, givenId, created), refusal: refusal ?? noId };
    if (resource.externalId !== undefined) return planExternal(subject, target, givenId, own);
    return [
      { ...own, drift: givenId && adopted ? await differencesOfAdopted(subject, target, givenId, adopted) : undefined },
    ];
  }

  const instances = node?.named.get(resource.name) ?? [];

  const operationId = run?.operationId ?? '';
  const deleted = instances
    .flatMap((each) => context.displaced.get(each) ?? [])
    .find(({ action }) => action !== 'release');
  const renewed = deleted ? { ...target, renew: renewalCause(deleted) } : target;
  const comparison = await decide(instances, renewed, { operationId, rollback });
  if (type.kind !== 'leaf' && !subject.sample) context.planned.add(plannedStep(path, target, target.given, comparison));
  let change = run && comparison ? await alteration(run, created, target, comparison, subject.earlier) : created;
  let members: readonly PlannedChange[] = [];
  if (type.kind === 'leaf') await planLeaf(subject, target, comparison);
  else [change, members] = await planComposite(subject, target, comparison, change);
  if (refusal) change = { ...change, refusal };
  if (!run) return [change, ...members];

  // A name can have leftovers although none of its instances is current or can be used again.
  const leftovers: Instance[] = instances.filter((other) => other !== comparison?.instance);
  for (const leftover of leftovers) context.drop(leftover);
  if (!comparison) return [change, ...members, ...removals(run, leftovers)];
  const { instance, action } = comparison;
  if (isDestructive(change) || action === 'replace') context.destroyableIds.push(instance.id);
  return [
    change,
    ...members,
    ...(action === 'replace' ? removalsInside(run, instance) : []),
    ...removals(run, leftovers),
  ];
}
