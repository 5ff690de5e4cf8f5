import type { Generated } from 'kysely';

// The rows as they are stored. `sequence` is given by the database, and orders rows by creation.

export interface StackRow {
  id: string;
  root_id: string;
  parent_id: string | null;
  cloud: string;
  region: string;
  project_id: string;
  name: string;
  action: string;
  status: string;
  reason: string;
  user_name: string;
  tags: string;
  created_at: number;
  updated_at: number | null;
  deleted_at: number | null;
  unfinished: number;
  body: Buffer;
}

export interface InstanceRow {
  id: string;
  root_id: string;
  stack_id: string;
  name: string;
  physical_id: string | null;
  status: string;
  body: Buffer;
}

export interface EventRow {
  id: string;
  root_id: string;
  stack_id: string;
  time: number;
  resource_name: string;
  physical_id: string | null;
  resource_type: string;
  action: string;
  status: string;
  reason: string;
  properties: string | null;
}

export interface DocumentRow {
  kind: string;
  id: string;
  project_id: string;
  root_id: string | null;
  lookup_key: string | null;
  created_at: number;
  body: Buffer;
}

export interface ClaimRow {
  root_id: string;
  epoch: number;
  holder: string | null;
  expires_at: number;
}

type Sequenced<Row> = Row & { sequence: Generated<number> };

export interface Tables {
  brazier_format: { version: number };
  stacks: Sequenced<StackRow>;
  instances: Sequenced<InstanceRow>;
  events: Sequenced<EventRow>;
  documents: Sequenced<DocumentRow>;
  inbox: Sequenced<{ root_id: string; body: Buffer }>;
  secrets: Sequenced<{ name: string; body: Buffer }>;
  reservations: Sequenced<{ digest: string; root_id: string }>;
  claims: ClaimRow;
}

/** The tables with an encrypted `body`. */
export const SEALED_TABLES = ['secrets', 'stacks', 'instances', 'documents', 'inbox'] as const;
export const SEQUENCED_TABLES = [...SEALED_TABLES, 'events', 'reservations'] as const;
export type SequencedTable = (typeof SEQUENCED_TABLES)[number];
