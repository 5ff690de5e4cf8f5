import type { DocumentRow, StackRow } from '../../rows/rows.ts';
import { type Bucket, listAll } from '../bucket/bucket.ts';
import { digest, lastPart } from '../bucket/encoding.ts';

// The index says which roots to read for a query, so that a lookup does not read them all. An entry is an empty object.
// It is written before the record that it stands for, and deleted after it, so the index may name a root too many but
// never misses one.

export const INDEX_PREFIX = 'index/';

const term = (...parts: string[]): string => JSON.stringify(parts);

export const TERMS = {
  nestedStack: (id: string): string => term('stack', id),
  liveName: (projectId: string, name: string): string => term('name', projectId, name),
  deletedRootName: (projectId: string, name: string): string => term('deleted', projectId, name),
  document: (kind: string, id: string): string => term('document', kind, id),
  documentKind: (kind: string): string => term('kind', kind),
  documentKey: (kind: string, key: string): string => term('key', kind, key),
  standaloneDocumentKey: (kind: string, key: string): string => term('standalone', kind, key),
};

export function stackTerms({ id, parent_id, project_id, name, deleted_at }: Omit<StackRow, 'body'>): string[] {
  const isLive = deleted_at === null;
  if (parent_id === null) return [(isLive ? TERMS.liveName : TERMS.deletedRootName)(project_id, name)];
  return isLive ? [TERMS.nestedStack(id), TERMS.liveName(project_id, name)] : [TERMS.nestedStack(id)];
}

export function documentTerms({ kind, id, lookup_key }: Omit<DocumentRow, 'body'>): string[] {
  const byKey = lookup_key === null ? [] : [TERMS.documentKey(kind, lookup_key)];
  return [TERMS.document(kind, id), TERMS.documentKind(kind), ...byKey];
}

const termPrefix = (wanted: string): string => `${INDEX_PREFIX}${digest(wanted)}.`;

/** The version keeps a late deletion of an old entry from removing a newer one for the same term and target. */
export const entryKey = (indexed: string, target: string, version: number): string =>
  `${termPrefix(indexed)}${target}.${version}`;

export const targetOf = (key: string): string => lastPart(key).split('.')[1] ?? '';

export async function addEntry(bucket: Bucket, key: string): Promise<void> {
  await bucket.put(key, Buffer.alloc(0));
}

/** The targets that are indexed under any of the terms. */
export async function lookUp(bucket: Bucket, terms: readonly string[]): Promise<string[]> {
  const entries = await Promise.all(terms.map((wanted) => listAll(bucket, termPrefix(wanted))));
  return [...new Set(entries.flat().map(({ key }) => targetOf(key)))];
}
