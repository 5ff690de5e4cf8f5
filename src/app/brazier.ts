import { type TypeRegistry, WorkerPool } from '../engine/index.ts';
import type { ChangeListener, Store } from '../store/contracts/store.ts';
import type { Dispatcher } from '../store/queue/dispatcher.ts';
import type { Caller } from './caller.ts';
import { ProjectConfigs } from './configs.ts';
import { GuestAuthenticator } from './guests/guest-authenticator.ts';
import { otherStacksOf } from './other-stacks/other-stacks.ts';
import { type BrazierOptions, ProcessServices } from './services.ts';
import { Session } from './session.ts';
import type { Stacks } from './stacks.ts';
import { stacksFor } from './stacks-for.ts';

export type { BrazierOptions };

/** One process's engine: it answers callers, and runs the operations whose lease it has. */
export class Brazier {
  readonly store: Store;
  readonly types: TypeRegistry;
  /** Finds the resource that a guest's request is about. */
  readonly guestAuthenticator: GuestAuthenticator;
  readonly #services: ProcessServices;
  readonly #pool: WorkerPool;

  constructor(options: BrazierOptions) {
    this.#services = new ProcessServices(options, (root, askedBy) =>
      otherStacksOf(this.#services, this.#pool, root, askedBy),
    );
    this.#pool = new WorkerPool(this.#services, options.runElsewhere);
    this.guestAuthenticator = new GuestAuthenticator(this.#services, this.#pool);
    this.store = options.store;
    this.types = this.#services.types;
  }

  as(caller: Caller): Stacks {
    return stacksFor(new Session(this.#services, this.#pool, caller));
  }

  configs(projectId: string): ProjectConfigs {
    return new ProjectConfigs(this.store, projectId);
  }

  /** For servers: carries on unfinished operations, now and whenever another worker leaves one. */
  start(dispatcher?: Dispatcher): Promise<void> {
    return this.#pool.start(dispatcher);
  }

  /** Gets a root stack a worker, in this process or through the queue. */
  dispatch(rootId: string): Promise<void> {
    return this.#pool.dispatch(rootId);
  }

  /** Works on a root stack until nothing is left to do, unless another worker has it. */
  work(rootId: string): Promise<void> {
    return this.#pool.work(rootId);
  }

  /** Passes on the news that another thread has written to a root stack, which the store cannot know. */
  notice(...news: Parameters<ChangeListener>): void {
    this.#pool.notice(...news);
  }

  /** Stops promptly, and leaves running operations for the next worker. The store stays open. */
  close(): Promise<void> {
    return this.#pool.close();
  }
}
