import { isJsonObject } from '../../runtime/json.ts';
import { badRequest } from './http-error.ts';
import type { Request } from './service.ts';
import type { Row, Table } from './table.ts';

const PAGING_KEYS = ['limit', 'marker', 'fields', 'sort', 'sort_key', 'sort_dir', 'page_reverse'];
const LARGEST_PAGE = 1000;

type Fields = Readonly<Record<string, unknown>>;

function equalsText(value: unknown, text: string): boolean {
  if (Array.isArray(value)) return value.some((item) => equalsText(item, text));
  // A map is matched by one of its fields, as in Neutron's `fixed_ips=ip_address=10.0.0.5`.
  if (isJsonObject(value)) return Object.entries(value).some(([field, item]) => `${field}=${item}` === text);
  return typeof value === 'boolean' ? String(value) === text.toLowerCase() : String(value ?? '') === text;
}

const TAG_FILTERS = new Map<string, (wanted: string[], has: (tag: string) => boolean) => boolean>([
  ['tags', (wanted, has) => wanted.every(has)],
  ['tags-any', (wanted, has) => wanted.some(has)],
  ['not-tags', (wanted, has) => !wanted.every(has)],
  ['not-tags-any', (wanted, has) => !wanted.some(has)],
]);

/**
 * The usual filters: a field must equal one of the values given for it, and `tags`, `tags-any`, `not-tags` and
 * `not-tags-any` take lists. Keys in `except`, and keys that the item lacks, are ignored.
 */
export function queryFilter(query: URLSearchParams, except: readonly string[] = []): (item: object) => boolean {
  const keys = [...new Set(query.keys())].filter((key) => !PAGING_KEYS.includes(key) && !except.includes(key));
  const tests = keys.map((key): ((item: Fields) => boolean) => {
    const texts = query.getAll(key);
    const byTags = TAG_FILTERS.get(key);
    if (byTags) {
      const wanted = texts.flatMap((text) => text.split(','));
      return ({ tags }) => byTags(wanted, (tag) => Array.isArray(tags) && tags.includes(tag));
    }
    return (item) => !Object.hasOwn(item, key) || texts.some((text) => equalsText(item[key], text));
  });
  return (item) => tests.every((test) => test(item as Fields));
}

/** The records that can match the query, found by id or by the first of these text fields that it names. */
export function candidates<T extends Row>(
  table: Table<T>,
  query: URLSearchParams,
  indexed: readonly (keyof T & string)[] = [],
): T[] {
  const valuesOf = (key: string): string[] => [...new Set(query.getAll(key))];
  if (query.has('id')) return valuesOf('id').flatMap((id) => table.get(id) ?? []);
  const field = indexed.find((key) => query.get(key));
  return field ? [...new Set(valuesOf(field).flatMap((value) => table.where(field, value)))] : table.all();
}

export interface Page<T> {
  readonly items: T[];
  readonly next: URL | undefined;
}

/** Applies `marker` and `limit`. The setting `pageSize` caps every page. */
export function paginate<T extends Row>(request: Request, rows: readonly T[], defaultLimit = LARGEST_PAGE): Page<T> {
  const { query, cloud } = request;
  const asked = Number(query.get('limit') ?? 0);
  if (!Number.isInteger(asked) || asked < 0) throw badRequest('The limit must be an integer that is not negative.');
  const limit = Math.min(asked || defaultLimit, cloud.faults.settings.pageSize ?? LARGEST_PAGE);
  const marker = query.get('marker');
  const start = marker ? rows.findIndex(({ id }) => id === marker) + 1 : 0;
  if (marker && start === 0) throw badRequest(`marker [${marker}] not found`);
  const items = rows.slice(start, start + limit);
  if (start + limit >= rows.length) return { items, next: undefined };
  const next = new URL(request.url);
  next.searchParams.set('marker', (items.at(-1) as T).id);
  return { items, next };
}

/** Keeps only what `?fields=` asks for. */
export function selectFields(query: URLSearchParams, view: object): object {
  const fields = query.getAll('fields');
  return fields.length === 0 ? view : Object.fromEntries(Object.entries(view).filter(([key]) => fields.includes(key)));
}

/** One page as Nova, Cinder, Neutron and Octavia write it: `{ ports: [...], ports_links: [{ rel: 'next', href }] }`. */
export function linkedPage<T extends Row>(
  request: Request,
  key: string,
  rows: readonly T[],
  view: (row: T) => object = (row) => row,
): object {
  const { items, next } = paginate(request, rows);
  return {
    [key]: items.map((row) => selectFields(request.query, view(row))),
    [`${key}_links`]: next && [{ rel: 'next', href: next.href }],
  };
}
