import { type Row, Table, type TableSpec } from './table.ts';

export interface Change {
  readonly table: Table<Row>;
  readonly id: string;
  readonly before: Row | undefined;
}

/** Every table of one sandbox, with a journal of changes so that they can be undone or saved. */
export class Database {
  readonly #tables = new Map<string, Table<Row>>();
  #journal: Change[] = [];

  table<T extends Row>(spec: TableSpec): Table<T> {
    const table = this.tableNamed(spec.kind);
    table.spec = spec;
    return table as unknown as Table<T>;
  }

  tableNamed(kind: string): Table<Row> {
    let table = this.#tables.get(kind);
    if (!table) {
      table = new Table({ kind }, (changed, id, before) => this.#journal.push({ table: changed, id, before }));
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
      undo(this.#journal.splice(start));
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

export function undo(changes: readonly Change[]): void {
  for (const { table, id, before } of changes.toReversed()) table.restore(id, before);
}
