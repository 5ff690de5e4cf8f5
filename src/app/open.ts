import type { Cloud } from '../openstack/cloud.ts';
import type { ResourceModule } from '../provider/resource-type.ts';
import type { Sandbox } from '../sandbox/sandbox.ts';
import type { Store } from '../store/contracts/store.ts';
import { openStore } from '../store/open.ts';
import { DEFAULT_LIMITS, type Limits } from '../template/limits.ts';
import { Brazier } from './brazier.ts';
import type { GuestSettings } from './guests/guests.ts';
import { loadTypes } from './load-types.ts';
import { type CloudOptions, openCloud } from './open-cloud.ts';
import { loadPlugins } from './plugins.ts';
import type { Stacks } from './stacks.ts';
import { locateState } from './state-location.ts';

export interface OpenOptions extends CloudOptions {
  /** Further resource types: paths or package names of plug-ins, or their modules. */
  readonly plugins?: readonly (string | ResourceModule)[];
  readonly limits?: Partial<Limits>;
  /** Where guests' requests arrive, if the caller passes them on to `brazier.guestAuthenticator`. */
  readonly guests?: GuestSettings;
}

export interface OpenStacks {
  readonly stacks: Stacks;
  readonly brazier: Brazier;
  readonly store: Store;
  readonly cloud: Cloud;
  readonly sandbox?: Sandbox;
  /** Stops promptly. An operation that is under way is left for `continue`. */
  close(): Promise<void>;
}

/** Opens one user's stacks on one cloud, found as the `brazier` command finds them. */
export async function openStacks(options: OpenOptions = {}): Promise<OpenStacks> {
  const state = locateState(options);
  const { clock } = state;
  const types = await clock.during(loadPlugins(options.plugins, options.cwd).then(loadTypes));
  const { cloud, name, sandbox } = await openCloud(options);
  const store = await openStore(state).catch((error: unknown) => {
    sandbox?.close();
    throw error;
  });
  const limits = { ...DEFAULT_LIMITS, ...options.limits };
  const brazier = new Brazier({
    store,
    connect: async () => cloud,
    clock,
    random: options.random,
    guests: options.guests,
    limits,
    types,
  });
  return {
    stacks: brazier.as({ cloud, credential: async () => ({ kind: 'cloud', name }) }),
    brazier,
    store,
    cloud,
    sandbox,
    async close() {
      try {
        await brazier.close();
      } finally {
        await store.close();
        sandbox?.close();
      }
    },
  };
}
