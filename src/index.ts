// The library. What is exported here keeps working in every later release, which `npm run api` checks.

import { type OpenOptions, type OpenStacks, openStacks as open } from './app/open.ts';
import { type DeprecatedStore, withStoreAliases } from './compat.ts';

export { type ConnectedStacks, type ConnectOptions, connectStacks } from './api/remote/connect.ts';
export { ServerError } from './api/remote/failures.ts';
export * from './exports.ts';
export type { OpenOptions, OpenStacks };

/** Opens one user's stacks on one cloud, found as the `brazier` command finds them. */
export async function openStacks(options?: OpenOptions): Promise<OpenStacks & { readonly store: DeprecatedStore }> {
  const opened = await open(options);
  return { ...opened, store: withStoreAliases(opened.store) };
}
