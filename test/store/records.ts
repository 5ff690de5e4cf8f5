import type {
  DocumentRecord,
  InstanceRecord,
  LeaseToken,
  NewEvent,
  StackRecord,
  Store,
} from '../../src/store/contracts/store.ts';

export const LEASE = 10_000;

export function stack(id: string, more: Partial<StackRecord> = {}): StackRecord {
  return {
    id,
    rootId: id,
    cloud: 'http://keystone',
    region: 'one',
    projectId: 'demo',
    name: id,
    action: 'CREATE',
    status: 'COMPLETE',
    reason: '',
    userName: 'demo',
    tags: [],
    createdAt: 1_900_000_000_000,
    unfinished: false,
    body: {},
    ...more,
  };
}

export function instance(id: string, more: Partial<InstanceRecord> = {}): InstanceRecord {
  return { id, rootId: 'root', stackId: 'root', name: id, status: 'COMPLETE', body: {}, ...more };
}

export function event(id: string, more: Partial<NewEvent> = {}): NewEvent {
  return {
    id,
    rootId: 'root',
    stackId: 'root',
    time: 1_900_000_000_000,
    resourceName: 'web',
    resourceType: 'OS::Heat::None',
    action: 'CREATE',
    status: 'COMPLETE',
    reason: '',
    ...more,
  };
}

export function document(id: string, more: Partial<DocumentRecord> = {}): DocumentRecord {
  return { kind: 'config', id, projectId: 'demo', createdAt: 1, body: {}, ...more };
}

export async function leasedRoot(store: Store, id = 'root', more: Partial<StackRecord> = {}): Promise<LeaseToken> {
  await store.createRoot(stack(id, more));
  const lease = await store.acquire(id, LEASE);
  if (!lease) throw new Error(`${id} is already leased`);
  return lease;
}

export async function ids(records: Promise<readonly { id: string }[]>): Promise<string[]> {
  return (await records).map(({ id }) => id);
}
