import { isPostgresUrl } from '../contracts/location.ts';
import type { Store } from '../contracts/store.ts';

/**
 * Hands root stacks out among the processes that share a state. An offer only says "look at this stack": what is to be
 * done is in the state, and leases keep two workers from doing it. So an offer may be lost or doubled without harm.
 */
export interface Dispatcher {
  offer(rootId: string): Promise<void>;
  /** Takes this process's share of the offers from now on. */
  serve(take: (rootId: string) => void): Promise<void>;
  close(): Promise<void>;
}

/** Only PostgreSQL has a queue. With any other state, the process that is asked does the work. */
export async function openDispatcher(
  location: string,
  store: Store,
  onError: (error: Error) => void,
): Promise<Dispatcher | undefined> {
  if (!isPostgresUrl(location)) return undefined;
  const { openQueue } = await import('./bullmq.ts');
  return openQueue(location, await store.signingKey(), onError);
}
