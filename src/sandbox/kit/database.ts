import { type Row, specOf, Table } from './table.ts';

export interface Change {
  readonly table: Table<Row>;
  readonly id: string;
  readonly before: Row | undefined;
}

/** Every table of one sandbox, with a journal of changes so that they can be undone or saved. */
export class Database {
  readonly #tables = new Map<string, Table<Row>>();
  #journal: Change[] = [];

  table(kind: string): Table<Row> {
    let table = this.#tables.get(kind);
    if (!table) {
      table = new Table(specOf(kind), (changed, id, before) => this.#journal.push({ table: changed, id, before }));
      this.#tables.set(kind, table);
    }
    return table;
  }

  tables(): Iterable<Table<Row>> {
    return this.#tables.values();
  }

  /** Undoes the work's changes if it throws, so that a refused request leaves nothing half-made. */
  atomically<T>(work: () => T): T {
    const start = this.#journal.length;
    try {
      return work();
    } catch (error) {
      for (const { table, id, before } of this.#journal.splice(start).reverse()) table.restore(id, before);
      throw error;
    }
  }

  /** What changed since this was last asked. */
  takeChanges(): readonly Change[] {
    const changes = this.#journal;
    this.#journal = [];
    return changes;
  }
}
