import type { PurgeCutoffs, Purged } from '../contracts/store.ts';
import { deleteAll, listAll } from './bucket/bucket.ts';
import { readEach } from './queries.ts';
import { allEvents, eventPages, type StoredEvent, writeArchive } from './root/event-archive.ts';
import type { Head, StoredStack } from './root/head.ts';
import { nameKey } from './root/key-locks.ts';
import { dataPrefix, type Root } from './root/root.ts';
import { INDEX_PREFIX, targetOf } from './root/search-index.ts';
import type { StateObjects } from './state-objects.ts';

type StackTest = (stack: StoredStack | undefined) => boolean;

async function removeEvents({ bucket, roots }: StateObjects, name: string, isOld: (event: StoredEvent) => boolean) {
  const countOld = async (): Promise<number> =>
    (await roots.read(name, (root) => allEvents(bucket, root))).filter(isOld).length;
  const count = await countOld();
  if (count === 0) return 0;
  const kept = (events: readonly StoredEvent[]): StoredEvent[] => events.filter((event) => !isOld(event));
  await roots.write(name, ({ head }) => ({ head: { events: kept(head.events) } }));
  await roots.read(name, async (root) => {
    for await (const { key, events } of eventPages(bucket, root)) {
      if (key && events.some(isOld)) await writeArchive(bucket, key, kept(events));
    }
  });
  return count;
}

/** Removes the old parts of a root that stays. */
async function trimRoot(objects: StateObjects, root: Root, isDue: StackTest, eventCutoff?: number): Promise<Purged> {
  const due = new Set([...(await root.contents()).stacks.values()].filter(isDue).map(({ id }) => id));
  if (due.size === 0 && eventCutoff === undefined) return { stacks: 0, events: 0 };
  const isOld = (event: StoredEvent): boolean => due.has(event.stack_id) || event.time < (eventCutoff ?? 0);
  const events = await removeEvents(objects, root.name, isOld);
  if (due.size > 0) {
    await objects.roots.write(root.name, async (current) => {
      const instances = [...(await current.contents()).instances.values()].filter((row) => due.has(row.stack_id));
      return {
        patch: { stacks: Array.from(due, (id) => [id, null]), instances: instances.map(({ id }) => [id, null]) },
        compact: true,
      };
    });
  }
  return { stacks: due.size, events };
}

/** Empties a root's head, which removes the root at once. `deleteObjects` then frees the space. */
async function emptyRoot({ bucket, roots, locks }: StateObjects, root: Root, isDue: StackTest): Promise<Purged> {
  const purged = { stacks: 1 + (await root.contents()).stacks.size, events: (await allEvents(bucket, root)).length };
  // Once the head is gone, the lock from the root's creation would look like a write that is still pending.
  const name = nameKey(root.head.stack && { ...root.head.stack, deleted_at: null });
  if (name) await locks.withdraw({ name: root.name, version: 0 }, name);
  return (await roots.empty(root.name, (head: Head) => isDue(head.stack))) ? purged : { stacks: 0, events: 0 };
}

/** Deletes the objects of every emptied root, those that an interrupted purge left included. */
async function deleteObjects({ bucket, roots, inboxes }: StateObjects): Promise<void> {
  const names = await readEach(
    await roots.list(),
    (ref) => roots.read(ref, ({ name, head }) => (head.isPurged ? [name] : [])),
    () => [],
  );
  if (names.length === 0) return;
  const emptied = new Set(names);
  const entries = (await listAll(bucket, INDEX_PREFIX)).filter(({ key }) => emptied.has(targetOf(key)));
  await Promise.all([
    ...entries.map(({ key }) => bucket.delete(key)),
    ...names.flatMap((name) => [deleteAll(bucket, dataPrefix(name)), inboxes.delete(name)]),
  ]);
  await Promise.all(names.map((name) => roots.deleteHead(name)));
}

/** A root whose objects are damaged is left as it is. */
export async function purge(objects: StateObjects, { deletedStacks = 0, events }: PurgeCutoffs): Promise<Purged> {
  const isDue: StackTest = (stack) => !stack?.unfinished && (stack?.deleted_at ?? deletedStacks) < deletedStacks;
  const purgeRoot = async (root: Root): Promise<Purged[]> => [
    await (isDue(root.head.stack) ? emptyRoot(objects, root, isDue) : trimRoot(objects, root, isDue, events)),
  ];
  const purged = await readEach(
    await objects.roots.list(),
    (ref) => objects.roots.read(ref, purgeRoot),
    () => [],
  );
  await deleteObjects(objects);
  const total = (what: keyof Purged): number => purged.reduce((sum, some) => sum + some[what], 0);
  return { stacks: total('stacks'), events: total('events') };
}
