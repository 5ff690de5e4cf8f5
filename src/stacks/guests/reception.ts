import { fromInstanceRecord, type Instance } from '../../engine/instance.ts';
import { fromStackRecord } from '../../engine/stack-state.ts';
import { stackUser } from '../../resources/signals/stack-user.ts';
import type { InstanceQuery } from '../../store/store.ts';
import { type Crew, ForeignStack } from '../crew.ts';
import type { Shop } from '../shop.ts';
import { Session } from '../use/session.ts';
import { accessKeyOf, type Keys, keysFor, stackIdIn } from './keys.ts';
import { Visitor } from './visitor.ts';

/** Finds out which resource a guest speaks for. Whoever is not known gets `undefined`, and no reason. */
export class Reception {
  readonly #shop: Shop;
  readonly #crew: Crew;

  constructor(shop: Shop, crew: Crew) {
    this.#shop = shop;
    this.#crew = crew;
  }

  /** `proves` is asked before any stack is read. `resource` is the one that the request is about. */
  async byKey(access: string, resource: string, proves: (keys: Keys) => boolean): Promise<Visitor | undefined> {
    const stackId = stackIdIn(access);
    if (!stackId || !proves(keysFor(await this.#shop.store.signingKey(), access))) return undefined;
    // A key is the resource's own, or else an access key resource, whose id it is.
    for (const query of [{ name: resource }, { physicalId: access }]) {
      const found = await this.#instances({ ...query, stackIds: [stackId] });
      const holder = found.find(({ marker }) => accessKeyOf(stackId, marker) === access);
      if (holder) return this.#visitor(holder);
    }
    return undefined;
  }

  /** For a user of the stack domain, whose token Keystone has vouched for. */
  async byUser(userId: string): Promise<Visitor | undefined> {
    const part = (await this.#instances({ physicalId: userId })).find(
      ({ implementation }) => implementation === stackUser.type,
    );
    const named = part ? await this.#instances({ stackIds: [part.stackId], name: part.name }) : [];
    const owner = named.find(({ id }) => id === part?.owner?.id);
    return owner && this.#visitor(owner);
  }

  async #instances(query: InstanceQuery): Promise<Instance[]> {
    return (await this.#shop.store.listInstances(query)).map(fromInstanceRecord);
  }

  async #visitor(instance: Instance): Promise<Visitor | undefined> {
    const { store } = this.#shop;
    const stack = await store.getStack(instance.stackId);
    const root = stack?.parentId === undefined ? stack : await store.getStack(stack.rootId);
    if (!stack || !root || root.deletedAt !== undefined) return undefined;
    try {
      const cloud = await this.#shop.cloudOf(fromStackRecord(root));
      const session = new Session(this.#shop, this.#crew, { cloud, credential: async (stored = {}) => stored });
      return new Visitor(session, fromStackRecord(root), fromStackRecord(stack), instance);
    } catch (error) {
      if (error instanceof ForeignStack) return undefined;
      throw error;
    }
  }
}
