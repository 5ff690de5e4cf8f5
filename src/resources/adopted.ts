import { isJsonObject, type Json, type JsonObject } from '../runtime/json.ts';

/** An attribute as Heat showed it. An import brings these, having no access to private data. */
export function shownIn<T extends Json = string>({ attributes }: JsonObject, name: string): T | undefined {
  return ((isJsonObject(attributes) && attributes[name]) || undefined) as T | undefined;
}
