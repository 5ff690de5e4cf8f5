import {
  ForeignStackError,
  fromInstanceRecord,
  fromStackRecord,
  type Instance,
  type WorkerPool,
} from '../../engine/index.ts';
import { stackUser } from '../../resources/heat/guest-access/stack-user.ts';
import type { InstanceQuery } from '../../store/contracts/store.ts';
import { movedFrom } from '../queries/forwarding.ts';
import type { ProcessServices } from '../services.ts';
import { Session } from '../session.ts';
import { GuestSession } from './guest-session.ts';
import { accessKeyOf, type Keys, keysFor, stackIdIn } from './keys.ts';

/** Finds the resource that a guest's credentials belong to. Returns `undefined`, with no reason, if there is none. */
export class GuestAuthenticator {
  readonly #services: ProcessServices;
  readonly #pool: WorkerPool;

  constructor(services: ProcessServices, pool: WorkerPool) {
    this.#services = services;
    this.#pool = pool;
  }

  /** `verify` checks the request's signature or token before any stack is read. `resource` is the name in the request. */
  async byKey(access: string, resource: string, verify: (keys: Keys) => boolean): Promise<GuestSession | undefined> {
    const stackId = stackIdIn(access);
    if (!stackId || !verify(keysFor(await this.#services.store.signingKey(), access))) return undefined;
    // The key belongs to the named resource, or else is the physical id of an `AWS::IAM::AccessKey`.
    const searches = [
      () => this.#instances({ name: resource, stackIds: [stackId] }),
      () => movedFrom(this.#services.store, stackId, resource),
      () => this.#instances({ physicalId: access }),
    ];
    let offered: Instance | undefined;
    for (const search of searches) {
      const owners = (await search()).filter(({ marker }) => accessKeyOf(stackId, marker) === access);
      // During a move between stacks both have a record, and the one that is not offered counts.
      const owner = owners.find(({ isOffered }) => !isOffered);
      if (owner) return this.#session(owner);
      offered ??= owners[0];
    }
    return offered && this.#session(offered);
  }

  /** The project of the stack that an access key names. The key is not checked. */
  async projectOf(access: string): Promise<string | undefined> {
    return (await this.#services.store.getStack(stackIdIn(access) ?? ''))?.projectId;
  }

  /** For a user of the stack domain, whose token has been validated. */
  async byUser(userId: string): Promise<GuestSession | undefined> {
    const part = (await this.#instances({ physicalId: userId })).find(
      ({ implementation }) => implementation === stackUser.type,
    );
    const named = part ? await this.#instances({ stackIds: [part.stackId], name: part.name }) : [];
    const owner = named.find(({ id }) => id === part?.owner?.id);
    return owner && this.#session(owner);
  }

  async #instances(query: InstanceQuery): Promise<Instance[]> {
    return (await this.#services.store.listInstances(query)).map(fromInstanceRecord);
  }

  async #session(instance: Instance): Promise<GuestSession | undefined> {
    const { store } = this.#services;
    const stack = await store.getStack(instance.stackId);
    const root = stack?.parentId === undefined ? stack : await store.getStack(stack.rootId);
    if (!stack || !root || root.deletedAt !== undefined) return undefined;
    try {
      const cloud = await this.#services.cloudOf(fromStackRecord(root));
      const session = new Session(this.#services, this.#pool, { cloud, credential: async (stored = {}) => stored });
      return new GuestSession(session, fromStackRecord(stack), instance);
    } catch (error) {
      if (error instanceof ForeignStackError) return undefined;
      throw error;
    }
  }
}
