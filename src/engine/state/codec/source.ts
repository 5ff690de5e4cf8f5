import { createHash } from 'node:crypto';
import * as v from 'valibot';
import type { ChildDefinition } from '../../../provider/composite-type.ts';
import type { JsonObject } from '../../../runtime/json.ts';
import type { DocumentRecord } from '../../../store/contracts/store.ts';
import type { Facade, StackSource } from '../../../template/model/model.ts';
import { decodeValue, encodeValue } from '../../../template/value/plain.ts';
import { type MapValue, map } from '../../../template/value/value.ts';
import { codec, deletionPolicy, json, texts } from './codec.ts';

const file = v.object({ name: v.string(), text: v.string() });
const pairs = v.array(v.tuple([v.string(), v.string()]));

const sourceCodec = codec(
  'template',
  v.object({
    template: file,
    environments: v.array(file),
    files: pairs,
    links: v.array(v.tuple([v.string(), pairs])),
    parameters: json,
  }),
);

export function encodeSource({ template, environments, files, links, parameters }: StackSource): JsonObject {
  const byName = <T>([a]: readonly [string, T], [b]: readonly [string, T]): number => (a < b ? -1 : 1);
  return sourceCodec.encode({
    template: { ...template },
    environments: environments.map((environment) => ({ ...environment })),
    files: [...files].sort(byName),
    links: [...(links ?? [])].sort(byName).map(([name, names]) => [name, [...names].sort(byName)]),
    parameters: encodeValue(map([...parameters].sort(byName))),
  });
}

export function decodeSource({ id, body }: Pick<DocumentRecord, 'id' | 'body'>): StackSource {
  const { template, environments, files, links, parameters } = sourceCodec.decode(body, id);
  return {
    template,
    environments,
    files: new Map(files),
    links: new Map(links.map(([name, names]) => [name, new Map(names)])),
    parameters: (decodeValue(parameters) as MapValue).entries,
  };
}

/**
 * The id of a source's document: the same for the same source of the same stack, whichever version stored it.
 * The hash is keyed, because ids are not encrypted and sources hold secrets.
 */
export function definitionIdOf(rootId: string, body: JsonObject, key: Uint8Array): string {
  const content = JSON.stringify({ ...body, v: undefined });
  return createHash('sha256').update(key).update(rootId).update(content).digest('hex').slice(0, 32);
}

export interface ChildSource extends ChildDefinition {
  readonly facade: Facade;
}

export const childCodec = codec(
  'nested template',
  v.object({
    template: v.union([v.object({ document: json }), v.object({ file: v.string() }), v.object({ text: v.string() })]),
    parameters: json,
    facade: v.tuple([json, json, deletionPolicy]),
    held: v.optional(texts),
  }),
);

/** A child's definition stays encoded in memory, where that form is smaller and quicker to compare. */
export type StoredChild = Readonly<Parameters<typeof childCodec.encode>[0]>;

export function encodeChild({ template, parameters, facade, held }: ChildSource): StoredChild {
  return {
    template: 'document' in template ? { document: encodeValue(template.document) } : template,
    parameters: encodeValue(map(parameters)),
    facade: [encodeValue(facade.metadata), encodeValue(facade.updatePolicy), facade.deletionPolicy],
    held,
  };
}

export function decodeChild({ template, parameters, facade }: StoredChild): ChildSource {
  return {
    template: 'document' in template ? { document: decodeValue(template.document) as MapValue } : template,
    parameters: (decodeValue(parameters) as MapValue).entries,
    facade: { metadata: decodeValue(facade[0]), updatePolicy: decodeValue(facade[1]), deletionPolicy: facade[2] },
  };
}
