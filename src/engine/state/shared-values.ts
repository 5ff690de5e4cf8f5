import { createHash, randomUUID } from 'node:crypto';
import { LRUCache } from 'lru-cache';
import type { Json } from '../../runtime/json.ts';
import { SHARED_VALUE, sharingOf } from '../../store/contracts/shared-values.ts';
import type { Changes, DocumentId, DocumentRecord } from '../../store/contracts/store.ts';
import { CHILD_DEFINITION } from './codec/documents.ts';
import type { StackState } from './stack-state.ts';

/** Characters from which a value is worth a document of its own. */
const MIN_SIZE = 2048;
/** One resource alone has a value in several places, so a value counts as shared only beyond this many. */
const MOST_COPIES = 8;

/** The fields that hold encoded template values. Those have no objects in them, so none can be taken for a reference. */
const INSTANCE_FIELDS = ['applied', 'attempts', 'metadata', 'attributes'];
const CHILD_FIELDS = ['template', 'parameters', 'facade', 'later'];

type Large = string | readonly Json[];

const digestOf = (value: Json): string => createHash('sha256').update(JSON.stringify(value)).digest('base64');

/** Decides which large values of one root stack are stored only once. `store/contracts/shared-values.ts` has the format. */
export class SharedValues {
  /** The ids of the stored values, by their digests. */
  readonly #ids = new Map<string, string>();
  /** For a value that is not shared yet, the places that hold a copy. */
  readonly #copies = new Map<string, Set<string>>();
  /** The ids that each record uses, by the record's id. */
  readonly #uses = new Map<string, readonly string[]>();
  readonly #ofArrays = new WeakMap<object, string>();
  readonly #ofTexts = new LRUCache<string, string>({ max: 16, memoMethod: (text) => digestOf(text) });
  readonly #added: DocumentRecord[] = [];
  readonly #root: StackState;

  /** `values` and `records` are what is stored already: the shared values, and all that may use them. */
  constructor(
    root: StackState,
    values: readonly DocumentRecord[],
    records: readonly Pick<DocumentRecord, 'id' | 'body'>[],
  ) {
    this.#root = root;
    for (const { id, body } of values) this.#ids.set(digestOf(body.value as Json), id);
    for (const { id, body } of records) this.#use(id, sharingOf(body)?.ids ?? []);
  }

  /** The changes to commit in place of these. Values are removed only between operations, since readers may need them. */
  pack(changes: Changes): Changes {
    const { instances = [], documents = [], removedInstances = [], removedDocuments = [] } = changes;
    const isChild = ({ kind }: DocumentId): boolean => kind === CHILD_DEFINITION;
    const packed = {
      instances: instances.map((record) => this.#pack(record, INSTANCE_FIELDS)),
      documents: documents.map((record) => (isChild(record) ? this.#pack(record, CHILD_FIELDS) : record)),
    };
    for (const id of [...removedInstances, ...removedDocuments.filter(isChild).map(({ id }) => id)])
      this.#uses.delete(id);
    return {
      ...changes,
      instances: packed.instances,
      documents: [...packed.documents, ...this.#added.splice(0)],
      removedDocuments: this.#root.operation ? removedDocuments : [...removedDocuments, ...this.#takeUnused()],
    };
  }

  #pack<R extends Pick<DocumentRecord, 'id' | 'body'>>(record: R, fields: readonly string[]): R {
    const { id: recordId, body } = record;
    const ids = new Set<string>();
    let met = 0;
    const replace = (value: Large): Json => {
      const id = this.#idOf(value, `${recordId} ${met++}`);
      if (id !== undefined) ids.add(id);
      return id === undefined ? value : { shared: id };
    };
    const changed = fields.flatMap((field) => {
      const packed = this.#replaceLarge(body[field] ?? null, replace).json;
      return packed === (body[field] ?? null) ? [] : [[field, packed] as const];
    });
    this.#use(recordId, [...ids]);
    if (changed.length === 0) return record;
    const sharing = { ids: [...ids], fields: changed.map(([field]) => field) };
    return { ...record, body: { ...body, ...Object.fromEntries(changed), sharing } };
  }

  #takeUnused(): DocumentId[] {
    this.#copies.clear();
    if (this.#ids.size === 0) return [];
    const used = new Set([...this.#uses.values()].flat());
    const unused = [...this.#ids].filter(([, id]) => !used.has(id));
    for (const [digest] of unused) this.#ids.delete(digest);
    return unused.map(([, id]) => ({ kind: SHARED_VALUE, id }));
  }

  #use(recordId: string, ids: readonly string[]): void {
    if (ids.length > 0) this.#uses.set(recordId, ids);
    else this.#uses.delete(recordId);
  }

  /** Replaces each large value that has no large one inside. The size of one that has is infinite. */
  #replaceLarge(json: Json, replace: (value: Large) => Json): { json: Json; size: number } {
    if (typeof json === 'string' && json.length < MIN_SIZE) return { json, size: json.length + 3 };
    if (typeof json === 'string' || (Array.isArray(json) && this.#ofArrays.has(json)))
      return { json: replace(json), size: Infinity };
    if (typeof json !== 'object' || json === null) return { json, size: 5 };
    const items: readonly Json[] = Array.isArray(json) ? json : Object.values(json).map((item) => item ?? null);
    let size = 2;
    let replaced: Json[] | undefined;
    for (let at = 0; at < items.length; at++) {
      const result = this.#replaceLarge(items[at] as Json, replace);
      size += result.size;
      if (result.json === items[at]) continue;
      replaced ??= [...items];
      replaced[at] = result.json;
    }
    if (!Array.isArray(json))
      return {
        json: replaced ? Object.fromEntries(Object.keys(json).map((key, at) => [key, replaced[at]])) : json,
        size,
      };
    if (size < MIN_SIZE || size === Infinity) return { json: replaced ?? json, size };
    this.#ofArrays.set(json, digestOf(json));
    return { json: replace(json), size: Infinity };
  }

  #idOf(value: Large, place: string): string | undefined {
    const digest = typeof value === 'string' ? this.#ofTexts.memo(value) : (this.#ofArrays.get(value) as string);
    const known = this.#ids.get(digest);
    if (known) return known;
    const copies = (this.#copies.get(digest) ?? new Set<string>()).add(place);
    this.#copies.set(digest, copies);
    if (copies.size <= MOST_COPIES) return undefined;
    // A document's id is not encrypted, so it must say nothing about the value.
    const id = randomUUID();
    this.#ids.set(digest, id);
    this.#copies.delete(digest);
    const { id: rootId, projectId, createdAt } = this.#root;
    this.#added.push({ kind: SHARED_VALUE, id, rootId, projectId, createdAt, body: { value } });
    return id;
  }
}
