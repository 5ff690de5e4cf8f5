import type { Clock } from '../../../runtime/clock.ts';
import type { Bucket } from '../bucket/bucket.ts';
import { digest } from '../bucket/encoding.ts';
import { VersionedObjects } from '../bucket/versioned-objects.ts';
import type { StoredStack } from './head.ts';
import type { Root } from './root.ts';
import type { Roots } from './roots.ts';

// A bucket has no transaction over two objects, yet only one root may have a name or a reservation. So a root first
// writes a lock object for the key, and then its head. The head alone says whether the root has the key; the lock says
// which head to ask. A rival that finds the lock either sees the key in that head, or makes sure that the pending write
// can no longer succeed, and takes the lock. No step depends on a clock to be safe.

export const LOCKS_PREFIX = 'locks/';

/** How long a rival lets a pending write finish, before it assumes that the writer has died. */
const GRACE_MILLISECONDS = 2_000;
const POLL_MILLISECONDS = 100;
/** Stands for no version of a head. */
const NOT_PENDING = -1;

interface Lock {
  readonly root: string;
  /** The version of the root's head that the write is based on. The write is pending while the head has that version. */
  readonly version: number;
  readonly lockedAt: number;
}

export interface LockRequest {
  readonly key: string;
  /** Throws if the root that the lock names has the key. */
  refuseIfHeld(owner: Root): Promise<void> | void;
  /** Set when a write takes several locks at once. Such writes could wait for each other, so the lower name goes first. */
  readonly isUnordered?: boolean;
}

/** The key of a root's name. A deleted root has none. */
export function nameKey(stack: StoredStack | undefined): string | undefined {
  if (stack?.deleted_at !== null) return undefined;
  return digest(JSON.stringify(['name', stack.cloud, stack.region, stack.project_id, stack.name]));
}

export class KeyLocks {
  readonly #locks: VersionedObjects<Lock>;
  readonly #roots: Roots;
  readonly #clock: Clock;

  constructor(bucket: Bucket, roots: Roots, clock: Clock) {
    this.#locks = new VersionedObjects(bucket);
    this.#roots = roots;
    this.#clock = clock;
  }

  /** Locks a key for the write that is based on this version of the root. */
  async lock({ name, version }: Root, request: LockRequest): Promise<void> {
    const take = async ({ value: found }: { value?: Lock }): Promise<Lock | undefined> => {
      // This write is based on an old head and is going to fail. It must not disturb a newer one.
      if (found?.root === name && found.version > version) return undefined;
      if (found && found.root !== name) await this.#settle(found, request, request.isUnordered && name < found.root);
      return { root: name, version, lockedAt: this.#clock.now() };
    };
    await this.#locks.update(LOCKS_PREFIX + request.key, take, { expectNew: true });
  }

  /** Tells rivals that no write based on this version of the root is coming, so that they need not wait for one. */
  async withdraw({ name, version }: Pick<Root, 'name' | 'version'>, key: string): Promise<void> {
    await this.#locks.update(LOCKS_PREFIX + key, ({ value: found }) =>
      found?.root === name && found.version === version ? { ...found, version: NOT_PENDING } : undefined,
    );
  }

  async #settle(lock: Lock, request: LockRequest, goesFirst = false): Promise<void> {
    const deadline = Math.min(lock.lockedAt, this.#clock.now()) + GRACE_MILLISECONDS;
    const isPending = async (owner: Root): Promise<boolean> => {
      await request.refuseIfHeld(owner);
      return owner.version === lock.version;
    };
    while (await this.#roots.read(lock.root, isPending)) {
      if (goesFirst || this.#clock.now() >= deadline) await this.#roots.fence(lock.root, lock.version);
      else await this.#clock.sleep(POLL_MILLISECONDS);
    }
  }
}
