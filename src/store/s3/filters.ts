import type { DocumentQuery, EventQuery, InstanceQuery, StackQuery } from '../contracts/store.ts';
import { tagLine } from '../rows/convert.ts';
import type { DocumentRow, EventRow, InstanceRow, Sequenced, StackRow } from '../rows/rows.ts';

// What the queries mean, for rows in memory. `sql/queries.ts` says the same in SQL.

type Test<Row> = (row: Omit<Row, 'body'>) => boolean;
type Wanted<Row> = { readonly [Column in keyof Row]?: string | readonly string[] };
type SortKey = string | number;

function matching<Row>(wanted: Wanted<Omit<Row, 'body'>>): Test<Row> {
  const columns = Object.entries(wanted)
    .filter(([, values]) => values !== undefined)
    .map(([column, values]) => ({ column: column as keyof Omit<Row, 'body'>, values: new Set([values].flat()) }));
  return (row) => columns.every(({ column, values }) => values.has(row[column]));
}

interface Paging<Row> {
  readonly sortKeys?: (row: Row) => SortKey[];
  readonly direction?: 'asc' | 'desc';
  readonly marker?: string;
  readonly limit?: number;
}

/** The marker is looked for among all candidates, because its row may have stopped matching since the last page. */
function page<Row extends Sequenced<{ id: string }>>(
  candidates: readonly Row[],
  test: (row: Row) => boolean,
  { sortKeys = () => [], direction, marker, limit }: Paging<Row>,
): Row[] {
  const compare = (a: Row, b: Row): number => {
    const [left, right] = [a, b].map((row) => [...sortKeys(row), row.sequence, row.id]) as [SortKey[], SortKey[]];
    const at = left.findIndex((key, index) => key !== right[index]);
    return at < 0 ? 0 : (left[at] as SortKey) < (right[at] as SortKey) === (direction !== 'desc') ? -1 : 1;
  };
  const last = candidates.find(({ id }) => id === marker);
  if (marker !== undefined && !last) return [];
  const rows = candidates.filter((row) => test(row) && (!last || compare(last, row) < 0));
  return rows.sort(compare).slice(0, limit === undefined ? undefined : Math.max(0, limit));
}

function tagTest({ all = [], any = [], notAll = [], notAny = [] }: StackQuery['tags'] = {}): Test<StackRow> {
  return ({ tags }) => {
    const has = (tag: string): boolean => tags.includes(tagLine(tag));
    const hasWanted = all.every(has) && (any.length === 0 || any.some(has));
    return hasWanted && (notAll.length === 0 || !notAll.every(has)) && !notAny.some(has);
  };
}

export const wantsNested = (query: StackQuery): boolean => Boolean(query.includeNested || query.parentIds);

export function selectStacks<Row extends Sequenced<Omit<StackRow, 'body'>>>(rows: Row[], query: StackQuery): Row[] {
  const hasTags = tagTest(query.tags);
  const matches = matching<StackRow>({
    cloud: query.scope?.cloud,
    region: query.scope?.region,
    project_id: query.scope?.projectId,
    id: query.ids,
    name: query.names,
    action: query.actions,
    status: query.statuses,
    user_name: query.userNames,
    parent_id: query.parentIds,
    root_id: query.rootId,
  });
  const test = (row: Row): boolean =>
    (wantsNested(query) || row.parent_id === null) &&
    (query.includeDeleted || row.deleted_at === null) &&
    matches(row) &&
    hasTags(row);
  const sort = query.sort?.length ? query.sort : (['createdAt'] as const);
  const sortKeys = ({ name, status, created_at, updated_at }: Row): SortKey[] =>
    sort.map((key) => ({ name, status, createdAt: created_at, updatedAt: updated_at ?? 0 })[key]);
  return page(rows, test, { ...query, sortKeys, direction: query.direction ?? 'desc' });
}

export function instanceTest(query: InstanceQuery): Test<InstanceRow> {
  const { rootId, stackIds, name, physicalId, physicalIds, statuses } = query;
  const wanted = { root_id: rootId, stack_id: stackIds, name, physical_id: physicalId, status: statuses };
  const tests = [matching<InstanceRow>(wanted), matching<InstanceRow>({ physical_id: physicalIds })];
  return (row) => tests.every((test) => test(row));
}

export function eventTest(query: EventQuery): (row: Sequenced<EventRow>) => boolean {
  const matches = matching<EventRow>({
    root_id: query.rootId,
    stack_id: query.stackIds,
    id: query.ids,
    resource_name: query.resourceNames,
    resource_type: query.resourceTypes,
    action: query.actions,
    status: query.statuses,
  });
  return (row) => row.sequence > (query.afterSequence ?? 0) && matches(row);
}

export function selectEvents(rows: readonly Sequenced<EventRow>[], query: EventQuery): Sequenced<EventRow>[] {
  const sortKeys = (row: EventRow): SortKey[] => (query.sort === 'resourceType' ? [row.resource_type] : []);
  return page(rows, eventTest(query), { ...query, sortKeys });
}

export function documentTest({ kind, projectId, rootId, key }: DocumentQuery): Test<DocumentRow> {
  return matching<DocumentRow>({ kind, project_id: projectId, root_id: rootId, lookup_key: key });
}

export function selectDocuments(
  rows: readonly Sequenced<DocumentRow>[],
  query: DocumentQuery,
): Sequenced<DocumentRow>[] {
  return page(rows, documentTest(query), { ...query, sortKeys: (row) => [row.created_at] });
}
