import { badRequest } from '../kit/index.ts';
import type { Headers } from './tables.ts';

const LONGEST_NAME = 128;
const LONGEST_VALUE = 256;
const MOST_ITEMS = 90;

const STORED_HEADERS = {
  account: /^x-account-meta-/,
  container: /^x-(container-(meta-|read$|write$)|versions-location$)/,
  object: /^(x-object-meta-|content-(type|disposition|encoding)$)/,
};

/** The stored headers after a request: an empty value or an `x-remove-` header takes one away. */
export function mergeHeaders(level: keyof typeof STORED_HEADERS, stored: Headers, sent: Headers): Headers {
  const merged = new Map(Object.entries(stored));
  for (const [given, text] of Object.entries(sent)) {
    const name = given.replaceAll('_', '-').replace(/^x-remove-/, 'x-');
    if (!STORED_HEADERS[level].test(name)) continue;
    const value = /^x-container-(read|write)$/.test(name) ? cleanAccessList(name, text) : text.trim();
    if (value === '' || given.startsWith('x-remove-')) merged.delete(name);
    else merged.set(name, value);
  }
  checkMetadata([...merged].filter(([name]) => name.startsWith(`x-${level}-meta-`)));
  return Object.fromEntries(merged);
}

function checkMetadata(items: readonly [string, string][]): void {
  if (items.length > MOST_ITEMS) throw badRequest(`Too many metadata items; max ${MOST_ITEMS}`);
  for (const [name, value] of items) {
    const key = name.replace(/^x-\w+-meta-/, '');
    if (key === '') throw badRequest('Metadata name cannot be empty');
    if (Buffer.byteLength(key) > LONGEST_NAME) throw badRequest(`Metadata name too long: ${name}`);
    if (Buffer.byteLength(value) > LONGEST_VALUE)
      throw badRequest(`Metadata value longer than ${LONGEST_VALUE}: ${name}`);
  }
}

function cleanAccessList(header: string, list: string): string {
  const entries = list.split(',').map((entry) => entry.trim());
  return entries
    .filter(Boolean)
    .map((entry) => {
      const [, designator, host = ''] = /^(\.\S*?)\s*:\s*(.*)$/.exec(entry) ?? [];
      if (!designator) return entry;
      if (!/^\.r(ef(err?er)?)?$/.test(designator)) throw badRequest(`Unknown designator '${designator}' in ACL`);
      if (header.endsWith('write')) throw badRequest(`Referrers not allowed in write ACL: '${entry}'`);
      return `.r:${host.replace(/^(-?)\*\./, '$1.')}`;
    })
    .join(',');
}
