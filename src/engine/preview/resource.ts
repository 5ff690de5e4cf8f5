import { type Diagnostic, isError } from '../../template/diagnostic.ts';
import type { ResourceDefinition } from '../../template/model.ts';
import { type MapValue, markSecret, string, UNKNOWN, type Value } from '../../template/value.ts';
import { referenceOf } from '../attributes.ts';
import { type Bequest, bequestOf, withBequest } from '../bequest.ts';
import { type Comparison, decide, externalRefusal, type Target } from '../decide.ts';
import { checkedPolicy } from '../expand.ts';
import type { Instance } from '../instance.ts';
import { standIn } from '../links.ts';
import { isDestructive, type PlannedChange } from '../plan.ts';
import { brokenRules, checkedProperties, toDiagnostic } from '../properties.ts';
import type { LeafType, ResourceType } from '../resource-type.ts';
import { adoptionFor, renewalOf } from '../target.ts';
import { alteration, creation, removals, removalsInside } from './changes.ts';
import { previewComposite } from './composite.ts';
import { facadeFaults } from './facade.ts';
import { resolveMentions } from './mentions.ts';
import type { Prospects } from './prospects.ts';
import type { Site, StackPreview } from './stack.ts';

/** One resource of a preview. */
export interface Subject extends Site {
  readonly prospects: Prospects;
  readonly resource: ResourceDefinition;
  previewStack(site: Site): Promise<StackPreview>;
}

export interface Foreseen extends Target {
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

const bequestFor =
  ({ survey, binding, resource }: Subject) =>
  (): Bequest =>
    bequestOf(survey.options.blueprint, binding, resource.name);

function checkRelations({ survey, prospects, resource, binding }: Subject, type: ResourceType, touched: boolean): void {
  const { peer } = prospects;
  const own = type.relate && peer(standIn(resource.name));
  const host = touched ? survey.options.run?.world.host : undefined;
  const problems =
    own && type.relate?.(own.properties, { peer, host, has: (name) => binding.stack.resources.has(name) });
  survey.findings.add((problems ?? []).map((problem) => toDiagnostic(resource, problem)));
}

async function foreseeTarget(subject: Subject, type: ResourceType): Promise<Foreseen> {
  const { survey, prospects, resource, path, sample } = subject;
  const { limits, restoration } = survey.options;
  const unused = type.acceptsAnything || resource.externalId !== undefined;
  const report = (faults: readonly Diagnostic[]): void => survey.findings.addUnlessTold(faults, 'error');
  survey.visited++;
  const evaluated = await prospects.evaluate(resource.properties, unused ? () => undefined : report);
  const metadata = await prospects.evaluate(resource.metadata, report);
  const updatePolicy = await prospects.evaluate(resource.updatePolicy, report);
  const { value: given, diagnostics } = checkedProperties(type, resource, evaluated, limits);
  const faults = [...typeFaults(type, resource), ...checkedPolicy(type, resource, updatePolicy, limits).diagnostics];
  if (!unused) faults.push(...diagnostics, ...brokenRules(type, resource, evaluated, given));
  survey.findings.add(faults);
  const resolve = async (properties: MapValue): Promise<MapValue> =>
    sample ? properties : resolveMentions(survey, resource, type, properties);
  const renew = renewalOf(type, restoration, [...path, resource.name]);
  const whole = withBequest(type, given, bequestFor(subject));
  return { resource, type, given: whole, metadata, updatePolicy, resolve, renew, faulty: faults.some(isError) };
}

function referenceAfter(type: LeafType, comparison: Comparison | undefined): Value {
  const stays = comparison && comparison.action !== 'replace' && comparison.instance.phase === 'ready';
  if (stays && (comparison.changed.size === 0 || !type.reference)) return referenceOf(comparison.instance);
  if (type.secretReference) return markSecret(UNKNOWN);
  const isNew = !comparison || (comparison.action === 'replace' && comparison.certain);
  return isNew && !type.naturalKey && !type.reference ? NEW_ID : UNKNOWN;
}

async function previewLeaf(subject: Subject, target: Foreseen, comparison: Comparison | undefined): Promise<void> {
  const { survey, prospects, resource, sample } = subject;
  const { type, given } = target;
  const staying = comparison?.action === 'replace' ? undefined : comparison;
  const properties = staying?.after.resolved ?? (survey.options.run ? await target.resolve(given) : given);
  const touched = !staying || staying.changed.size > 0;
  if (!target.faulty) checkRelations(subject, type, touched);
  if (touched && !sample && !target.faulty && survey.options.run) {
    survey.work.push({ resource, type, properties, instance: staying?.instance, bequest: bequestFor(subject) });
  }
  const untouched =
    !touched && staying.instance.phase === 'ready' && !staying.instance.released ? staying.instance : undefined;
  prospects.byName.set(resource.name, {
    type,
    properties,
    untouched,
    reference: referenceAfter(type as LeafType, comparison),
  });
}

/** An object that exists, and that the stack takes in or only refers to. */
function previewGiven(
  { survey, prospects, resource, node }: Subject,
  target: Foreseen,
  id: string,
  created: PlannedChange,
): PlannedChange {
  const current = node?.current(resource.name);
  const untouched = current?.phase === 'ready' ? current : undefined;
  const known = survey.options.run && !(target.type as LeafType).reference ? string(id) : UNKNOWN;
  const reference = untouched ? referenceOf(untouched) : known;
  prospects.byName.set(resource.name, { type: target.type, properties: target.given, untouched, reference });
  return { ...created, action: 'keep', physicalId: id };
}

/** What would become of one name: its own change, then those of its members and of its leftover instances. */
export async function previewResource(subject: Subject): Promise<PlannedChange[]> {
  const { survey, resource, node } = subject;
  const { blueprint, run, adoption, rollback = false } = survey.options;
  const type = survey.findings.take(blueprint.typeOf(resource));
  if (!type) return [];
  if (!survey.types.has(type)) survey.types.set(type, resource);
  survey.findings.add(facadeFaults(blueprint, subject.binding, resource));
  const target = await foreseeTarget(subject, type);
  const path = [...subject.path, resource.name];
  const refusal = externalRefusal(node?.current(resource.name), resource);
  const created = creation(path, resource, target.given);
  const adopted = type.kind === 'leaf' && adoption && (adoptionFor(adoption, path) ?? {});
  const givenId = resource.externalId ?? (adopted ? String(adopted.resource_id ?? '') : undefined);
  const noId = givenId === '' && !(type as LeafType).local ? 'Resource ID was not provided.' : undefined;
  if (givenId !== undefined) return [{ ...previewGiven(subject, target, givenId, created), refusal: refusal ?? noId }];

  const instances = node?.named.get(resource.name) ?? [];
  const owned = instances.filter(({ ownership }) => ownership !== 'external');
  const operationId = run?.operationId ?? '';
  const comparison = owned.length > 0 ? await decide(owned, target, { operationId, rollback }) : undefined;
  let change = run && comparison ? alteration(run, created, target, comparison) : created;
  let members: readonly PlannedChange[] = [];
  if (type.kind === 'leaf') await previewLeaf(subject, target, comparison);
  else [change, members] = await previewComposite(subject, target, comparison, change);
  if (refusal) change = { ...change, refusal };
  if (!run) return [change, ...members];

  // A name can have leftovers although none of its instances is current or can be used again.
  const leftovers: Instance[] = instances.filter((other) => other !== comparison?.instance);
  for (const { id } of leftovers) survey.doomed.push(id);
  if (!comparison) return [change, ...members, ...removals(run, leftovers)];
  const { instance, action } = comparison;
  if (isDestructive(change) || action === 'replace') survey.doomed.push(instance.id);
  return [
    change,
    ...members,
    ...(action === 'replace' ? removalsInside(run, instance) : []),
    ...removals(run, leftovers),
  ];
}
