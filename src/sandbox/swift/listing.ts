import { HttpError, type Reply, type Request } from '../kit/index.ts';
import type { Headers } from './tables.ts';

const LARGEST_PAGE = 10_000;

/** The entries that the query asks for, in name order, as JSON or as lines of names. */
export function listing(request: Request, entries: readonly { readonly name: string }[], headers: Headers): Reply {
  const { query, cloud, method } = request;
  if (method === 'HEAD') return { status: 204, headers };
  const text = (key: string): string => query.get(key) ?? '';
  const [prefix, delimiter, marker, end] = [text('prefix'), text('delimiter'), text('marker'), text('end_marker')];
  const limit = /^\d+$/.test(text('limit')) ? Number(text('limit')) : LARGEST_PAGE;
  if (limit > LARGEST_PAGE) throw new HttpError(412, `Maximum limit is ${LARGEST_PAGE}`);

  const byName = new Map<string, object>();
  for (const entry of entries.filter(({ name }) => name.startsWith(prefix))) {
    const cut = delimiter ? entry.name.indexOf(delimiter, prefix.length) : -1;
    const name = cut < 0 ? entry.name : entry.name.slice(0, cut + delimiter.length);
    if (name > marker && (!end || name < end)) byName.set(name, cut < 0 ? entry : { subdir: name });
  }
  const names = [...byName.keys()].sort().slice(0, Math.min(limit, cloud.faults.settings.pageSize ?? limit));
  if ((query.get('format') ?? request.headers.accept)?.includes('json'))
    return { status: 200, headers, body: names.map((name) => byName.get(name)) };
  return names.length > 0 ? { status: 200, headers, body: `${names.join('\n')}\n` } : { status: 204, headers };
}

/** `2030-01-01T00:00:00.000000`. */
export const lastModified = (timestamp: string): string =>
  `${new Date(Number(timestamp) * 1000).toISOString().slice(0, 19)}.${timestamp.slice(-5)}0`;
