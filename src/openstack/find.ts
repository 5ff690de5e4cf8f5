import type { Cloud, RequestOptions, ServiceRef } from './cloud.ts';
import { hasStatus, isUnknownRoute, LookupError } from './errors.ts';

/** Where objects of one kind are found. */
export interface Findable {
  readonly service: ServiceRef;
  /** For messages: `network`. */
  readonly noun: string;
  /** The collection: `/networks`. One object is at `PATH/ID`. */
  readonly path: string;
  /** Where the collection is listed, if not at `path`: `/volumes/detail`. */
  readonly listPath?: string;
  /** The key of the list in the reply; by default the path's last part. */
  readonly listKey?: string;
  /** The query that narrows a list to a name; by default `name=`. The result is compared again in any case. */
  readonly byName?: (name: string) => RequestOptions['query'];
  /** The field that holds the name. */
  readonly nameField?: string;
  readonly microversion?: string;
}

export interface Lookup {
  /** Turns a name or an id into an id. Throws `LookupError`. */
  (cloud: Cloud, nameOrId: string): Promise<string>;
  /** The name of the object with this id, which may be empty, or `undefined` if there is no such object. */
  nameOf?(cloud: Cloud, id: string): Promise<string | undefined>;
}

export interface Found {
  readonly id: string;
}

type Fields = Readonly<Record<string, unknown>>;

const UUID = /^[0-9a-f]{8}(-?[0-9a-f]{4}){3}-?[0-9a-f]{12}$/i;
const OWNER_FIELDS = ['project_id', 'tenant_id', 'owner', 'os-vol-tenant-attr:tenant_id'];

export const looksLikeId = (text: string): boolean => UUID.test(text);

export const listKeyOf = (path: string): string => path.slice(path.lastIndexOf('/') + 1).replaceAll('-', '_');

const ownerOf = (object: object): unknown => OWNER_FIELDS.map((field) => (object as Fields)[field]).find(Boolean);

/** The object with this id, else the one with exactly this name. One call, unless the text is not what it looks like. */
export async function find<T extends Found>(cloud: Cloud, kind: Findable, nameOrId: string): Promise<T> {
  const attempts = looksLikeId(nameOrId) ? [withId, withName] : [withName, withId];
  for (const attempt of nameOrId === '' ? [] : attempts) {
    const found = await attempt<T>(cloud, kind, nameOrId);
    if (found) return found;
  }
  throw new LookupError('missing', `there is no ${kind.noun} with the name or id "${nameOrId}"`);
}

/** A function from name or id to id, for a module's `lookups`. */
export function lookupOf(kind: Findable): Lookup {
  const lookup: Lookup = async (cloud, nameOrId) => (await find(cloud, kind, nameOrId)).id;
  lookup.nameOf = async (cloud, id) => {
    const found = await withId<Found & Fields>(cloud, kind, id);
    return found && String(found[kind.nameField ?? 'name'] ?? '');
  };
  return lookup;
}

/** The only one of these namesakes, or the only one that the project owns. */
export async function chooseNamesake<T extends Found>(
  cloud: Cloud,
  noun: string,
  name: string,
  namesakes: readonly T[],
): Promise<T | undefined> {
  if (namesakes.length <= 1) return namesakes[0];
  const { projectId } = await cloud.identity();
  const own = namesakes.filter((each) => ownerOf(each) === projectId);
  if (own.length === 1) return own[0];
  const candidates = (own.length > 0 ? own : namesakes).map((each) => each.id).join(', ');
  throw new LookupError('ambiguous', `more than one ${noun} is named "${name}"; use one of these ids: ${candidates}`);
}

async function withId<T extends Found>(cloud: Cloud, kind: Findable, id: string): Promise<T | undefined> {
  if (/^\.\.?$/.test(id)) return undefined;
  try {
    const path = `${kind.path}/${encodeURIComponent(id)}`;
    const reply = await cloud.service(kind.service).get<Fields>(path, { microversion: kind.microversion });
    // Some services wrap the object in one key and some do not; `/volumes/detail` is no object at all.
    const object = [reply, ...Object.values(reply)].find((each) => (each as Fields | null)?.id !== undefined);
    return object as T | undefined;
  } catch (error) {
    // Routers read a dot or a slash in a name as part of the route, so such a name never reaches the service.
    if (hasStatus(error, 404, 400) || (isUnknownRoute(error) && /[^\w-]/.test(id))) return undefined;
    throw error;
  }
}

async function withName<T extends Found>(cloud: Cloud, kind: Findable, name: string): Promise<T | undefined> {
  const { nameField = 'name', microversion } = kind;
  const list = (query?: RequestOptions['query']): Promise<T[]> =>
    cloud
      .service(kind.service)
      .list<T>(kind.listPath ?? kind.path, kind.listKey ?? listKeyOf(kind.path), { query, microversion });
  const listed = await list(kind.byName ? kind.byName(name) : { [nameField]: name }).catch((error: unknown) => {
    if (hasStatus(error, 400)) return list();
    throw error;
  });
  const namesakes = listed.filter((each) => (each as Found & Fields)[nameField] === name);
  return listed.find((each) => each.id === name) ?? chooseNamesake(cloud, kind.noun, name, namesakes);
}
