import { createHash } from 'node:crypto';
import { chargeForText } from '../../runtime/work-budget.ts';
import { DamagedRecordError } from '../contracts/errors.ts';
import type {
  DocumentQuery,
  DocumentRecord,
  EventRecord,
  InboxMessage,
  InstanceRecord,
  NewEvent,
  StackQuery,
  StackRecord,
} from '../contracts/store.ts';
import type { RecordCipher } from '../crypto/record-cipher.ts';
import type { DocumentRow, EventRow, InboxRow, InstanceRow, Sequenced, StackRow } from './rows.ts';

/** A line of JSON between line breaks, so that plain SQL can find a whole tag in a list of them. */
export function tagLine(tag: string): string {
  return `\n${JSON.stringify(tag)}\n`;
}

export function stackRow(stack: StackRecord, cipher: RecordCipher): StackRow {
  return {
    id: stack.id,
    root_id: stack.rootId,
    parent_id: stack.parentId ?? null,
    cloud: stack.cloud,
    region: stack.region,
    project_id: stack.projectId,
    name: stack.name,
    action: stack.action,
    status: stack.status,
    reason: stack.reason,
    user_name: stack.userName,
    tags: `[${stack.tags.map(tagLine).join(',')}]`,
    created_at: stack.createdAt,
    updated_at: stack.updatedAt ?? null,
    deleted_at: stack.deletedAt ?? null,
    unfinished: stack.unfinished ? 1 : 0,
    body: cipher.encrypt(stack.body),
  };
}

function stackColumns(row: StackRow): StackRecord {
  return {
    id: row.id,
    rootId: row.root_id,
    parentId: row.parent_id ?? undefined,
    cloud: row.cloud,
    region: row.region,
    projectId: row.project_id,
    name: row.name,
    action: row.action,
    status: row.status,
    reason: row.reason,
    userName: row.user_name,
    tags: [],
    createdAt: row.created_at,
    updatedAt: row.updated_at ?? undefined,
    deletedAt: row.deleted_at ?? undefined,
    unfinished: row.unfinished === 1,
    body: {},
  };
}

function parseColumn<T>(text: string, subject: () => string): T {
  try {
    return JSON.parse(text);
  } catch (cause) {
    throw new DamagedRecordError(`${subject()} is damaged.`, { cause });
  }
}

function onDamage<T>(read: () => T, recover: (error: DamagedRecordError) => T): T {
  try {
    return read();
  } catch (error) {
    if (error instanceof DamagedRecordError) return recover(error);
    throw error;
  }
}

export function stackRecord(row: StackRow, cipher: RecordCipher): StackRecord {
  const subject = (): string => `The record of stack ${row.name}`;
  return { ...stackColumns(row), tags: parseColumn(row.tags, subject), body: cipher.decrypt(row.body, subject) };
}

export function stackRecords(rows: readonly StackRow[], cipher: RecordCipher, query: StackQuery): StackRecord[] {
  if (!query.includeDamaged) return rows.map((row) => stackRecord(row, cipher));
  return rows.map((row) =>
    onDamage(
      () => stackRecord(row, cipher),
      ({ message }) => ({ ...stackColumns(row), damage: message }),
    ),
  );
}

export function instanceRow(instance: InstanceRecord, cipher: RecordCipher): InstanceRow {
  return {
    id: instance.id,
    root_id: instance.rootId,
    stack_id: instance.stackId,
    name: instance.name,
    physical_id: instance.physicalId ?? null,
    status: instance.status,
    body: cipher.encrypt(instance.body),
  };
}

export function instanceRecord(row: InstanceRow, cipher: RecordCipher): InstanceRecord {
  return {
    id: row.id,
    rootId: row.root_id,
    stackId: row.stack_id,
    name: row.name,
    physicalId: row.physical_id ?? undefined,
    status: row.status,
    body: cipher.decrypt(row.body, () => `The record of resource ${row.name} in stack ${row.stack_id}`),
  };
}

export function eventRow(event: NewEvent): EventRow {
  return {
    id: event.id,
    root_id: event.rootId,
    stack_id: event.stackId,
    time: event.time,
    resource_name: event.resourceName,
    physical_id: event.physicalId ?? null,
    resource_type: event.resourceType,
    action: event.action,
    status: event.status,
    reason: event.reason,
    properties: event.properties ? JSON.stringify(event.compactProperties ?? event.properties) : null,
  };
}

export function eventRecord(row: Sequenced<EventRow>): EventRecord {
  chargeForText(row.reason.length + (row.properties?.length ?? 0));
  return {
    sequence: row.sequence,
    id: row.id,
    rootId: row.root_id,
    stackId: row.stack_id,
    time: row.time,
    resourceName: row.resource_name,
    physicalId: row.physical_id ?? undefined,
    resourceType: row.resource_type,
    action: row.action,
    status: row.status,
    reason: row.reason,
    properties: row.properties === null ? undefined : parseColumn(row.properties, () => `The event ${row.id}`),
  };
}

export function documentRow(document: DocumentRecord, cipher: RecordCipher): DocumentRow {
  return {
    kind: document.kind,
    id: document.id,
    project_id: document.projectId,
    root_id: document.rootId ?? null,
    lookup_key: document.key ?? null,
    created_at: document.createdAt,
    body: cipher.encrypt(document.body),
  };
}

export function documentRecord(row: DocumentRow, cipher: RecordCipher): DocumentRecord {
  return {
    kind: row.kind,
    id: row.id,
    projectId: row.project_id,
    rootId: row.root_id ?? undefined,
    key: row.lookup_key ?? undefined,
    createdAt: row.created_at,
    body: cipher.decrypt(row.body, () => `The document ${row.kind} ${row.id}`),
  };
}

export function documentRecords(
  rows: readonly DocumentRow[],
  cipher: RecordCipher,
  query: DocumentQuery,
): DocumentRecord[] {
  if (!query.skipDamaged) return rows.map((row) => documentRecord(row, cipher));
  return rows.flatMap((row) =>
    onDamage(
      () => [documentRecord(row, cipher)],
      () => [],
    ),
  );
}

export function inboxMessage({ sequence, root_id, body }: Sequenced<InboxRow>, cipher: RecordCipher): InboxMessage {
  return { id: sequence, body: cipher.decrypt(body, () => `Message ${sequence} to stack ${root_id}`) };
}

/** A reserved key may be long, or contain a secret, so only its digest is stored. */
export const reservationDigest = (key: string): string => createHash('sha256').update(key).digest('hex');
