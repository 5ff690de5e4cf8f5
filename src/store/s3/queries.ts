import { DamagedRecordError } from '../contracts/errors.ts';
import type { DocumentId, DocumentQuery, EventQuery, InstanceQuery, StackQuery } from '../contracts/store.ts';
import { isLive } from '../rows/process-identity.ts';
import type { DocumentRow, InstanceRow, Sequenced } from '../rows/rows.ts';
import { unpack } from './bucket/encoding.ts';
import {
  documentTest,
  eventTest,
  instanceTest,
  selectDocuments,
  selectEvents,
  selectStacks,
  wantsNested,
} from './filters.ts';
import { eventPages, type StoredEvent } from './root/event-archive.ts';
import { documentKey, type StoredStack } from './root/head.ts';
import type { Root } from './root/root.ts';
import { nameOf, type RootRef } from './root/roots.ts';
import { lookUp, TERMS } from './root/search-index.ts';
import { documentRef } from './standalone-documents.ts';
import type { StateObjects } from './state-objects.ts';

// Each query here chooses the roots to read. One that names neither a stack nor anything in the index reads them all.

/** Finding the roots of more stacks than this, one by one, may take longer than reading every root. */
const LOOKUPS_BEFORE_SCAN = 16;

/** Reads each item. If `recover` is given, it stands in for an item whose objects are damaged. */
export async function readEach<Item, Row>(
  items: readonly Item[],
  read: (item: Item) => Promise<readonly Row[]>,
  recover?: (item: Item, error: DamagedRecordError) => readonly Row[],
): Promise<Row[]> {
  const readOne = (item: Item): Promise<readonly Row[]> =>
    read(item).catch((error: unknown) => {
      if (recover && error instanceof DamagedRecordError) return recover(item, error);
      throw error;
    });
  return (await Promise.all(items.map(readOne))).flat();
}

async function stacksIn(root: Root, withNested: boolean): Promise<StoredStack[]> {
  const nested = withNested ? (await root.contents()).stacks.values() : [];
  return root.head.stack ? [root.head.stack, ...nested] : [];
}

/** All stacks of the roots that hold these ids. Ids that are asked for together are nearly always of one root. */
async function stacksAround({ bucket, roots }: StateObjects, ids: readonly string[]): Promise<StoredStack[]> {
  const found = new Map<string, StoredStack>();
  for (const id of ids) {
    if (found.has(id)) continue;
    let stacks = await roots.readCommitted(id, (root) => stacksIn(root, ids.length > 1));
    if (stacks.length === 0) {
      const owners = await lookUp(bucket, [TERMS.nestedStack(id)]);
      stacks = await readEach(owners, (owner) => roots.readCommitted(owner, (root) => stacksIn(root, true)));
    }
    for (const stack of stacks) found.set(stack.id, stack);
  }
  return [...found.values()];
}

async function rootsOfStacks(objects: StateObjects, ids: readonly string[]): Promise<string[]> {
  return [...new Set((await stacksAround(objects, ids)).map((stack) => stack.root_id))];
}

async function rootsFor(objects: StateObjects, query: StackQuery): Promise<RootRef[]> {
  const { rootId, parentIds, names, includeDeleted, scope: { projectId } = {} } = query;
  if (query.marker !== undefined) return objects.roots.list();
  if (rootId !== undefined) return [rootId];
  if (parentIds) return rootsOfStacks(objects, parentIds);
  if (!names || projectId === undefined || (includeDeleted && query.includeNested)) return objects.roots.list();
  const terms = includeDeleted ? [TERMS.liveName, TERMS.deletedRootName] : [TERMS.liveName];
  return lookUp(
    objects.bucket,
    names.flatMap((name) => terms.map((term) => term(projectId, name))),
  );
}

/** Stands in for a root whose objects are damaged, so that a list shows that there is one. Its name is lost with them. */
function unreadableStack(id: string, { scope = {} }: StackQuery): StoredStack {
  return {
    sequence: 0,
    id,
    root_id: id,
    parent_id: null,
    cloud: scope.cloud ?? '',
    region: scope.region ?? '',
    project_id: scope.projectId ?? '',
    name: id,
    action: 'INIT',
    status: 'FAILED',
    reason: '',
    user_name: '',
    tags: '[]',
    created_at: 0,
    updated_at: null,
    deleted_at: null,
    unfinished: 0,
    body: '',
  };
}

export async function findStacks(objects: StateObjects, query: StackQuery): Promise<StoredStack[]> {
  if (query.ids && query.rootId === undefined && query.marker === undefined) {
    return selectStacks(await stacksAround(objects, query.ids), query);
  }
  const stacks = await readEach(
    await rootsFor(objects, query),
    (ref) => objects.roots.readCommitted(ref, (root) => stacksIn(root, wantsNested(query))),
    query.includeDamaged ? (ref) => [unreadableStack(nameOf(ref), query)] : undefined,
  );
  return selectStacks(stacks, query);
}

export async function countStacks(objects: StateObjects, query: StackQuery): Promise<number> {
  return (await findStacks(objects, { ...query, marker: undefined, limit: undefined, includeDamaged: true })).length;
}

export async function findInstances(objects: StateObjects, query: InstanceQuery): Promise<InstanceRow[]> {
  const { rootId, stackIds, physicalIds } = query;
  if (physicalIds?.length === 0) return [];
  const fewStacks = stackIds && stackIds.length <= LOOKUPS_BEFORE_SCAN ? stackIds : undefined;
  const refs =
    rootId !== undefined ? [rootId] : await (fewStacks ? rootsOfStacks(objects, fewStacks) : objects.roots.list());
  const test = instanceTest(query);
  const rows = await readEach(refs, (ref) =>
    objects.roots.readCommitted(ref, async (root) => [...(await root.contents()).instances.values()].filter(test)),
  );
  return rows
    .sort((a, b) => a.sequence - b.sequence)
    .slice(0, query.limit)
    .map(unpack);
}

export function findEvents({ bucket, roots }: StateObjects, query: EventQuery): Promise<StoredEvent[]> {
  const { ids, marker, sort, direction, limit = Number.POSITIVE_INFINITY } = query;
  const test = eventTest(query);
  const wantsNewest = direction === 'desc' && sort !== 'resourceType';
  // Pages come newest first, so many queries are complete long before the whole history has been read.
  const enough = Math.min(wantsNewest ? limit : Number.POSITIVE_INFINITY, ids?.length ?? Number.POSITIVE_INFINITY);
  return roots.readCommitted(query.rootId, async (root) => {
    const pages: (readonly StoredEvent[])[] = [];
    let matches = 0;
    for await (const { events } of eventPages(bucket, root, marker === undefined ? query.afterSequence : 0)) {
      pages.push(events);
      matches += events.filter(test).length;
      if (marker === undefined && matches >= enough) break;
    }
    return selectEvents(pages.flat(), query);
  });
}

export interface FoundDocument {
  readonly row: Sequenced<DocumentRow>;
  /** The root that stores the document, unless it is a standalone one. */
  readonly root?: string;
}

export async function findDocument(objects: StateObjects, id: DocumentId): Promise<FoundDocument | undefined> {
  const findIn = (owner: string): Promise<FoundDocument[]> =>
    objects.roots.read(owner, async (root) => {
      const stored = (await root.contents()).documents.get(documentKey(id));
      return stored ? [{ row: await root.documentRow(stored), root: owner }] : [];
    });
  const likely = objects.documentRoots.get(documentKey(id));
  const [found] = likely === undefined ? [] : await findIn(likely);
  if (found) return found;
  const [row, owners] = await Promise.all([
    objects.documents.read(documentRef(id)),
    lookUp(objects.bucket, [TERMS.document(id.kind, id.id)]),
  ]);
  return (await readEach(owners, findIn))[0] ?? (row && { row });
}

export async function findDocuments(objects: StateObjects, query: DocumentQuery): Promise<Sequenced<DocumentRow>[]> {
  const { kind, key, rootId, marker } = query;
  const recover = query.skipDamaged ? () => [] : undefined;
  const matches = documentTest(query);
  const test = (row: Omit<DocumentRow, 'body'>): boolean => matches(row) || (row.kind === kind && row.id === marker);
  const term = key === undefined ? TERMS.documentKind(kind) : TERMS.documentKey(kind, key);
  const [owners, standalone] =
    rootId !== undefined
      ? [[rootId], []]
      : await Promise.all([lookUp(objects.bucket, [term]), objects.documents.find(kind, key)]);
  const documentsIn = async (root: Root): Promise<Sequenced<DocumentRow>[]> =>
    Promise.all([...(await root.contents()).documents.values()].filter(test).map(root.documentRow));
  const rows = await Promise.all([
    readEach(owners, (owner) => objects.roots.read(owner, documentsIn), recover),
    readEach(standalone, async (ref) => [(await objects.documents.read(ref)) ?? []].flat(), recover),
  ]);
  return selectDocuments(rows.flat(), query);
}

export async function findUnleasedWork({ roots, inboxes, clock }: StateObjects): Promise<string[]> {
  const skipDamaged = (): never[] => [];
  const isLeased = ({ head }: Root): boolean => isLive(head.lease, clock.now());
  const messages = await readEach(await inboxes.list(), (ref) => inboxes.unacknowledged(ref), skipDamaged);
  const waiting = await readEach(
    [...new Set(messages.map((message) => message.root_id))],
    (id) => roots.readCommitted(id, (root) => (isLeased(root) ? [] : [id])),
    skipDamaged,
  );
  const unfinished = await readEach(
    await roots.list(),
    (ref) => roots.read(ref, (root) => (root.head.stack?.unfinished && !isLeased(root) ? [root.head.stack.id] : [])),
    skipDamaged,
  );
  return [...new Set([...waiting, ...unfinished])].sort();
}
