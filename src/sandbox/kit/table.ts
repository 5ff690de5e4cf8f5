import { type HttpError, notFound } from './http-error.ts';

/** A record is plain JSON and is never changed in place: `update` and `put` store a new one. */
export interface Row {
  readonly id: string;
  readonly project_id?: string | null;
}

export interface TableSpec {
  /** `nova.server`. */
  readonly kind: string;
  /** The sandbox's own bookkeeping, which is left out of the inventory. */
  readonly internal?: boolean;
  /** Builds the service's own 404 for a missing record. */
  readonly missing?: (id: string) => HttpError;
}

export type ChangeListener = (table: Table<Row>, id: string, before: Row | undefined) => void;

/** The records of one kind, in the order they were made. */
export class Table<T extends Row> {
  readonly spec: TableSpec;
  readonly #rows = new Map<string, T>();
  readonly #indexes = new Map<string, Map<unknown, Set<string>>>();
  readonly #changed: ChangeListener;

  constructor(spec: TableSpec, changed: ChangeListener) {
    this.spec = spec;
    this.#changed = changed;
  }

  get size(): number {
    return this.#rows.size;
  }

  get(id: string): T | undefined {
    return this.#rows.get(id);
  }

  /** The record, or the service's 404 if there is none or `visible` rejects it. */
  require(id: string, visible: (row: T) => boolean = () => true): T {
    const row = this.#rows.get(id);
    if (row && visible(row)) return row;
    throw this.spec.missing?.(id) ?? notFound(`${this.spec.kind} ${id} could not be found.`);
  }

  all(): T[] {
    return [...this.#rows.values()];
  }

  /** The records whose field equals `value`, or is a list that holds it. Indexed from its first use. */
  where(field: keyof T & string, value: unknown): T[] {
    return Array.from(this.#index(field).get(value) ?? [], (id) => this.#rows.get(id) as T);
  }

  count(field: keyof T & string, value: unknown): number {
    return this.#index(field).get(value)?.size ?? 0;
  }

  /** Inserts or replaces. */
  put(row: T): T {
    this.#write(row.id, row);
    return row;
  }

  /** Merges into the record as it is now. */
  update(id: string, changes: Partial<T>): T {
    return this.put({ ...this.require(id), ...changes });
  }

  delete(id: string): void {
    if (this.#rows.has(id)) this.#write(id, undefined);
  }

  /** Sets a record without recording a change: for undoing, and for loading from a file. */
  restore(id: string, row: T | undefined): void {
    const before = this.#rows.get(id);
    if (row) this.#rows.set(id, row);
    else this.#rows.delete(id);
    for (const [field, index] of this.#indexes) {
      if (before && row && before[field as keyof T] === row[field as keyof T]) continue;
      for (const key of keysOf(before, field)) removeFrom(index, key, id);
      for (const key of keysOf(row, field)) addTo(index, key, id);
    }
  }

  #write(id: string, row: T | undefined): void {
    const before = this.#rows.get(id);
    this.restore(id, row);
    this.#changed(this as unknown as Table<Row>, id, before);
  }

  #index(field: string): Map<unknown, Set<string>> {
    let index = this.#indexes.get(field);
    if (!index) {
      index = new Map();
      for (const row of this.#rows.values()) for (const key of keysOf(row, field)) addTo(index, key, row.id);
      this.#indexes.set(field, index);
    }
    return index;
  }
}

function keysOf(row: Row | undefined, field: string): readonly unknown[] {
  if (!row) return [];
  const value: unknown = row[field as keyof Row];
  return Array.isArray(value) ? value : [value];
}

function addTo(index: Map<unknown, Set<string>>, key: unknown, id: string): void {
  index.set(key, (index.get(key) ?? new Set<string>()).add(id));
}

function removeFrom(index: Map<unknown, Set<string>>, key: unknown, id: string): void {
  const ids = index.get(key);
  if (ids?.delete(id) && ids.size === 0) index.delete(key);
}
