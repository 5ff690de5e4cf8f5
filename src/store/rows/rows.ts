// Records as every back end stores them: flat, and with the body encrypted.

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

export interface LeaseRow {
  root_id: string;
  epoch: number;
  /** The process identity of the worker, or null once the lease is released. */
  holder: string | null;
  expires_at: number;
}

export interface InboxRow {
  root_id: string;
  body: Buffer;
}

export interface SecretRow {
  name: string;
  body: Buffer;
}

export interface ReservationRow {
  digest: string;
  root_id: string;
}

/** `sequence` is assigned by the back end, and orders rows by creation. */
export type Sequenced<Row> = Row & { sequence: number };

/** The rows that make up a state. Leases are not among them, because a copy of a state has no workers. */
export interface Rows {
  secrets: SecretRow;
  stacks: StackRow;
  instances: InstanceRow;
  documents: DocumentRow;
  inbox: InboxRow;
  events: EventRow;
  reservations: ReservationRow;
}

export type TableName = keyof Rows;

/** The tables with an encrypted `body`. */
export const ENCRYPTED_TABLES = ['secrets', 'stacks', 'instances', 'documents', 'inbox'] as const;
export const TABLES = [...ENCRYPTED_TABLES, 'events', 'reservations'] as const;
