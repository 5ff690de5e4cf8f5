import { isDeepStrictEqual } from 'node:util';
import { ResourceFailure } from '../../provider/context.ts';
import type { Change } from '../../provider/resource-type.ts';
import type { Body } from '../../provider/rest/rest-resource.ts';
import { isJsonObject, type Json, type JsonObject } from '../../runtime/json.ts';
import { respelled } from './fields.ts';

// The property `value_specs`: further fields of a request. An entry overrides the property of the same name.

/** A map that Nova writes to as well, and that Neutron replaces as a whole. */
const PROFILE = 'binding:profile';

const mapIn = (value: Json | undefined): JsonObject => (isJsonObject(value) ? value : {});

export const specsOf = ({ value_specs }: JsonObject): JsonObject => mapIn(value_specs);

const isSame = (wanted: Json | undefined, seen: Json | undefined): boolean =>
  typeof seen === 'object'
    ? isDeepStrictEqual(wanted, seen)
    : String(wanted).toLowerCase() === String(seen).toLowerCase();

/** The live profile with the template's keys, and without those that the template has dropped. */
function mergedProfile(live: JsonObject, earlier: readonly JsonObject[], wanted: JsonObject): JsonObject {
  const usesDevice = live.device_id && (live['binding:vnic_type'] ?? 'normal') !== 'normal';
  if (!(PROFILE in live) && usesDevice) {
    throw new ResourceFailure(
      `changing ${PROFILE} would erase what Nova keeps there about the server's device, and Neutron does not show it to this user; detach the port first`,
    );
  }
  const declared = new Set(earlier.flatMap((specs) => Object.keys(mapIn(specs[PROFILE]))));
  const others = Object.entries(mapIn(live[PROFILE])).filter(([key]) => !declared.has(key));
  return { ...Object.fromEntries(others), ...mapIn(wanted[PROFILE]) };
}

/** The body of an update: the changed properties that no entry overrides, and the entries that have changed. */
export function withChangedSpecs(body: Body, live: JsonObject, { before, after, attempted }: Change<JsonObject>): Body {
  const [earlier, wanted] = [[before, ...attempted].map(specsOf), specsOf(after)];
  const differs = (field: string): boolean => earlier.some((specs) => !isDeepStrictEqual(specs[field], wanted[field]));
  const changes = {
    ...Object.fromEntries(Object.entries(body).filter(([field]) => !Object.hasOwn(wanted, field))),
    ...Object.fromEntries(Object.entries(wanted).filter(([field]) => differs(field))),
    ...(differs(PROFILE) && { [PROFILE]: mergedProfile(live, earlier, wanted) }),
  };
  // Neutron refuses a field that is read-only or an administrator's even when its value stays the same.
  const isNoOp = (field: string, value: Json | undefined): boolean =>
    typeof live[field] === 'string' ? value === live[field] : field in live && isSame(value, live[field]);
  return Object.fromEntries(Object.entries(changes).filter(([field, value]) => !isNoOp(field, value)));
}

/** Adds the live `value_specs` to the observed properties. */
export function withObservedSpecs(observed: JsonObject, live: JsonObject, properties: JsonObject): JsonObject {
  const specs = specsOf(properties);
  const seen = Object.entries(specs).map(([field, wanted]) => {
    const comparable = field in live && typeof wanted !== 'object';
    return [field, comparable && !isSame(wanted, respelled(live[field], wanted) as Json) ? live[field] : wanted];
  });
  const others = Object.entries(observed).filter(([name]) => !Object.hasOwn(specs, name));
  return { ...Object.fromEntries(others), value_specs: Object.fromEntries(seen) };
}
