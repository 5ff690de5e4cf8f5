import type { JsonObject } from '../../runtime/json.ts';
import type { TableOf } from './database.ts';
import { candidates, linkedPage, queryFilter, selectFields } from './listing.ts';
import { bodyOf, ok, owns, type Reply, type Request, type Route, route } from './service.ts';
import type { Row } from './table.ts';

/** A plain REST collection. Without `create` or `update` there is no such route; the delete route always exists. */
export interface Collection<T extends Row, Input = JsonObject> {
  /** `Network` gives `createNetwork`, `listNetworks`, `getNetwork`, `updateNetwork` and `deleteNetwork`. */
  readonly noun: string;
  /** May contain parameters other than `:id`, as in `/pools/:pool/members`. */
  readonly path: `/${string}`;
  /** The key that wraps one object in bodies. Without it, bodies are bare. */
  readonly key?: string;
  /** The key that wraps a list; by default, `key` plus `s`. */
  readonly listKey?: string;
  readonly table: TableOf<T>;
  /** Text fields that lists are often filtered by, most selective first. */
  readonly indexed?: readonly (keyof T & string)[];
  /** Query keys that `visible` deals with, or that the service ignores. */
  readonly unfiltered?: readonly string[];
  /** Which routes are for administrators only. */
  readonly admin?: 'writes' | 'all';
  readonly updateMethod?: 'PUT' | 'PATCH';
  /** By default 201, 200 and 204. */
  readonly statuses?: { readonly create?: number; readonly update?: number; readonly delete?: number };
  /** By default the caller's project's records, and all of them for an administrator. */
  visible?(request: Request<string>, row: T): boolean;
  /** By default the record itself. Lists are filtered on this. */
  view?(request: Request<string>, row: T): object;
  /** Replaces the `*_links` style of list. */
  page?(request: Request<string>, rows: readonly T[], view: (row: T) => object): object;
  /** Returns the record to store. */
  create?(request: Request<string>, input: Input): T;
  /** Returns the changes to store. */
  update?(request: Request<string>, row: T, input: Input): Partial<T>;
  /** Throws to refuse the delete, or cleans up. The record is then deleted, unless this returns `'later'`. */
  remove?(request: Request<string>, row: T): unknown;
}

const plural = (noun: string): string => (/[^aeiou]y$/.test(noun) ? `${noun.slice(0, -1)}ies` : `${noun}s`);

export function collection<T extends Row, Input = JsonObject>(spec: Collection<T, Input>): Route[] {
  const { noun, path, key, table, create, update, statuses } = spec;
  const listKey = spec.listKey ?? plural(key ?? noun.toLowerCase());
  const visible = spec.visible ?? (({ caller }: Request, row: T): boolean => owns(caller, row));
  const view = spec.view ?? ((_: Request, row: T): object => row);
  const wrap = (body: object): object => (key ? { [key]: body } : body);
  const input = (request: Request): Input => (key ? bodyOf<Input>(request, key) : (request.body as Input));
  const find = (request: Request<string>): T =>
    table(request.cloud).require(request.params.id as string, (row) => visible(request, row));

  function list(request: Request<string>): Reply {
    const show = (row: T): object => view(request, row);
    const matches = queryFilter(request.query, spec.unfiltered);
    const filtered = request.query.size > 0;
    const rows = candidates(table(request.cloud), request.query, spec.indexed).filter(
      (row) => visible(request, row) && (!filtered || matches(show(row))),
    );
    return ok(spec.page ? spec.page(request, rows, show) : linkedPage(request, listKey, rows, show));
  }

  function remove(request: Request<string>): Reply {
    const row = find(request);
    if (spec.remove?.(request, row) !== 'later') table(request.cloud).delete(row.id);
    const status = statuses?.delete ?? 204;
    const remaining = status === 204 ? undefined : table(request.cloud).get(row.id);
    return { status, body: remaining && wrap(view(request, remaining)) };
  }

  const get = (request: Request<string>): Reply => ok(wrap(selectFields(request.query, view(request, find(request)))));
  const reads = { admin: spec.admin === 'all' };
  const writes = { admin: spec.admin !== undefined };
  const routes = [
    route(`list${plural(noun)}`, `GET ${path}`, list, reads),
    route(`get${noun}`, `GET ${path}/:id`, get, reads),
    route(`delete${noun}`, `DELETE ${path}/:id`, remove, writes),
  ];
  if (create) {
    const handle = (request: Request<string>): Reply => {
      const row = table(request.cloud).put(create(request, input(request)));
      return { status: statuses?.create ?? 201, body: wrap(view(request, row)) };
    };
    routes.push(route(`create${noun}`, `POST ${path}`, handle, writes));
  }
  if (update) {
    const handle = (request: Request<string>): Reply => {
      const before = find(request);
      const row = table(request.cloud).update(before.id, update(request, before, input(request)));
      return { status: statuses?.update ?? 200, body: wrap(view(request, row)) };
    };
    routes.push(route(`update${noun}`, `${spec.updateMethod ?? 'PUT'} ${path}/:id`, handle, writes));
  }
  return routes;
}

/** A collection's routes, and its list again at `PATH/detail`. */
export const withDetailList = (routes: readonly Route[]): Route[] =>
  routes.flatMap((each) =>
    each.name.startsWith('list')
      ? [each, { ...each, name: `${each.name}InDetail`, path: `${each.path}/detail` }]
      : each,
  );
