import { systemRandom } from '../../../runtime/random.ts';
import { digest } from '../bucket/encoding.ts';
import { archiveKey } from './event-archive.ts';
import { contentsOf, type Head, mergePatches, type Patch, type StoredDocument } from './head.ts';
import { dataPrefix, type Root } from './root.ts';
import { documentTerms, entryKey, stackTerms } from './search-index.ts';

// Every write sends the whole head, so whatever makes it larger than this moves into other objects.
const TAIL_CHARACTERS = 96_000;
const EVENT_CHARACTERS = 64_000;
const DOCUMENT_CHARACTERS = 1_000;

export interface RootEdit {
  /** Fields of the head to replace. */
  readonly head?: Partial<Omit<Head, 'segments' | 'tail' | 'archivedThrough'>>;
  readonly patch?: Patch;
  /** Rewrites all records into one segment, so that no earlier version of any is left. */
  readonly compact?: boolean;
}

/** Everything that one write of a root consists of, in the order in which it must happen. */
export class PreparedWrite {
  /** Objects and index entries to write first. Until the head refers to them, they have no effect. */
  readonly objects = new Map<string, unknown>();
  readonly entries: string[] = [];
  head: Head;
  /** Keys to delete once the head has been written. */
  readonly garbage: string[] = [];
  readonly #root: Root;

  private constructor(root: Root, head: Head) {
    this.#root = root;
    this.head = head;
  }

  static async of(root: Root, { head, patch, compact = false }: RootEdit): Promise<PreparedWrite> {
    const write = new PreparedWrite(root, { ...root.head, ...head });
    write.#archiveEvents();
    if (patch) {
      const documents = await write.#storeLargeBodies(patch.documents ?? []);
      await write.#addRecords({ ...patch, documents, index: await write.#indexChanges(patch) }, compact);
    }
    return write;
  }

  #archiveEvents(): void {
    const committed = this.#root.head.events;
    const last = committed.at(-1)?.sequence;
    if (last === undefined || JSON.stringify(committed).length < EVENT_CHARACTERS) return;
    this.objects.set(archiveKey(this.#root.name, last), committed);
    this.head = {
      ...this.head,
      events: this.head.events.filter(({ sequence }) => sequence > last),
      archivedThrough: last,
    };
  }

  async #storeLargeBodies(documents: NonNullable<Patch['documents']>): Promise<Patch['documents']> {
    const before = (await this.#root.contents()).documents;
    return documents.map(([key, document]): [string, StoredDocument | null] => {
      const replaced = before.get(key)?.object;
      const isLarge = document && document.body.length > DOCUMENT_CHARACTERS;
      const object = isLarge ? `${dataPrefix(this.#root.name)}documents/${digest(document.body)}` : undefined;
      if (replaced && replaced !== object) this.garbage.push(replaced);
      if (!document || !object) return [key, document];
      this.objects.set(object, document.body);
      return [key, { ...document, body: '', object }];
    });
  }

  async #indexChanges({ stacks = [], documents = [] }: Patch): Promise<Patch['index']> {
    const { name, version, head } = this.#root;
    if (stacks.length + documents.length === 0 && head.stack === this.head.stack) return [];
    const before = await this.#root.contents();
    const after = contentsOf([
      { stacks: [...before.stacks], documents: [...before.documents] },
      { stacks, documents },
    ]);
    const terms = new Set([
      ...(this.head.stack ? stackTerms(this.head.stack) : []),
      ...[...after.stacks.values()].flatMap(stackTerms),
      ...[...after.documents.values()].flatMap(documentTerms),
    ]);
    const changes: [string, number | null][] = [];
    for (const term of terms) {
      if (before.index.has(term)) continue;
      this.entries.push(entryKey(term, name, version + 1));
      changes.push([term, version + 1]);
    }
    for (const [term, addedIn] of before.index) {
      if (terms.has(term)) continue;
      this.garbage.push(entryKey(term, name, addedIn));
      changes.push([term, null]);
    }
    return changes;
  }

  async #addRecords(patch: Patch, compact: boolean): Promise<void> {
    const kept = [...this.head.segments];
    const tail = mergePatches([this.head.tail, patch], kept.length > 0);
    let size = JSON.stringify(tail).length;
    if (size < TAIL_CHARACTERS && !(compact && kept.length > 0)) {
      this.head = { ...this.head, tail };
      return;
    }
    // The new segment absorbs those of a similar size, so the number of segments stays logarithmic.
    for (let last = kept.at(-1); last && (compact || last.size < 2 * size); last = kept.at(-1)) {
      size += last.size;
      kept.pop();
    }
    const absorbed = this.head.segments.slice(kept.length);
    const earlier = await Promise.all(absorbed.map((segment) => this.#root.segment(segment)));
    const merged = mergePatches([...earlier, tail], kept.length > 0);
    const key = `${dataPrefix(this.#root.name)}segments/${systemRandom.hex(24)}`;
    this.objects.set(key, merged);
    this.garbage.push(...absorbed.map((segment) => segment.key));
    this.head = { ...this.head, segments: [...kept, { key, size: JSON.stringify(merged).length }], tail: {} };
  }
}
