import type { DocumentRecord, EventRecord, InstanceRecord, NewEvent, StackRecord } from '../contracts/store.ts';
import type { RecordCipher } from '../crypto/record-cipher.ts';
import type { DocumentRow, EventRow, InstanceRow, StackRow } from './rows.ts';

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

export function stackRecord(row: StackRow, cipher: RecordCipher): StackRecord {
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
    tags: JSON.parse(row.tags),
    createdAt: row.created_at,
    updatedAt: row.updated_at ?? undefined,
    deletedAt: row.deleted_at ?? undefined,
    unfinished: row.unfinished === 1,
    body: cipher.decrypt(row.body),
  };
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
    body: cipher.decrypt(row.body),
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
    properties: event.properties ? JSON.stringify(event.properties) : null,
  };
}

export function eventRecord(row: EventRow & { sequence: number }): EventRecord {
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
    properties: row.properties === null ? undefined : JSON.parse(row.properties),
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
    body: cipher.decrypt(row.body),
  };
}
