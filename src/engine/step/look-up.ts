import type { StackReader } from './stack-reader.ts';
import type { Waiter } from './waiter.ts';

/** The id that a name stands for. All steps share one look-up of each name, so stopping one step does not abort it. */
export function lookUp(run: StackReader, waiter: Waiter, kind: string, name: string): Promise<string> {
  return waiter.watchShared(run.sharedRequests.describe, run.lookups.find(run.services.cloud, kind, name));
}
