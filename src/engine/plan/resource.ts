import type { InheritedEnvironment } from '../../provider/context.ts';
import type { LeafType, ResourceType } from '../../provider/resource-type.ts';
import { type Diagnostic, isError } from '../../template/diagnostics/diagnostic.ts';
import type { ResourceDefinition } from '../../template/model/model.ts';
import { type MapValue, markSecret, string, UNKNOWN, type Value } from '../../template/value/value.ts';
import { referenceOf } from '../evaluate/attributes.ts';
import { checkedPolicy } from '../evaluate/expand.ts';
import { adoptionFor, renewalOf } from '../evaluate/target.ts';
import { standIn } from '../graph/hidden-dependencies.ts';
import { inheritedEnvironmentOf, withInheritedDigest } from '../source/inherited-environment.ts';
import { brokenRules, checkedProperties, toDiagnostic } from '../source/properties.ts';
import type { Instance } from '../state/instance.ts';
import { alteration, creation, removals, removalsInside } from './changes.ts';
import { planComposite } from './composite.ts';
import { type Comparison, decide, externalRefusal, type Target } from './decide.ts';
import { facadeFaults } from './facade.ts';
import { resolvePlannedNames } from './name-uses.ts';
import { isDestructive, type PlannedChange } from './plan.ts';
import type { PlanScope } from './plan-scope.ts';
import type { PlannedStack, StackPlan } from './stack.ts';

/** One resource of a preview. */
export interface ResourcePlan extends StackPlan {
  readonly scope: PlanScope;
  readonly resource: ResourceDefinition;
  planStack(site: StackPlan): Promise<PlannedStack>;
}

export interface PlannedTarget extends Target {
  readonly updatePolicy: Value;
  /** It has errors of its own, so what it would contain is not looked into. */
  readonly faulty: boolean;
}

const NEW_ID: Value = { kind: 'unknown', fresh: true };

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
  { context, scope, resource, binding }: ResourcePlan,
  type: ResourceType,
  touched: boolean,
): void {
  const { peer } = scope;
  const own = type.relate && peer(standIn(resource.name));
  const host = touched ? context.options.run?.services.host : undefined;
  const problems =
    own && type.relate?.(own.properties, { peer, host, has: (name) => binding.stack.resources.has(name) });
  context.diagnostics.add((problems ?? []).map((problem) => toDiagnostic(resource, problem)));
}

async function planTarget(subject: ResourcePlan, type: ResourceType): Promise<PlannedTarget> {
  const { context, scope, resource, path, sample } = subject;
  const { limits, restoration } = context.options;
  const unused = type.acceptsAnything || resource.externalId !== undefined;
  const report = (faults: readonly Diagnostic[]): void => context.diagnostics.addUnlessReported(faults, 'error');
  context.visited++;
  const evaluated = await scope.evaluate(resource.properties, unused ? () => undefined : report);
  const metadata = await scope.evaluate(resource.metadata, report);
  const updatePolicy = await scope.evaluate(resource.updatePolicy, report);
  const { value: given, diagnostics } = checkedProperties(type, resource, evaluated, limits);
  const faults = [...typeFaults(type, resource), ...checkedPolicy(type, resource, updatePolicy, limits).diagnostics];
  if (!unused) faults.push(...diagnostics, ...brokenRules(type, resource, evaluated, given));
  context.diagnostics.add(faults);
  const resolve = async (properties: MapValue): Promise<MapValue> =>
    sample ? properties : resolvePlannedNames(context, resource, type, properties);
  const renew = renewalOf(type, restoration, [...path, resource.name]);
  const whole = withInheritedDigest(type, given, inheritedEnvironmentFor(subject));
  return { resource, type, given: whole, metadata, updatePolicy, resolve, renew, faulty: faults.some(isError) };
}

function referenceAfter(type: LeafType, comparison: Comparison | undefined): Value {
  const stays = comparison && comparison.action !== 'replace' && comparison.instance.phase === 'ready';
  if (stays && (comparison.changed.size === 0 || !type.reference)) return referenceOf(comparison.instance);
  if (type.secretReference) return markSecret(UNKNOWN);
  const isNew = !comparison || (comparison.action === 'replace' && comparison.certain);
  return isNew && !type.naturalKey && !type.reference ? NEW_ID : UNKNOWN;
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
      resource,
      type,
      properties,
      instance: staying?.instance,
      inheritedEnvironment: inheritedEnvironmentFor(subject),
    });
  }
  const untouched =
    !touched && staying.instance.phase === 'ready' && !staying.instance.released ? staying.instance : undefined;
  scope.byName.set(resource.name, {
    type,
    properties,
    untouched,
    reference: referenceAfter(type as LeafType, comparison),
  });
}

/** An object that exists, and that the stack takes in or only refers to. */
function planExisting(
  { context, scope, resource, node }: ResourcePlan,
  target: PlannedTarget,
  id: string,
  created: PlannedChange,
): PlannedChange {
  const current = node?.current(resource.name);
  const untouched = current?.phase === 'ready' ? current : undefined;
  const known = context.options.run && !(target.type as LeafType).reference ? string(id) : UNKNOWN;
  const reference = untouched ? referenceOf(untouched) : known;
  scope.byName.set(resource.name, { type: target.type, properties: target.given, untouched, reference });
  return { ...created, action: 'keep', physicalId: id };
}

/** What would become of one name: its own change, then those of its members and of its leftover instances. */
export async function planResource(subject: ResourcePlan): Promise<PlannedChange[]> {
  const { context, resource, node } = subject;
  const { parsedSource, run, adoption, rollback = false } = context.options;
  const type = context.diagnostics.take(parsedSource.typeOf(resource));
  if (!type) return [];
  if (!context.types.has(type)) context.types.set(type, resource);
  context.diagnostics.add(facadeFaults(parsedSource, subject.binding, resource));
  const target = await planTarget(subject, type);
  const path = [...subject.path, resource.name];
  const refusal = externalRefusal(node?.current(resource.name), resource);
  const created = creation(path, resource, target.given);
  const adopted = type.kind === 'leaf' && adoption && (adoptionFor(adoption, path) ?? {});
  const givenId = resource.externalId ?? (adopted ? String(adopted.resource_id ?? '') : undefined);
  const noId = givenId === '' && !(type as LeafType).local ? 'Resource ID was not provided.' : undefined;
  if (givenId !== undefined) return [{ ...planExisting(subject, target, givenId, created), refusal: refusal ?? noId }];

  const instances = node?.named.get(resource.name) ?? [];
  const owned = instances.filter(({ ownership }) => ownership !== 'external');
  const operationId = run?.operationId ?? '';
  const comparison = owned.length > 0 ? await decide(owned, target, { operationId, rollback }) : undefined;
  let change = run && comparison ? alteration(run, created, target, comparison) : created;
  let members: readonly PlannedChange[] = [];
  if (type.kind === 'leaf') await planLeaf(subject, target, comparison);
  else [change, members] = await planComposite(subject, target, comparison, change);
  if (refusal) change = { ...change, refusal };
  if (!run) return [change, ...members];

  // A name can have leftovers although none of its instances is current or can be used again.
  const leftovers: Instance[] = instances.filter((other) => other !== comparison?.instance);
  for (const { id } of leftovers) context.destroyableIds.push(id);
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
