import { createHmac } from 'node:crypto';
import type { Store } from '../../store/contracts/store.ts';

/** What stands for this state in labels. It stays the same through backups, copies and key rotation. */
export async function stateIdOf(store: Store): Promise<string> {
  return createHmac('sha256', await store.signingKey())
    .update('state id')
    .digest('hex')
    .slice(0, 8);
}
