import { createHash } from 'node:crypto';
import type { InheritedEnvironment } from '../../provider/context.ts';
import type { ResourceType } from '../../provider/resource-type.ts';
import type { Json, JsonObject } from '../../runtime/json.ts';
import { childEnvironment } from '../../template/environment/environment.ts';
import { type Files, OPERATOR_PREFIX } from '../../template/model/model.ts';
import { toPlain } from '../../template/value/plain.ts';
import { type MapValue, map, markSecret, string, type Value } from '../../template/value/value.ts';
import type { Binding, ParsedSource } from './parsed-source.ts';

// As in Heat, another stack does not inherit the operator's global environment: it may be on a cloud that a tenant runs.

const isOperators = (file: string | undefined): boolean => file?.startsWith(OPERATOR_PREFIX) === true;

const withoutOperators = (entries: ReadonlyMap<string, Value>): Json =>
  toPlain(map([...entries].filter(([, { span }]) => !isOperators(span?.file)))) as Json;

/**
 * Adds each file under the name that templates write for it, because Heat finds files only by that name. A name that
 * means two different files is left out, so that Heat reports it as missing.
 */
function filesByWrittenName(source: Files): JsonObject {
  const files = new Map([...source.files].filter(([name]) => !isOperators(name)));
  const links = [...(source.links ?? [])].filter(([name]) => !isOperators(name));
  const targets = new Map<string, string | undefined>();
  for (const [written, key] of links.flatMap(([, names]) => [...names])) {
    targets.set(written, !targets.has(written) || targets.get(written) === key ? key : undefined);
  }
  const aliases = [...targets].flatMap(([written, key]) => (key === undefined ? [] : [[written, files.get(key)]]));
  return Object.fromEntries([...aliases, ...files].sort(([a = ''], [b = '']) => (a < b ? -1 : 1)));
}

export function inheritedEnvironmentOf(
  parsedSource: ParsedSource | undefined,
  binding: Binding,
  name: string,
): InheritedEnvironment {
  const { parameterDefaults, registry } = childEnvironment(binding.environment, { name }, new Map(), undefined);
  const environment = {
    parameter_defaults: withoutOperators(parameterDefaults),
    resource_registry: withoutOperators(registry.entries),
  };
  return { files: parsedSource ? filesByWrittenName(parsedSource.source) : {}, environment };
}

/**
 * For a type that passes on the inherited environment, adds its digest as a property: a changed file is then an update.
 */
export function withInheritedDigest(
  type: ResourceType,
  given: MapValue,
  inheritedEnvironment: () => InheritedEnvironment,
): MapValue {
  if (type.kind !== 'leaf' || !type.inherits) return given;
  const digest = createHash('sha256').update(JSON.stringify(inheritedEnvironment())).digest('hex');
  return map([...given.entries, ['(files and environment)', markSecret(string(digest))]]);
}
