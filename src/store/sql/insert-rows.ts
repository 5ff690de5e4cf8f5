import { CompiledQuery } from 'kysely';
import type { Database, Sql } from './database.ts';
import type { Tables } from './tables.ts';

const ROWS_PER_STATEMENT = 100;

function placeholders(kind: Database['kind'], rows: number, columns: number): string {
  let number = 0;
  const cell = (): string => (kind === 'postgres' ? `$${++number}` : '?');
  return Array.from({ length: rows }, () => `(${Array.from({ length: columns }, cell).join()})`).join();
}

/**
 * Inserts rows that all have the same columns; one that matches a stored row on `key` replaces it.
 * The SQL is written by hand because this is the hot path, where a query builder costs more than the database.
 */
export async function insertRows(
  { kind }: Database,
  sql: Sql,
  table: keyof Tables,
  rows: readonly object[],
  key: readonly string[] = [],
): Promise<void> {
  const columns = Object.keys(rows[0] ?? {});
  const updates = columns.filter((column) => !key.includes(column)).map((column) => `${column} = excluded.${column}`);
  const upsert = key.length > 0 ? `on conflict (${key.join()}) do update set ${updates.join()}` : '';
  let statement = '';
  for (let start = 0; start < rows.length; start += ROWS_PER_STATEMENT) {
    const chunk = rows.slice(start, start + ROWS_PER_STATEMENT);
    if (start === 0 || chunk.length < ROWS_PER_STATEMENT) {
      const values = placeholders(kind, chunk.length, columns.length);
      statement = `insert into ${table} (${columns.join()}) values ${values} ${upsert}`;
    }
    const parameters: unknown[] = [];
    for (const row of chunk) for (const column of columns) parameters.push(Reflect.get(row, column));
    await sql.executeQuery(CompiledQuery.raw(statement, parameters));
  }
}
