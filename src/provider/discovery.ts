import type { Cloud, RequestOptions, ServiceName } from '../openstack/cloud.ts';
import { hasStatus } from '../openstack/errors.ts';
import { listKeyOf } from '../openstack/find.ts';
import type { Json, JsonObject } from '../runtime/json.ts';
import { memoized } from '../runtime/promises.ts';

// How a service describes the objects that a project already has, for `generate` and `recover`.

/** Another object. In a template it is `get_resource` if that object is a resource too, and otherwise a parameter. */
export interface ObjectLink {
  readonly as: 'link';
  /** A lookup kind, such as `neutron.network`. */
  readonly kind: string;
  readonly id: string;
  /** The property is left out if the object no longer exists. Otherwise the whole resource is. */
  readonly optional?: boolean;
}

/** An attribute of another object: `get_attr` if that object is a resource too, and otherwise the value itself. */
export interface AttributeLink {
  readonly as: 'attribute';
  readonly of: ObjectLink;
  readonly path: readonly LiveValue[];
  readonly value: string;
}

/** A value that a copy of the stack has to change, so it is a parameter. */
export interface Setting {
  readonly as: 'setting';
  readonly name: string;
  readonly value: string;
  readonly description: string;
}

/** A value that is written although it is empty, because leaving it out would mean something else. */
export interface Verbatim {
  readonly as: 'verbatim';
  readonly value: Json;
}

/** A class of its own, so that it cannot be confused with a user's metadata. */
export class Special {
  readonly is: ObjectLink | AttributeLink | Setting | Verbatim;

  constructor(is: Special['is']) {
    this.is = is;
  }
}

export type LiveValue = Json | undefined | Special | readonly LiveValue[] | LiveProperties;
export type LiveProperties = { readonly [key: string]: LiveValue };

export const link = (kind: string, id: Json | undefined, options?: { optional: boolean }): Special | undefined =>
  id ? new Special({ as: 'link', kind, id: String(id), ...options }) : undefined;

export const attribute = (kind: string, id: string, path: readonly LiveValue[], value: string): Special =>
  new Special({ as: 'attribute', of: { as: 'link', kind, id }, path, value });

export const setting = (name: string, value: string, description: string): Special =>
  new Special({ as: 'setting', name, value, description });

export const verbatim = (value: Json): Special => new Special({ as: 'verbatim', value });

/** An object as its service lists it. */
export type Row = JsonObject & { readonly id: string };

/** An object in the cloud, described as a resource. */
export interface LiveObject {
  /** The resource type, if there is one for it. */
  readonly type?: string;
  /** What an import takes. */
  readonly id: string;
  /** What it is, in a word or two: `floating IP`. */
  readonly noun: string;
  /** The lookup kind by which others link to it. Absent if it only connects other objects, as an attachment does. */
  readonly kind?: string;
  /** What the service listed. Its name, tags and Brazier's label are read from here. */
  readonly row?: JsonObject;
  /** Empty values and defaults may be included: they are left out of a template. */
  readonly properties?: LiveProperties;
  /** The object that brings it along when chosen, and after which it is named if it has no name. */
  readonly partOf?: Special;
  /** What follows that object's name in its own. By default, the noun. */
  readonly suffix?: LiveValue;
  /** Why `generate` leaves it out. */
  readonly skip?: string;
  /** Another object's properties describe it, as a security group's do its rules. Only `recover` looks at it. */
  readonly inline?: boolean;
  /** What a template cannot say about it. */
  readonly notes?: readonly string[];
  /** An attribute that is worth an output. */
  readonly output?: { readonly attribute: string; readonly description: string };
  /** The object that it was copied from, along with that object's label. */
  readonly copyOf?: string;
}

/** The collections of Neutron's that exist only with an extension. */
const NEUTRON_EXTENSIONS: Readonly<Record<string, string>> = {
  '/address-scopes': 'address-scope',
  '/floatingips': 'router',
  '/qos/policies': 'qos',
  '/rbac-policies': 'rbac-policies',
  '/routers': 'router',
  '/security-groups': 'security-group',
  '/subnetpools': 'subnet_allocation',
  '/trunks': 'trunk',
};

/** Lists a project's objects, each collection once. */
export class ProjectReader {
  readonly cloud: Cloud;
  readonly projectId: string;
  /** The collections that the user may not list. */
  readonly forbidden: string[] = [];
  readonly #lists = new Map<string, Promise<readonly Row[]>>();

  constructor(cloud: Cloud, projectId: string) {
    this.cloud = cloud;
    this.projectId = projectId;
  }

  /** Oldest first. Empty if the cloud lacks the service or the extension. */
  list<T = unknown>(
    service: ServiceName,
    path: string,
    options: RequestOptions & { readonly key?: string } = {},
  ): Promise<readonly (Row & T)[]> {
    const key = JSON.stringify([service, path, options.query]);
    return memoized(this.#lists, key, () => this.#fetch(service, path, options)) as Promise<readonly (Row & T)[]>;
  }

  /** Like `list`, for collections in which other projects' objects are visible too. */
  async own<T = unknown>(service: ServiceName, path: string, key?: string): Promise<readonly (Row & T)[]> {
    const rows = await this.list<T>(service, path, { key, query: { project_id: this.projectId } });
    return rows.filter(({ project_id, tenant_id }) => (project_id ?? tenant_id) === this.projectId);
  }

  async #fetch(service: ServiceName, path: string, options: RequestOptions & { key?: string }): Promise<Row[]> {
    if (!(await this.cloud.has(service))) return [];
    const extension = service === 'neutron' ? NEUTRON_EXTENSIONS[path] : undefined;
    if (extension && !(await this.cloud.networkExtensions()).has(extension)) return [];
    try {
      const rows = await this.cloud.service(service).list<Row>(path, options.key ?? listKeyOf(path), options);
      const age = ({ created_at, created, name, id }: Row): string => `${created_at ?? created} ${name} ${id}`;
      return rows.sort((a, b) => (age(a) < age(b) ? -1 : 1));
    } catch (error) {
      if (!hasStatus(error, 403, 404)) throw error;
      if (hasStatus(error, 403)) this.forbidden.push(`${service} ${path}`);
      return [];
    }
  }
}

export type Discover = (project: ProjectReader) => Promise<readonly LiveObject[]>;

/** Describes an object that `recover` can match, but that `generate` does not write a resource for. */
export const notGenerated = (type: string, noun: string, row: Row): LiveObject => ({
  type,
  noun,
  id: row.id,
  row,
  skip: 'only objects of Nova, Cinder, Neutron, Octavia and Designate are generated',
});

/** The fields of a row that are properties of the same name. */
export const pick = (row: JsonObject, ...fields: string[]): JsonObject =>
  Object.fromEntries(fields.map((field) => [field, row[field]]));

export const isEmpty = (value: unknown): boolean =>
  value === undefined ||
  value === null ||
  value === '' ||
  (typeof value === 'object' && Object.keys(value).length === 0);

/** A note for each of these fields that has no property, unless it is empty or has its usual value. */
export function unwritten(row: JsonObject, usual: JsonObject): string[] {
  return Object.entries(usual)
    .filter(([field, value]) => !isEmpty(row[field]) && row[field] !== value)
    .map(([field]) => `${field} is ${JSON.stringify(row[field])}, which this type has no property for`);
}
