import type { Instance } from '../../engine/index.ts';
import { FORWARDING, forwardingCodec, forwardingKey, fromInstanceRecord } from '../../engine/index.ts';
import type { Store } from '../../store/contracts/store.ts';
import type { Session } from '../session.ts';

/** The instances that guests know under this stack and name, and that have been moved since. */
export async function movedFrom(store: Store, stackId: string, name: string): Promise<Instance[]> {
  const moved: Instance[] = [];
  for (const { id, body } of await store.listDocuments({ kind: FORWARDING, key: forwardingKey(stackId, name) })) {
    const place = forwardingCodec.decode(body, id);
    const records = await store.listInstances({ stackIds: [place.stackId], name: place.name });
    moved.push(...records.filter((record) => record.id === id).map(fromInstanceRecord));
  }
  return moved;
}

/** Where a resource that was in this stack under this name is now, if it has moved to a stack that the caller can reach. */
export async function forwardedTo(
  session: Session,
  stackId: string,
  name: string,
): Promise<{ stack: string; resource: string } | undefined> {
  const instance = (await movedFrom(session.store, stackId, name)).findLast(
    ({ current, isOffered }) => current && !isOffered,
  );
  const stack = instance && (await session.find(instance.stackId));
  return stack && { stack: stack.id, resource: instance.name };
}
