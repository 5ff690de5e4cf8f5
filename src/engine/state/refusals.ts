import type { Store } from '../../store/contracts/store.ts';
import type { RefusalReason } from './codec/documents.ts';
import { REFUSAL, refusalCodec, refusalIdOf } from './codec/documents.ts';

/** Reads and removes a worker's answer to a message that it has handled. `undefined` means that it was accepted. */
export async function takeRefusal(store: Store, rootId: string, messageId: number): Promise<RefusalReason | undefined> {
  const answer = await store.getDocument(REFUSAL, refusalIdOf(rootId, messageId));
  if (!answer) return undefined;
  await store.deleteDocument(REFUSAL, answer.id);
  return refusalCodec.decode(answer.body, messageId);
}
