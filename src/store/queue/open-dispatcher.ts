import { isPostgresUrl } from '../contracts/location.ts';
import type { Store } from '../contracts/store.ts';
import type { Dispatcher } from './dispatcher.ts';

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
