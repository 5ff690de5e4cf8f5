import { type Expression, type RawBuilder, type SqlBool, sql } from 'kysely';
import type { DocumentQuery, EventQuery, InstanceQuery, StackQuery } from '../contracts/store.ts';
import { tagLine } from '../rows/convert.ts';
import type { TableName } from '../rows/rows.ts';
import type { Database } from './database.ts';

type Condition = Expression<SqlBool>;
type Wanted = string | readonly string[] | undefined;

/** Which rows of a table, and in what order. */
export interface Selection {
  readonly table: TableName;
  readonly where: readonly Condition[];
  /** SQL expressions; ties are broken by `sequence`. */
  readonly sort?: readonly string[];
  readonly direction?: 'asc' | 'desc';
  /** Finds the last row of the previous page. */
  readonly marker?: Condition;
  readonly limit?: number;
}

const all = (conditions: readonly Condition[]): Condition =>
  conditions.length > 0 ? sql`(${sql.join(conditions, sql` and `)})` : sql`true`;
const any = (conditions: readonly Condition[]): Condition => sql`(${sql.join(conditions, sql` or `)})`;

function matching(database: Database, wanted: Record<string, Wanted>): Condition[] {
  return Object.entries(wanted).flatMap(([column, values]) =>
    values === undefined ? [] : [database.oneOf(column, typeof values === 'string' ? [values] : values)],
  );
}

export function selectRows<Row>(selection: Selection, columns = sql`*`): RawBuilder<Row & { sequence: number }> {
  const { where, marker, limit, direction = 'asc' } = selection;
  const table = sql.table(selection.table);
  const keys = [...(selection.sort ?? []), 'sequence'];
  const position = sql.raw(keys.join());
  const beyond = sql.raw(direction === 'asc' ? '>' : '<');
  const after =
    marker && sql<SqlBool>`(${position}) ${beyond} (select ${position} from ${table} where ${marker} limit 1)`;
  const order = sql.raw(keys.map((key) => `${key} ${direction === 'asc' ? 'asc' : 'desc'}`).join());
  const page = limit === undefined ? sql`` : sql`limit ${Math.min(Math.max(0, limit), Number.MAX_SAFE_INTEGER)}`;
  return sql`select ${columns} from ${table} where ${all(after ? [...where, after] : where)} order by ${order} ${page}`;
}

/** The bytes that one column of the selected rows holds. Neither database reads a large value to tell its length. */
export function measureRows(selection: Selection, column: string): RawBuilder<{ bytes: number | null }> {
  const sizes = selectRows(selection, sql`octet_length(${sql.ref(column)}) as size`);
  return sql`select sum(size) as bytes from (${sizes}) as sizes`;
}

/** Counts every page. */
export function countRows({ table, where }: Selection): RawBuilder<{ count: number }> {
  return sql`select count(*) as count from ${sql.table(table)} where ${all(where)}`;
}

const STACK_ORDER = { name: 'name', status: 'status', createdAt: 'created_at', updatedAt: 'coalesce(updated_at, 0)' };

function tagConditions({ all: every, any: some, notAll, notAny }: NonNullable<StackQuery['tags']>): Condition[] {
  const has = (tag: string): Condition => sql`replace(tags, ${tagLine(tag)}, '') <> tags`;
  const conditions: Condition[] = [];
  if (every?.length) conditions.push(all(every.map(has)));
  if (some?.length) conditions.push(any(some.map(has)));
  if (notAll?.length) conditions.push(sql`not ${all(notAll.map(has))}`);
  if (notAny?.length) conditions.push(sql`not ${any(notAny.map(has))}`);
  return conditions;
}

export function stackSelection(database: Database, query: StackQuery): Selection {
  // A unary plus stops SQLite from walking the project's index when an index on ids would find the rows faster.
  const narrow = database.kind === 'sqlite' && (query.ids ?? query.rootId ?? query.parentIds) !== undefined;
  const { cloud, region, projectId } = query.scope ?? {};
  const where = matching(database, {
    cloud,
    region,
    project_id: narrow ? undefined : projectId,
    id: query.ids,
    name: query.names,
    action: query.actions,
    status: query.statuses,
    user_name: query.userNames,
    parent_id: query.parentIds,
    root_id: query.rootId,
  });
  if (narrow && projectId !== undefined) where.push(sql`+project_id = ${projectId}`);
  if (!query.includeNested && !query.parentIds) where.push(sql`parent_id is null`);
  if (!query.includeDeleted) where.push(sql`deleted_at is null`);
  return {
    table: 'stacks',
    where: [...where, ...tagConditions(query.tags ?? {})],
    sort: query.sort?.length ? query.sort.map((key) => STACK_ORDER[key]) : [STACK_ORDER.createdAt],
    direction: query.direction ?? 'desc',
    marker: query.marker === undefined ? undefined : sql`id = ${query.marker}`,
    limit: query.limit,
  };
}

export function instanceSelection(database: Database, query: InstanceQuery): Selection {
  const { rootId, stackIds, name, physicalId, statuses } = query;
  const wanted = { root_id: rootId, stack_id: stackIds, name, physical_id: physicalId, status: statuses };
  return {
    table: 'instances',
    where: matching(database, wanted).concat(matching(database, { physical_id: query.physicalIds })),
    limit: query.limit,
  };
}

export function eventSelection(database: Database, query: EventQuery): Selection {
  const where = matching(database, {
    root_id: query.rootId,
    stack_id: query.stackIds,
    id: query.ids,
    resource_name: query.resourceNames,
    resource_type: query.resourceTypes,
    action: query.actions,
    status: query.statuses,
  });
  if (query.afterSequence !== undefined) where.push(sql`sequence > ${query.afterSequence}`);
  return {
    table: 'events',
    where,
    sort: query.sort === 'resourceType' ? ['resource_type'] : [],
    direction: query.direction,
    marker: query.marker === undefined ? undefined : sql`root_id = ${query.rootId} and id = ${query.marker}`,
    limit: query.limit,
  };
}

export function documentSelection(database: Database, query: DocumentQuery & { id?: string }): Selection {
  const { kind, id, projectId, rootId, key, marker, limit } = query;
  return {
    table: 'documents',
    where: matching(database, { kind, id, project_id: projectId, root_id: rootId, lookup_key: key }),
    sort: ['created_at'],
    marker: marker === undefined ? undefined : sql`kind = ${kind} and id = ${marker}`,
    limit,
  };
}
