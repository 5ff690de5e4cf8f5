import type { Checked } from '../diagnostics/diagnostic.ts';
import { keySpan, kindOf, member, Report } from '../diagnostics/report.ts';
import { callIn, checkConditionCalls } from '../functions/table.ts';
import { type MapValue, NULL, oneOrMany, type Span, type StringValue, type Value } from '../value/value.ts';
import { needsVersion, spell, type TemplateVersion } from '../versions.ts';
import { textOf } from './parameter-definitions.ts';

/** A resource as written; its members are expressions. */
export interface ResourceSnippet {
  readonly span?: Span;
  /** Absent if the definition is too faulty to use. */
  readonly type?: StringValue;
  readonly description?: string;
  readonly properties: Value;
  readonly metadata: Value;
  readonly updatePolicy: Value;
  readonly deletionPolicy?: Value;
  readonly externalId?: Value;
  readonly condition?: Value;
  readonly dependsOn: readonly StringValue[];
}

export interface OutputSnippet {
  readonly span?: Span;
  readonly description?: string;
  readonly value: Value;
  readonly condition?: Value;
}

/** The sections of a template that hold expressions. */
export interface Body {
  readonly resources: ReadonlyMap<string, ResourceSnippet>;
  readonly outputs: ReadonlyMap<string, OutputSnippet>;
  readonly conditions: ReadonlyMap<string, Value>;
  readonly mappings: MapValue;
}

const NO_ENTRIES: MapValue = { kind: 'map', entries: new Map() };

function readDependsOn(name: string, written: Value | undefined, report: Report): StringValue[] {
  return oneOrMany(written).flatMap(
    (item) => report.expect('string', item, `each name in depends_on of resource "${name}"`) ?? [],
  );
}

function readResource(
  name: string,
  written: Value,
  span: Span | undefined,
  version: TemplateVersion,
  report: Report,
): ResourceSnippet {
  const body = report.expect('map', written, `resource "${name}"`) ?? NO_ENTRIES;
  const field = (key: string): Value | undefined => {
    const spelled = spell(version, key);
    return version.resourceKeys.includes(spelled) ? member(body, spelled) : undefined;
  };
  const mapField = (key: string): Value => {
    const value = field(key) ?? NO_ENTRIES;
    if (value.kind === 'unknown') return value;
    return report.expect('map', value, `${spell(version, key)} of resource "${name}"`) ?? { kind: 'unknown' };
  };
  if (version.format === 'hot') {
    report.onlyKeys(
      body,
      version.resourceKeys,
      (key) => `"${key}" is not a valid keyword inside a resource definition`,
      (key) => needsVersion(version, 'resourceKeys', key),
    );
  }
  for (const [key, value] of body.entries) {
    if (value.kind !== 'null' || !value.span || key === spell(version, 'type') || !version.resourceKeys.includes(key))
      continue;
    report.error(
      'empty-key',
      `"${key}" of resource "${name}" has no value`,
      keySpan(body, key),
      'give it one, or remove it',
    );
  }
  if (name.includes('/')) report.error('invalid-name', `Resource name may not contain "/": ${name}`, span);
  if (!field('type') && written.kind === 'map') {
    report.error('missing-key', `Resource ${name} is missing "${spell(version, 'type')}"`, span);
  }
  // Properties under a misspelled key, or indented too little, are not reported as missing too.
  const hasUnknownKey =
    version.format === 'hot' && [...body.entries.keys()].some((key) => !version.resourceKeys.includes(key));
  const misplaced = hasUnknownKey && !field('properties');
  return {
    span,
    type: report.expect('string', field('type'), `the type of resource "${name}"`),
    description: report.expect('string', field('description'), `the description of resource "${name}"`)?.value,
    properties: misplaced ? { kind: 'unknown' } : mapField('properties'),
    metadata: mapField('metadata'),
    updatePolicy: mapField('update_policy'),
    deletionPolicy: field('deletion_policy'),
    externalId: field('external_id'),
    condition: field('condition'),
    dependsOn: readDependsOn(name, field('depends_on'), report),
  };
}

function readOutput(
  name: string,
  written: Value,
  span: Span | undefined,
  version: TemplateVersion,
  report: Report,
): OutputSnippet {
  const body = report.expect('map', written, `output "${name}"`);
  if (!body) return { span, value: NULL };
  const valueKey = spell(version, 'value');
  const conditionKey = spell(version, 'condition');
  if (!body.entries.has(valueKey)) report.error('missing-key', `output "${name}" must contain a ${valueKey} key`, span);
  for (const key of body.entries.keys()) {
    if (version.outputKeys.includes(key)) continue;
    const help = `an output has the keys ${version.outputKeys.join(', ')}`;
    report.warn('unknown-key', `"${key}" in output "${name}" is ignored`, keySpan(body, key), help);
  }
  return {
    span,
    description: textOf(member(body, spell(version, 'description'))),
    value: body.entries.get(valueKey) ?? NULL,
    condition: version.outputKeys.includes(conditionKey) ? member(body, conditionKey) : undefined,
  };
}

function readCondition(name: string, written: Value, version: TemplateVersion, report: Report): Value {
  if (!checkConditionCalls(written, version, report)) return { kind: 'unknown' };
  if (written.kind === 'boolean' || callIn(written, version.conditionFunctions)) return written;
  const message = `The definition of condition "${name}" is invalid: it is ${kindOf(written)}`;
  const help = `use true, false or one of: ${version.conditionFunctions.join(', ')}`;
  return report.error('invalid-condition', message, written.span, help) ?? { kind: 'unknown' };
}

function readBody(document: MapValue, version: TemplateVersion): Checked<Body> {
  const report = new Report();
  const section = (key: string): MapValue => {
    const spelled = spell(version, key);
    return version.sections.includes(spelled) ? report.section(document, spelled) : NO_ENTRIES;
  };
  const each = <T>(key: string, read: (name: string, written: Value, span?: Span) => T): Map<string, T> => {
    const owner = section(key);
    return new Map(Array.from(owner.entries, ([name, written]) => [name, read(name, written, keySpan(owner, name))]));
  };
  const conditions = spell(version, 'conditions');
  if (version.sections.includes(conditions) && document.entries.get(conditions)?.kind === 'null') {
    report.error(
      'empty-key',
      `"${conditions}" must be a map, not null`,
      keySpan(document, conditions),
      'remove it, or write {}',
    );
  }
  return report.with({
    conditions: each('conditions', (name, written) => readCondition(name, written, version, report)),
    resources: each('resources', (name, written, span) => readResource(name, written, span, version, report)),
    outputs: each('outputs', (name, written, span) => readOutput(name, written, span, version, report)),
    mappings: section('mappings'),
  });
}

const bodies = new WeakMap<MapValue, Checked<Body>>();

/** Read once for each document, however many stacks are made of it. */
export function bodyOf(document: MapValue, version: TemplateVersion): Checked<Body> {
  const body = bodies.get(document) ?? readBody(document, version);
  bodies.set(document, body);
  return body;
}
