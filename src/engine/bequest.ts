import { createHash } from 'node:crypto';
import type { JsonObject } from '../runtime/json.ts';
import { childEnvironment } from '../template/environment.ts';
import type { Files } from '../template/model.ts';
import { toPlain } from '../template/plain.ts';
import { type MapValue, map, markSecret, string } from '../template/value.ts';
import type { Binding, Blueprint } from './blueprint.ts';
import type { ResourceType } from './resource-type.ts';

/** What a stack hands down to one that another engine runs for it, as the members of a request to Heat's API. */
export type Bequest = { readonly files: JsonObject; readonly environment: JsonObject };

/** Heat knows a file only by the name that a template uses. A name that means two files is left for it to miss. */
function filesByWrittenName({ files, links }: Files): JsonObject {
  const targets = new Map<string, string | undefined>();
  for (const [written, key] of [...(links?.values() ?? [])].flatMap((names) => [...names])) {
    targets.set(written, !targets.has(written) || targets.get(written) === key ? key : undefined);
  }
  const aliases = [...targets].flatMap(([written, key]) => (key === undefined ? [] : [[written, files.get(key)]]));
  return Object.fromEntries([...aliases, ...files].sort(([a = ''], [b = '']) => (a < b ? -1 : 1)));
}

export function bequestOf(blueprint: Blueprint | undefined, binding: Binding, name: string): Bequest {
  const { parameterDefaults, registry } = childEnvironment(binding.environment, { name }, new Map(), undefined);
  const environment = { parameter_defaults: toPlain(map(parameterDefaults)), resource_registry: toPlain(registry) };
  return { files: blueprint ? filesByWrittenName(blueprint.source) : {}, environment };
}

/** Adds a digest of the bequest to the properties of a type that inherits it, so that a changed file is an update. */
export function withBequest(type: ResourceType, given: MapValue, bequest: () => Bequest): MapValue {
  if (type.kind !== 'leaf' || !type.inherits) return given;
  const digest = createHash('sha256').update(JSON.stringify(bequest())).digest('hex');
  return map([...given.entries, ['(files and environment)', markSecret(string(digest))]]);
}
