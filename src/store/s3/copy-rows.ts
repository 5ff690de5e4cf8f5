import type { OnDamage, Reencrypt, RowBatch, RowVisitor } from '../rows/backend.ts';
import { type Rows, type Sequenced, TABLES, type TableName } from '../rows/rows.ts';
import { pack, unpack } from './bucket/encoding.ts';
import { readEach } from './queries.ts';
import { allEvents } from './root/event-archive.ts';
import { documentKey } from './root/head.ts';
import { nameKey } from './root/key-locks.ts';
import type { RootEdit } from './root/prepare-write.ts';
import type { Root } from './root/root.ts';
import { nameOf, type RootRef } from './root/roots.ts';
import { documentRef } from './standalone-documents.ts';
import type { StateObjects } from './state-objects.ts';

// Reading, writing and re-encrypting a whole state, row by row.

const ROOTS_AT_ONCE = 16;

/** The rows of one root, or with only `documents` those of no root. */
export type RootRows = { [Name in TableName]: Sequenced<Rows[Name]>[] };

export const noRows = (): RootRows => ({
  secrets: [],
  stacks: [],
  instances: [],
  documents: [],
  inbox: [],
  events: [],
  reservations: [],
});

const highestSequence = (rows: readonly { sequence: number }[]): number =>
  rows.reduce((highest, { sequence }) => Math.max(highest, sequence), 0);

function reporting(onDamage: OnDamage): (item: unknown, error: Error) => never[] {
  return (_, { message }) => {
    onDamage(message);
    return [];
  };
}

async function recordsOf(root: Root): Promise<RootRows> {
  const { stacks, instances, documents, reservations } = await root.contents();
  const { stack } = root.head;
  return {
    ...noRows(),
    stacks: [...(stack ? [stack] : []), ...stacks.values()].map(unpack),
    instances: Array.from(instances.values(), unpack),
    documents: await Promise.all(Array.from(documents.values(), root.documentRow)),
    reservations: Array.from(reservations.keys(), (digest) => ({
      digest,
      root_id: stack?.id ?? root.name,
      sequence: 0,
    })),
  };
}

function editWith({ stacks, instances, documents, reservations }: RootRows): RootEdit {
  const stack = stacks.find(({ parent_id }) => parent_id === null);
  return {
    head: { stack: stack && pack(stack) },
    patch: {
      stacks: stacks.filter((row) => row !== stack).map((row) => [row.id, pack(row)]),
      instances: instances.map((row) => [row.id, pack(row)]),
      documents: documents.map((row) => [documentKey(row), pack(row)]),
      reservations: reservations.map(({ digest }) => [digest, true]),
    },
    compact: true,
  };
}

async function readRoot({ bucket, roots, inboxes }: StateObjects, name: string): Promise<RootRows> {
  for (;;) {
    const { rows, acknowledged } = await roots.read(name, async (root) => ({
      rows: { ...(await recordsOf(root)), events: await allEvents(bucket, root) },
      acknowledged: JSON.stringify(root.head.acknowledged),
    }));
    const inbox = await inboxes.unacknowledged(name);
    // A message that was handled in between would be in neither the records nor the inbox.
    if (await roots.read(name, ({ head }) => JSON.stringify(head.acknowledged) === acknowledged))
      return { ...rows, inbox };
  }
}

export async function readRows(objects: StateObjects, visit: RowVisitor, onDamage: OnDamage): Promise<void> {
  const { roots, documents } = objects;
  const report = reporting(onDamage);
  // Sequences here are unique only within a root, and in SQL they are unique in a table.
  const numbered = new Map<TableName, number>();
  const emit = async (all: RootRows): Promise<void> => {
    for (const table of TABLES) {
      const last = numbered.get(table) ?? 0;
      const inOrder = all[table].toSorted((a, b) => a.sequence - b.sequence);
      numbered.set(table, last + inOrder.length);
      await visit({ table, rows: inOrder.map((row, index) => ({ ...row, sequence: last + index + 1 })) } as RowBatch);
    }
  };
  const creation = (ref: RootRef) => roots.read(ref, ({ name, head }) => [{ name, at: head.stack?.sequence ?? 0 }]);
  const oldestFirst = (await readEach(await roots.list(), creation, report)).sort((a, b) => a.at - b.at);
  for (let start = 0; start < oldestFirst.length; start += ROOTS_AT_ONCE) {
    const some = oldestFirst.slice(start, start + ROOTS_AT_ONCE);
    for (const rows of await readEach(some, async ({ name }) => [await readRoot(objects, name)], report))
      await emit(rows);
  }
  const read = await readEach(await documents.find(), async (ref) => [await documents.read(ref)], report);
  await emit({ ...noRows(), documents: read.filter((row) => row !== undefined) });
}

/** Writes the rows of a root that has none yet. Without a `rootId`, they are standalone documents. */
export async function writeRows(objects: StateObjects, rootId: string | null, rows: RootRows): Promise<void> {
  const { roots, locks, inboxes, documents } = objects;
  if (rootId === null) {
    await Promise.all(rows.documents.map((row) => documents.update(documentRef(row), () => row)));
    return;
  }
  const edit = editWith(rows);
  const keys = [nameKey(edit.head?.stack) ?? [], rows.reservations.map(({ digest }) => digest)].flat();
  const lastSequence = highestSequence([...rows.stacks, ...rows.instances, ...rows.documents]);
  const head = { ...edit.head, lastSequence, events: rows.events, lastEvent: highestSequence(rows.events) };
  await roots.write(rootId, async (root) => {
    await Promise.all(keys.map((key) => locks.lock(root, { key, refuseIfHeld() {} })));
    return { ...edit, head };
  });
  // Events are archived by the write after the one that adds them.
  await roots.write(rootId, () => ({}));
  for (const message of rows.inbox) await inboxes.post(message);
}

export async function reencryptRows(
  { roots, inboxes, documents }: StateObjects,
  reencrypt: Reencrypt,
  onDamage: OnDamage,
): Promise<void> {
  const renewed = <Row extends { body: Buffer }>(row: Row): Row => ({ ...row, body: reencrypt(row.body) ?? row.body });
  const edit = async (root: Root): Promise<RootEdit> => {
    const { stacks, instances, documents: own, ...rest } = await recordsOf(root);
    return editWith({
      ...rest,
      stacks: stacks.map(renewed),
      instances: instances.map(renewed),
      documents: own.map(renewed),
    });
  };
  const each = <Item>(items: readonly Item[], work: (item: Item) => Promise<unknown>) =>
    readEach(items, (item) => work(item).then(() => []), reporting(onDamage));
  await each(await inboxes.list(), (ref) =>
    inboxes.rewrite(nameOf(ref), (messages) => messages.map((message) => pack(renewed(unpack(message))))),
  );
  await each(await roots.list(), (ref) => roots.write(ref, edit));
  await each(await documents.find(), (ref) => documents.update(ref, (row) => row && renewed(row)));
}
