import { isDeepStrictEqual } from 'node:util';
import { type Context, ResourceFailure } from '../../provider/context.ts';
import type { Change } from '../../provider/resource-type.ts';
import type { Body } from '../../provider/rest/rest-resource.ts';
import { isJsonObject, type Json, type JsonObject } from '../../runtime/json.ts';
import type { PropertySchemas } from '../../template/schema/schema.ts';
import { respelled } from './fields.ts';

// The property `value_specs`: further fields of a request. An entry overrides the property of the same name.

/** A map that Nova writes to as well, and that Neutron replaces as a whole. */
const PROFILE = 'binding:profile';

/** A list that Neutron merges with the one it has. An option is removed by sending it without a value. */
const DHCP_OPTIONS = 'extra_dhcp_opts';

/** Memo key: the value that each field had before an update first set it. */
const FORMER_VALUES = 'values-before-specs';

/** The value that unsets each field. An MTU of zero stands for the largest that the network can have. */
const RESETS: Readonly<JsonObject> = {
  description: '',
  mtu: 0,
  qos_policy_id: null,
  dns_name: '',
  dns_domain: '',
  dns_publish_fixed_ip: false,
  service_types: [],
  routes: [],
  'router:external': false,
  'binding:host_id': '',
  [PROFILE]: {},
  [DHCP_OPTIONS]: [],
};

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

/** The wanted DHCP options, and those that the template has dropped. */
function dhcpOptionChanges(earlier: readonly JsonObject[], wanted: JsonObject): Json {
  const optionsOf = (specs: JsonObject): JsonObject[] => [specs[DHCP_OPTIONS] ?? []].flat().map(mapIn);
  const nameOf = ({ opt_name, ip_version = 4 }: JsonObject): string => `${opt_name} ${ip_version}`;
  const dropped = earlier.flatMap(optionsOf).map((option) => ({ ...option, opt_value: null }));
  return [...new Map([...dropped, ...optionsOf(wanted)].map((option) => [nameOf(option), option])).values()];
}

const removedKeys = (earlier: readonly JsonObject[], after: JsonObject): string[] =>
  [...new Set(earlier.flatMap((each) => Object.keys(specsOf(each))))].filter(
    (key) => !Object.hasOwn(specsOf(after), key),
  );

/** The updatable property that an entry overrides, if there is one. */
const overriddenBy = (schemas: PropertySchemas, key: string): string | undefined =>
  [key, key.replace(/_id$/, '')].find((name) => Object.hasOwn(schemas, name) && schemas[name]?.updatable);

const resetsWith = (formerValues: Json | undefined): JsonObject => ({ ...RESETS, ...mapIn(formerValues) });

/** Why the entries that this change removes cannot be taken back, if they cannot. */
export function removalRefusal(
  schemas: PropertySchemas,
  { before, after, memo }: Record<'before' | 'after' | 'memo', JsonObject>,
): string | undefined {
  // The new entries are not known yet.
  if ('value_specs' in after && after.value_specs === undefined) return undefined;
  const resets = resetsWith(memo[FORMER_VALUES]);
  const stuck = removedKeys([before], after).filter(
    (key) => !Object.hasOwn(resets, key) && !overriddenBy(schemas, key),
  );
  if (stuck.length === 0) return undefined;
  const names = stuck.map((key) => `value_specs.${key}`).join(', ');
  return `${names} cannot be removed, because Neutron would keep the present value; give the value that it should have`;
}

/** The change with the properties that apply again, now that no entry overrides them. */
export function withUncoveredProperties(schemas: PropertySchemas, change: Change<JsonObject>): Change<JsonObject> {
  const { before, attempted, after, changed } = change;
  const uncovered = removedKeys([before, ...attempted], after).flatMap((key) => overriddenBy(schemas, key) ?? []);
  return { ...change, changed: new Set([...changed, ...uncovered]) };
}

/** Remembers the live values of the fields that an update sets for the first time, so that they can be removed again. */
async function formerValues(
  ctx: Context,
  live: JsonObject,
  earlier: readonly JsonObject[],
  wanted: JsonObject,
): Promise<Json | undefined> {
  const isNew = (key: string): boolean => key in live && !earlier.some((specs) => Object.hasOwn(specs, key));
  const added = Object.keys(wanted).filter((key) => isNew(key) && key !== 'description');
  const known = ctx.memo.get<JsonObject>(FORMER_VALUES);
  if (added.length === 0) return known;
  const all = { ...Object.fromEntries(added.map((key) => [key, live[key]])), ...known };
  await ctx.memo.set(FORMER_VALUES, all);
  return all;
}

/** The body of an update: the changed properties that no entry overrides, and the entries that have changed or gone. */
export async function withChangedSpecs(
  ctx: Context,
  body: Body,
  live: JsonObject,
  { before, after, attempted }: Change<JsonObject>,
): Promise<Body> {
  const [earlier, wanted] = [[before, ...attempted].map(specsOf), specsOf(after)];
  const resets = resetsWith(await formerValues(ctx, live, earlier, wanted));
  const differs = (field: string): boolean => earlier.some((specs) => !isDeepStrictEqual(specs[field], wanted[field]));
  const changes = {
    ...Object.fromEntries(removedKeys([before, ...attempted], after).map((key) => [key, resets[key]])),
    ...Object.fromEntries(Object.entries(body).filter(([field]) => !Object.hasOwn(wanted, field))),
    ...Object.fromEntries(Object.entries(wanted).filter(([field]) => differs(field))),
    ...(differs(PROFILE) && { [PROFILE]: mergedProfile(live, earlier, wanted) }),
    ...(differs(DHCP_OPTIONS) && { [DHCP_OPTIONS]: dhcpOptionChanges(earlier, wanted) }),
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
