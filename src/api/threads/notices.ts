import { BroadcastChannel } from 'node:worker_threads';
import type { CoreServices } from '../core-services.ts';
import type { Notice } from './protocol.ts';

/** Tells the other threads what this one writes, and hears from them, so that none has to wait for its next poll. */
export function shareNotices(
  name: string,
  { store, brazier }: Pick<CoreServices, 'store' | 'brazier'>,
): { close(): void } {
  const channel = new BroadcastChannel(name);
  channel.onmessage = (event) => brazier.notice(...(event as { data: Notice }).data);
  const unsubscribe = store.subscribe((...notice) => channel.postMessage(notice));
  return {
    close() {
      unsubscribe();
      channel.close();
    },
  };
}
