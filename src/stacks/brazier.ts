import type { TypeRegistry } from '../engine/registry.ts';
import type { Dispatcher } from '../store/dispatcher.ts';
import type { Store } from '../store/store.ts';
import { ProjectConfigs } from './configs.ts';
import { Crew } from './crew.ts';
import { Reception } from './guests/reception.ts';
import { type BrazierOptions, Shop } from './shop.ts';
import type { Caller, Stacks } from './stacks.ts';
import { stacksFor } from './use/index.ts';
import { Session } from './use/session.ts';

export type { BrazierOptions };

/** One process's engine: it answers callers, and runs the operations that it holds. */
export class Brazier {
  readonly store: Store;
  readonly types: TypeRegistry;
  /** Where requests from guests are taken. */
  readonly reception: Reception;
  readonly #shop: Shop;
  readonly #crew: Crew;

  constructor(options: BrazierOptions) {
    this.#shop = new Shop(options);
    this.#crew = new Crew(this.#shop);
    this.reception = new Reception(this.#shop, this.#crew);
    this.store = options.store;
    this.types = this.#shop.types;
  }

  as(caller: Caller): Stacks {
    return stacksFor(new Session(this.#shop, this.#crew, caller));
  }

  configs(projectId: string): ProjectConfigs {
    return new ProjectConfigs(this.store, projectId);
  }

  /** For servers: carries on unfinished operations, now and whenever another worker leaves one. */
  start(dispatcher?: Dispatcher): Promise<void> {
    return this.#crew.start(dispatcher);
  }

  /** Stops promptly, and leaves running operations for the next worker. The store stays open. */
  close(): Promise<void> {
    return this.#crew.close();
  }
}
