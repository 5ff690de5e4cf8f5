import type { Generated } from 'kysely';
import type { LeaseRow, Rows, TableName } from '../rows/rows.ts';

export type Tables = { [Name in TableName]: Rows[Name] & { sequence: Generated<number> } } & {
  brazier_format: { version: number };
  /** The leases. Format 1 gave the table this name. */
  claims: LeaseRow;
};
