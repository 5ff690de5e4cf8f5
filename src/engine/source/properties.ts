import type { Presence, Problem, ResourceType } from '../../provider/resource-type.ts';
import type { Json, JsonObject } from '../../runtime/json.ts';
import type { Checked, Diagnostic } from '../../template/diagnostics/diagnostic.ts';
import type { Limits } from '../../template/limits.ts';
import type { ResourceDefinition } from '../../template/model/model.ts';
import { checkProperties } from '../../template/schema/properties.ts';
import type { PropertySchema, PropertySchemas } from '../../template/schema/schema.ts';
import { MASK, toPlain } from '../../template/value/plain.ts';
import {
  cachedByContent,
  type MapValue,
  map,
  NULL,
  type Span,
  sameValue,
  string,
  type Value,
} from '../../template/value/value.ts';

const NO_PROPERTIES = map();

/** Evaluated properties, checked against the type's schema. */
export function checkedProperties(
  type: ResourceType,
  resource: ResourceDefinition,
  evaluated: Value,
  limits: Limits,
): Checked<MapValue> {
  if (type.acceptsAnything) return { value: NO_PROPERTIES, diagnostics: [] };
  const nullAsEmpty = resource.implementation.kind === 'template';
  const options = {
    typeName: resource.type,
    translations: type.translations,
    span: resource.span,
    limits,
    nullAsEmpty,
  };
  return checkProperties(type.properties, nullAsEmpty ? evaluated : described(type, resource, evaluated), options);
}

/** As in Heat, a resource's own `description` is the default of the property of that name. */
function described(type: ResourceType, { description }: ResourceDefinition, evaluated: Value): Value {
  const given = evaluated.kind === 'null' ? NO_PROPERTIES : evaluated;
  if (!description || !own(type.properties, 'description')?.updatable || given.kind !== 'map') return evaluated;
  if (given.entries.has('description')) return given;
  return { ...given, entries: new Map(given.entries).set('description', string(description)) };
}

function handlerValue(schema: PropertySchema | undefined, value: Value): unknown {
  // A stored instance of a nested template has no schema, and all its properties are template values.
  if (!schema || schema.exact) return value;
  const { fields, items } = schema;
  if (fields && value.kind === 'map') return forHandlers(fields, value);
  if (items && value.kind === 'list') return value.items.map((item) => handlerValue(items, item));
  return toPlain(value);
}

/** A record's own member. Plain indexing would find inherited ones, such as `constructor`. */
export const own = <T>(record: Readonly<Record<string, T>>, key: string): T | undefined =>
  Object.hasOwn(record, key) ? record[key] : undefined;

/** Properties as handlers see them. */
export function forHandlers(schemas: PropertySchemas, { entries }: MapValue): JsonObject {
  const plain = Array.from(entries, ([key, value]) => [key, handlerValue(own(schemas, key), value)]);
  return Object.fromEntries(plain);
}

/** A value as users see it: secrets are masked, and unknown values read "(known later)". */
export function displayed(value: Value): Json {
  if (value.secret) return MASK;
  if (value.kind === 'unknown') return '(known later)';
  return value.kind === 'list' || value.kind === 'map' ? displayedCollection(value) : toPlain(value);
}

const displayedCollection = cachedByContent(
  (value): Json =>
    value.kind === 'list'
      ? value.items.map(displayed)
      : Object.fromEntries(Array.from(value.entries, ([key, item]) => [key, displayed(item)])),
);

export function differingKeys(a: MapValue, b: MapValue): string[] {
  if (a === b && a.entries.size === 0) return [];
  const keys = new Set([...a.entries.keys(), ...b.entries.keys()]);
  return [...keys].filter((key) => !sameValue(a.entries.get(key) ?? NULL, b.entries.get(key) ?? NULL));
}

/** The values met on the way down a path, as far as it can be followed. */
function trail(root: Value, path: readonly (string | number)[]): Value[] {
  const met = [root];
  for (const step of path) {
    const at = met.at(-1) as Value;
    const next =
      at.kind === 'map' ? at.entries.get(String(step)) : at.kind === 'list' ? at.items[Number(step)] : undefined;
    if (!next) break;
    met.push(next);
  }
  return met;
}

function presenceIn(evaluated: Value, checked: MapValue, schemas: PropertySchemas): Presence {
  const has = (root: Value, path: (string | number)[]): boolean => {
    const met = trail(root, path);
    return met.length > path.length && met.at(-1)?.kind !== 'null';
  };
  // A value that a translation rule moved here counts as given. That can be told only where the property has no
  // default.
  const movedHere = (path: (string | number)[]): boolean =>
    schemaAt(schemas, path)?.default === undefined && has(checked, path);
  return {
    has: (...path) => has(evaluated, path) || movedHere(path),
    known: (...path) => [evaluated, checked].every((root) => trail(root, path).at(-1)?.kind !== 'unknown'),
  };
}

function schemaAt(schemas: PropertySchemas, path: readonly (string | number)[]): PropertySchema | undefined {
  let schema: PropertySchema | undefined = { type: 'map', doc: '', fields: schemas };
  for (const step of path) schema = typeof step === 'number' ? schema?.items : own(schema?.fields ?? {}, step);
  return schema;
}

/** The place in the template nearest to a property. */
export function spanOf(resource: ResourceDefinition, path: readonly (string | number)[] = []): Span | undefined {
  const met = path.length > 0 ? trail(resource.properties, path).slice(1) : [];
  return met.findLast(({ span }) => span)?.span ?? resource.span;
}

export function toDiagnostic(resource: ResourceDefinition, problem: Problem): Diagnostic {
  const { message, path, severity, verbatim, code = verbatim ? 'remote-refusal' : 'invalid-property' } = problem;
  return {
    severity: severity ?? 'error',
    code,
    message: verbatim ? message : `resources.${resource.name}: ${message}`,
    span: spanOf(resource, path),
  };
}

/** The problems that the type's `validate` finds in these properties. */
export function brokenRules(
  type: ResourceType,
  resource: ResourceDefinition,
  evaluated: Value,
  given: MapValue,
): Diagnostic[] {
  if (!type.validate || evaluated.kind === 'unknown') return [];
  const problems = type.validate(forHandlers(type.properties, given), presenceIn(evaluated, given, type.properties));
  return problems.map((problem) => toDiagnostic(resource, problem));
}
