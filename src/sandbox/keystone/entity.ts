import type { JsonObject } from '../../runtime/json.ts';
import {
  badRequest,
  type CloudState,
  type Collection,
  collection,
  conflict,
  forbidden,
  type Request,
  type Route,
  type Row,
  type Table,
} from '../kit/index.ts';

export const notAuthorized = (action: string): Error =>
  forbidden(`You are not authorized to perform the requested action: identity:${action}.`);

export const invalid = (field: string, reason: string): Error =>
  badRequest(`Invalid input for field/attribute ${field}. ${reason}`);

export function requireText(input: JsonObject, field: string, longest = 255): string {
  const value = input[field];
  if (typeof value !== 'string' || !value.trim()) throw invalid(field, `'${field}' is a required property`);
  if (value.length > longest) throw invalid(field, `'${value}' is too long`);
  return value;
}

/** Keystone compares names without regard to case, within a domain. */
export function requireFreeName<T extends Row & { name: string; domain_id?: string | null }>(
  table: Table<T>,
  row: T,
): void {
  const name = row.name.toLowerCase();
  const clashes = (other: T): boolean =>
    other.id !== row.id && other.domain_id === row.domain_id && other.name.toLowerCase() === name;
  if (!table.all().some(clashes)) return;
  const noun = table.spec.kind.replace('keystone.', '');
  throw conflict(`Conflict occurred attempting to store ${noun} - Duplicate entry found with name ${row.name}.`);
}

/** Keystone does not page: past its limit it cuts the list short and says so. */
export function keystoneList({ cloud, url }: Request, key: string, items: readonly object[]): object {
  const limit = cloud.faults.settings.pageSize ?? items.length;
  return {
    [key]: items.slice(0, limit),
    links: { self: url.href, previous: null, next: null },
    truncated: items.length > limit || undefined,
  };
}

export interface Entity<T extends Row> extends Pick<Collection<T>, 'noun' | 'table' | 'indexed' | 'remove'> {
  /** Fields that the request may leave out. Any others that it sends are kept, as Keystone does. */
  defaults(request: Request, input: JsonObject): Partial<T>;
  /** Checks a new or changed record. */
  check(cloud: CloudState, row: T): void;
  readonly immutable?: readonly (keyof T & string)[];
  /** Who may read it besides administrators. */
  readable?(request: Request, row: T): boolean;
  readonly listedToAll?: boolean;
  listed?(request: Request, row: T): boolean;
  show?(cloud: CloudState, row: T): object;
  changed?(cloud: CloudState, before: T, input: JsonObject): void;
}

export function entityView(request: Request, path: string, shown: object): object {
  return { ...shown, links: { self: `${request.root}${path}/${encodeURIComponent((shown as Row).id)}` } };
}

export function entityRoutes<T extends Row>(entity: Entity<T>): Route[] {
  const { noun, table, indexed, remove } = entity;
  const key = noun.toLowerCase();
  const routes = collection<T>({
    noun,
    table,
    indexed,
    remove,
    key,
    path: `/${key}s`,
    admin: 'writes',
    updateMethod: 'PATCH',
    visible: (request, row) => 'id' in request.params || (entity.listed?.(request, row) ?? true),
    view: (request, row) => entityView(request, `/${key}s`, entity.show?.(request.cloud, row) ?? row),
    page: (request, rows, view) => keystoneList(request, `${key}s`, rows.map(view)),
    create(request, input) {
      const given = Object.fromEntries(Object.entries(input).filter(([, value]) => value !== null));
      const { id = request.cloud.random.hex(32), ...defaults } = entity.defaults(request, input);
      const row = { ...defaults, ...given, id } as T;
      if (table(request.cloud).get(id)) {
        throw conflict(`Conflict occurred attempting to store ${key} - Duplicate entry found with id ${id}.`);
      }
      entity.check(request.cloud, row);
      return row;
    },
    update({ cloud }, row, input) {
      for (const field of ['id', ...(entity.immutable ?? [])] as const) {
        if (field in input && input[field] !== row[field]) throw badRequest(`Cannot change ${key} ${field}.`);
      }
      entity.check(cloud, { ...row, ...input });
      entity.changed?.(cloud, row, input);
      return input as Partial<T>;
    },
  });

  function mayRead(request: Request<string>): boolean {
    if (request.caller.admin || entity.listedToAll) return true;
    const row = table(request.cloud).get(request.params.id ?? '');
    return row !== undefined && entity.readable?.(request, row) === true;
  }

  const guarded = (route: Route): Route => ({
    ...route,
    handle(request) {
      if (mayRead(request)) return route.handle(request);
      throw notAuthorized(request.params.id ? `get_${key}` : `list_${key}s`);
    },
  });
  return routes.map((route) => (route.method === 'GET' ? guarded(route) : route));
}
