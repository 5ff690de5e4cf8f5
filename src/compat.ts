// Names that a released version had, and that have been replaced since. Each keeps working, and is only an alias.

import { Brazier } from './app/brazier.ts';
import type { GuestAuthenticator } from './app/guests/guest-authenticator.ts';
import { type OpenOptions, type OpenStacks, openStacks as open } from './app/open.ts';
import { StepContext } from './engine/index.ts';
import type { Context } from './provider/context.ts';
import type { Store } from './store/contracts/store.ts';

function addAliases<T extends object>(target: T, aliases: Readonly<Record<string, keyof T>>): void {
  for (const [alias, name] of Object.entries(aliases)) {
    Object.defineProperty(target, alias, {
      configurable: true,
      get(this: T) {
        return this[name];
      },
    });
  }
}

interface DeprecatedContext {
  /** @deprecated Use `withLock`. */
  readonly turn: Context['withLock'];
  /** @deprecated Use `inheritedEnvironment`. */
  readonly bequest: Context['inheritedEnvironment'];
}

declare module './provider/context.ts' {
  interface Context extends DeprecatedContext {}
}

declare module './engine/index.ts' {
  interface StepContext extends DeprecatedContext {}
}

addAliases(StepContext.prototype, { turn: 'withLock', bequest: 'inheritedEnvironment' });

declare module './app/brazier.ts' {
  interface Brazier {
    /** @deprecated Use `guestAuthenticator`. */
    readonly reception: GuestAuthenticator;
  }
}

addAliases(Brazier.prototype, { reception: 'guestAuthenticator' });

interface DeprecatedStore {
  /** @deprecated Use `isLeased`. */
  readonly isClaimed: Store['isLeased'];
  /** @deprecated Use `listUnleasedWork`. */
  readonly neglectedRoots: Store['listUnleasedWork'];
}

/** Opens one user's stacks on one cloud, found as the `brazier` command finds them. */
export async function openStacks(options?: OpenOptions): Promise<OpenStacks & { readonly store: DeprecatedStore }> {
  const opened = await open(options);
  addAliases(opened.store, { isClaimed: 'isLeased', neglectedRoots: 'listUnleasedWork' });
  return opened as OpenStacks & { readonly store: DeprecatedStore };
}
