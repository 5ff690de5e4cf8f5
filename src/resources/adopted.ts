import { isJsonObject, type Json, type JsonObject } from '../runtime/json.ts';

/** An attribute from an import's entry. An import reads attributes, because Heat does not show its private data. */
export function shownIn<T extends Json = string>({ attributes }: JsonObject, name: string): T | undefined {
  return ((isJsonObject(attributes) && attributes[name]) || undefined) as T | undefined;
}
