import * as v from 'valibot';
import { parseBlock } from '../../runtime/ip.ts';

// The settings that declare what a sandbox holds before any stack is made.

const text = v.pipe(v.string('must be text; put it in quotes'), v.nonEmpty('must not be empty'));
const flag = v.optional(v.boolean('must be true or false'));

function amount(least: number) {
  const message = `must be a whole number of at least ${least}`;
  return v.optional(v.pipe(v.number(message), v.integer(message), v.minValue(least, message)));
}

const listOf = <Item extends v.GenericSchema>(item: Item) => v.optional(v.array(item, 'must be a list'));

function fields<Entries extends v.ObjectEntries>(entries: Entries) {
  return v.strictObject(entries, ({ expected, path }) => {
    if (expected === 'never') return `is not allowed here; use ${Object.keys(entries).join(', ')}`;
    return path ? 'is missing' : 'must be a map';
  });
}

/** A list of objects, each given as a map or by its name alone. */
function objects<Entries extends v.ObjectEntries>(entries: Entries) {
  const full = fields({ name: text, id: v.optional(text), ...entries });
  return listOf(v.lazy((input) => (typeof input === 'object' ? full : text)));
}

const cidr = v.pipe(
  text,
  v.check((given) => given.includes('/') && parseBlock(given) !== undefined, 'must be a CIDR such as 10.1.0.0/24'),
);

const SCHEMAS = {
  /** False leaves out the images, flavors, networks, zone and region that a sandbox otherwise has. */
  builtInObjects: flag,
  images: objects({ minDisk: amount(0), minRam: amount(0) }),
  flavors: objects({ vcpus: amount(1), ram: amount(1), disk: amount(0) }),
  networks: objects({
    external: flag,
    shared: flag,
    subnets: listOf(fields({ cidr, name: v.optional(text), id: v.optional(text) })),
    /** The router that connects the network to an external one, or false for none. */
    router: v.optional(v.union([text, v.literal(false)], 'must be a name or false')),
    /** The name of that external network. */
    gateway: v.optional(text),
  }),
  keyPairs: listOf(text),
  securityGroups: objects({}),
  volumeTypes: objects({}),
  zones: listOf(text),
  volumeZones: listOf(text),
  regions: listOf(text),
};

type Key = keyof typeof SCHEMAS;
export type Declarations = { readonly [K in Key]?: v.InferOutput<(typeof SCHEMAS)[K]> };

type ObjectKey = 'images' | 'flavors' | 'networks' | 'securityGroups' | 'volumeTypes';
export type Declared<K extends ObjectKey> = Exclude<NonNullable<Declarations[K]>[number], string>;

function problemWith(schema: v.GenericSchema, value: unknown): string | undefined {
  const [issue] = v.safeParse(schema, value).issues ?? [];
  const place = issue?.path?.map(({ key }) => (typeof key === 'number' ? `entry ${key + 1}` : key)).join(', ');
  return issue && (place ? `at ${place} ${issue.message}` : issue.message);
}

/** For each of these settings, says what is wrong with a value. */
export const DECLARATION_RULES = Object.fromEntries(
  Object.entries(SCHEMAS).map(([key, schema]) => [key, (value: unknown) => problemWith(schema, value)]),
) as Record<Key, (value: unknown) => string | undefined>;

export function declared<K extends ObjectKey>(settings: Declarations, key: K): Declared<K>[] {
  return (settings[key] ?? []).map((entry) => (typeof entry === 'string' ? { name: entry } : entry) as Declared<K>);
}

/** The built-in objects that a new sandbox gets: those whose name or id the settings do not declare. */
export function builtIn<K extends ObjectKey>(
  settings: Declarations,
  key: K,
  all: readonly Declared<K>[],
): Declared<K>[] {
  if (settings.builtInObjects === false) return [];
  const own = declared(settings, key);
  return all.filter(({ name, id }) => !own.some((other) => other.name === name || (id && other.id === id)));
}

/** The declared zones or regions, and then the built-in one. The first is the default. */
export function namesOf(
  settings: Declarations,
  key: 'zones' | 'volumeZones' | 'regions',
  builtInName: string,
): [string, ...string[]] {
  const given = settings[key] ?? (key === 'volumeZones' ? settings.zones : undefined) ?? [];
  const isAlone = settings.builtInObjects === false && given.length > 0;
  return [...new Set(isAlone ? given : [...given, builtInName])] as [string, ...string[]];
}

/**
 * Pairs each declaration with the record that it describes, if the sandbox has one. Names need not be unique, so a
 * record is found by name only if no declaration has its id.
 */
export function withRecords<D extends { name: string; id?: string }, R extends { id: string; name: string | null }>(
  declarations: readonly D[],
  records: readonly R[],
): [D, R | undefined][] {
  const ids = new Set(declarations.map(({ id }) => id));
  const byId = new Map(records.map((record) => [record.id, record]));
  const byName = new Map(records.filter(({ id }) => !ids.has(id)).map((record) => [record.name, record]));
  return declarations.map((each) => [each, byId.get(each.id ?? '') ?? byName.get(each.name)]);
}
