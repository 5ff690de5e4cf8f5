import { isJsonObject, type JsonObject } from '../runtime/json.ts';
import type { Reply } from './cloud.ts';

/**
 * Every item of a paged list. Only the query of a next-page link is used: behind a proxy, services often get their own
 * address wrong.
 */
export async function allPages<T>(
  firstUrl: string,
  key: string,
  getPage: (url: string) => Promise<Reply<unknown>>,
  notAList: (status: number) => Error,
): Promise<T[]> {
  const items: T[] = [];
  const visited = new Set<string>();
  const url = new URL(firstUrl);
  while (!visited.has(url.search)) {
    visited.add(url.search);
    const { status, body, headers } = await getPage(url.href);
    const page = isJsonObject(body) ? body[key] : (body ?? []);
    if (!Array.isArray(page)) throw notAList(status);
    for (const item of page) items.push(item);
    const next = isJsonObject(body) ? linkedQuery(body, key) : swiftQuery(headers, page, items.length);
    for (const name of new Set(next?.keys())) url.searchParams.delete(name);
    for (const [name, value] of next ?? []) url.searchParams.append(name, value);
    if (!next) break;
  }
  return items;
}

/** Nova, Cinder, Neutron and Octavia have `KEY_links`; Keystone and Designate `links.next`; Glance and Barbican `next`. */
function linkedQuery(body: JsonObject, key: string): URLSearchParams | undefined {
  const links = body[`${key}_links`] ?? body.links;
  const listed = Array.isArray(links) ? links.find((link) => link?.rel === 'next')?.href : undefined;
  const next = listed ?? (isJsonObject(links) ? links.next : undefined) ?? body.next;
  return typeof next === 'string' && next.includes('?')
    ? new URLSearchParams(next.slice(next.indexOf('?')))
    : undefined;
}

/** Swift has no links: the next page starts after the last name. */
function swiftQuery(headers: Reply<unknown>['headers'], page: JsonObject[], seen: number): URLSearchParams | undefined {
  const total = headers['x-container-object-count'] ?? headers['x-account-container-count'];
  const last = page.at(-1)?.name ?? page.at(-1)?.subdir;
  if (total === undefined || seen === Number(total) || typeof last !== 'string') return undefined;
  return new URLSearchParams({ marker: last });
}
