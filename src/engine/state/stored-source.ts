import { createHash } from 'node:crypto';
import type { ChildDefinition } from '../../provider/composite-type.ts';
import type { Json, JsonObject } from '../../runtime/json.ts';
import type { Facade, SourceFile, StackSource } from '../../template/model/model.ts';
import { decodeValue, encodeValue } from '../../template/value/plain.ts';
import { type MapValue, map } from '../../template/value/value.ts';

// How root sources and child definitions are stored.

export const DEFINITION = 'definition';

export function encodeSource({ template, environments, files, links, parameters }: StackSource): JsonObject {
  const byName = <T>([a]: readonly [string, T], [b]: readonly [string, T]): number => (a < b ? -1 : 1);
  return {
    template: { ...template },
    environments: environments.map((file) => ({ ...file })),
    files: [...files].sort(byName),
    links: [...(links ?? [])].sort(byName).map(([file, names]) => [file, [...names].sort(byName)]),
    parameters: encodeValue(map([...parameters].sort(byName))),
  };
}

export function decodeSource(body: JsonObject): StackSource {
  const links = body.links as [string, [string, string][]][];
  return {
    template: body.template as unknown as SourceFile,
    environments: body.environments as unknown as SourceFile[],
    files: new Map(body.files as [string, string][]),
    links: new Map(links.map(([file, names]) => [file, new Map(names)])),
    parameters: (decodeValue(body.parameters as Json) as MapValue).entries,
  };
}

/** The same for the same source of the same stack. It is keyed, since the id is not encrypted and sources hold secrets. */
export function definitionIdOf(rootId: string, body: JsonObject, key: Uint8Array): string {
  return createHash('sha256').update(key).update(rootId).update(JSON.stringify(body)).digest('hex').slice(0, 32);
}

export interface ChildSource extends ChildDefinition {
  readonly facade: Facade;
}

export function encodeChild({ template, parameters, facade, held }: ChildSource): JsonObject {
  return {
    template: 'document' in template ? { document: encodeValue(template.document) } : template,
    parameters: encodeValue(map(parameters)),
    facade: [encodeValue(facade.metadata), encodeValue(facade.updatePolicy), facade.deletionPolicy],
    held,
  };
}

export function decodeChild(body: JsonObject): ChildSource {
  const template = body.template as { document: Json } | { file: string } | { text: string };
  const [metadata, updatePolicy, deletionPolicy] = body.facade as [Json, Json, Facade['deletionPolicy']];
  return {
    template: 'document' in template ? { document: decodeValue(template.document) as MapValue } : template,
    parameters: (decodeValue(body.parameters as Json) as MapValue).entries,
    facade: { metadata: decodeValue(metadata), updatePolicy: decodeValue(updatePolicy), deletionPolicy },
  };
}
