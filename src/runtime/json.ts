export type Json = null | boolean | number | string | readonly Json[] | JsonObject;

/** An `undefined` member stands for an absent one, as it does for `JSON.stringify`. */
export interface JsonObject {
  readonly [key: string]: Json | undefined;
}

export function isJsonObject(value: unknown): value is JsonObject {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

/** `undefined` if the text is not JSON. */
export function parseJson(text: string | undefined): Json | undefined {
  try {
    return text ? JSON.parse(text) : undefined;
  } catch {
    return undefined;
  }
}
