import type { Json, JsonObject } from '../../runtime/json.ts';
import { badRequest } from './http-error.ts';

// Request validation with the messages of WSME, the framework that Octavia and Aodh are built on.

export const MANDATORY: unique symbol = Symbol('mandatory');

/** Each attribute with its default. */
export type Attributes = Readonly<Record<string, Json | typeof MANDATORY>>;

export function refuseUnknown(argument: string, input: JsonObject, known: readonly string[]): void {
  const unknown = Object.keys(input).filter((name) => !known.includes(name));
  if (unknown.length > 0) throw badRequest(`Unknown attribute for argument ${argument}: ${unknown.join(', ')}`);
}

/** Every declared attribute: as it was sent, or else its default. */
export function withDefaults(input: JsonObject, attributes: Attributes): JsonObject {
  const entries = Object.entries(attributes).map(([name, fallback]) => {
    const value = input[name] ?? fallback;
    if (value !== MANDATORY) return [name, value];
    throw badRequest(`Invalid input for field/attribute ${name}. Value: 'None'. Mandatory field missing.`);
  });
  return Object.fromEntries(entries);
}
