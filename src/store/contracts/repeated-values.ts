import { LRUCache } from 'lru-cache';
import { isJsonObject, type Json, type JsonObject } from '../../runtime/json.ts';
import { chargeForText, hasWorkBudget } from '../../runtime/work-budget.ts';

// An event shows its resource's properties. When every member of a group has the same large value, only the first event
// stores it, and the others say where it is.

type Path = readonly (string | number)[];
type Origin = readonly [eventId: string, path: Path];
type Reference = readonly [path: Path, origin: Origin];

/** The key under which stored properties list their references. The values that those stand for are stored as null. */
const REFERENCES = '(same as earlier)';
const PURGED = '(purged with an earlier event)';

const MIN_TEXT_LENGTH = 2048;
const MIN_ITEMS = 64;

const membersOf = (json: Json): [string | number, Json][] =>
  Array.isArray(json) ? [...json.entries()] : (Object.entries(json as JsonObject) as [string, Json][]);

/** A copy in which the value at `path` is replaced. */
function withValueAt(json: Json, [key, ...rest]: Path, value: Json): Json {
  if (key === undefined) return value;
  if (Array.isArray(json)) return json.with(Number(key), withValueAt(json[Number(key)], rest, value));
  const object = json as JsonObject;
  return { ...object, [key]: withValueAt(object[key] ?? null, rest, value) };
}

/** The large values that the events of one operation have stored. */
export class RepeatedValues {
  readonly #collections = new WeakMap<object, Origin>();
  readonly #texts = new LRUCache<string, Origin>({ max: 16 });

  /** The form in which to store an event's properties, if they repeat a value of an earlier event. */
  compact(eventId: string, properties: JsonObject): JsonObject | undefined {
    const references: Reference[] = [];
    const visit = (json: Json, path: Path): void => {
      if (typeof json === 'string' ? json.length < MIN_TEXT_LENGTH : typeof json !== 'object' || !json) return;
      const origin = typeof json === 'string' ? this.#texts.get(json) : this.#collections.get(json as object);
      if (origin && origin[0] !== eventId) references.push([path, origin]);
      else if (typeof json === 'string') this.#texts.set(json, [eventId, path]);
      else if (path.length > 0 && membersOf(json).length >= MIN_ITEMS)
        this.#collections.set(json as object, [eventId, path]);
      else for (const [key, item] of membersOf(json)) visit(item, [...path, key]);
    };
    visit(properties, []);
    if (references.length === 0) return undefined;
    const rest = references.reduce<Json>((json, [path]) => withValueAt(json, path, null), properties);
    return { ...(rest as JsonObject), [REFERENCES]: references };
  }
}

function referencesIn(stored: JsonObject | undefined): readonly Reference[] {
  const listed = stored?.[REFERENCES];
  const isReference = (item: Json): boolean =>
    Array.isArray(item) && Array.isArray(item[0]) && Array.isArray(item[1]?.[1]);
  return Array.isArray(listed) && listed.every(isReference) ? (listed as Reference[]) : [];
}

/** The ids of the events that these stored properties refer to. */
export const eventsReferredTo = (stored: JsonObject | undefined): string[] =>
  referencesIn(stored).map(([, [eventId]]) => eventId);

/** An event's properties in full. `earlier` has the stored properties of the events that it refers to. */
export function expandProperties(
  stored: JsonObject | undefined,
  earlier: ReadonlyMap<string, JsonObject | undefined>,
): JsonObject | undefined {
  const references = referencesIn(stored);
  if (!stored || references.length === 0) return stored;
  const { [REFERENCES]: _, ...rest } = stored;
  const inside = (json: Json | undefined, key: string | number): Json | undefined =>
    Array.isArray(json) ? json[Number(key)] : isJsonObject(json) ? json[key] : undefined;
  return references.reduce<Json>((json, [path, [eventId, from]]) => {
    const value = from.reduce(inside, earlier.get(eventId)) ?? PURGED;
    if (hasWorkBudget()) chargeForText(JSON.stringify(value).length);
    return withValueAt(json, path, value);
  }, rest) as JsonObject;
}
