import { type Row, Table, type TableSpec } from './table.ts';

const specs = new Map<string, TableSpec>();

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
      // A file written by another version may hold kinds that no service declares any more.
      const spec = specs.get(kind) ?? { kind, internal: true };
      table = new Table(spec, (changed, id, before) => this.#journal.push({ table: changed, id, before }));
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

  /** Returns the changes since the last call, and empties the journal. */
  takeChanges(): readonly Change[] {
    const changes = this.#journal;
    this.#journal = [];
    return changes;
  }
}

export type TableOf<T extends Row> = (cloud: { readonly database: Database }) => Table<T>;

/** `const servers = defineTable<Server>('nova.server')`, then `servers(cloud).get(id)` from any service. */
export function defineTable<T extends Row>(kind: string, options: Omit<TableSpec, 'kind'> = {}): TableOf<T> {
  specs.set(kind, { kind, ...options });
  return (cloud) => cloud.database.table(kind) as unknown as Table<T>;
}
