import { type Instance, Journal, StackReader, type StackState, Tree } from '../../engine/index.ts';
import type { Exact } from '../../provider/resource-type.ts';
import { accessKey, iamUser } from '../../resources/heat/guest-access/access.ts';
import type { Json } from '../../runtime/json.ts';
import { toPlain } from '../../template/value/plain.ts';
import { NULL } from '../../template/value/value.ts';
import { instancesOf, inUse, signalInstance } from '../commands/notices.ts';
import { metadataOf } from '../queries/resource-views.ts';
import type { Session } from '../session.ts';

const propertyOf = (instance: Instance | undefined, name: string): Json =>
  toPlain(instance?.applied.resolved.entries.get(name) ?? NULL);

const namesIn = (instance: Instance | undefined, name: string): string[] =>
  ((propertyOf(instance, name) ?? []) as Json[]).map(String);

/** A guest that has proved whose it is. It is tied to one instance, so one that is being replaced is still itself. */
export class GuestSession {
  readonly session: Session;
  readonly stack: StackState;
  readonly instance: Instance;
  readonly #root: StackState;

  constructor(session: Session, root: StackState, stack: StackState, instance: Instance) {
    this.session = session;
    this.#root = root;
    this.stack = stack;
    this.instance = instance;
  }

  /** Returns once the signal is durable. */
  signal(payload: Json): Promise<void> {
    return signalInstance(this.session, this.stack, this.instance, payload);
  }

  /** The resource of this name, if the guest may read it. */
  async resource(name: string): Promise<Instance | undefined> {
    const { instance } = this;
    if (instance.implementation !== accessKey.type && instance.implementation !== iamUser.type) {
      return name === instance.name ? instance : undefined;
    }
    const physicalId = String(propertyOf(instance, 'UserName'));
    const user = instance.implementation === iamUser.type ? instance : await this.#find({ physicalId });
    if (!user || user.lastStep?.action === 'SUSPEND') return undefined;
    for (const policy of namesIn(user, 'Policies')) {
      if (!namesIn(await this.#find({ name: policy }), 'AllowedResources').includes(name)) return undefined;
    }
    return this.#find({ name });
  }

  /** Every server polls, so this reads one instance and not its tree. */
  metadata(instance: Instance): Promise<Exact> {
    const tree = new Tree(this.#root, new Journal());
    if (this.stack.id !== this.#root.id) tree.addStack(this.stack, tree.root);
    const services = this.session.services.forStack(this.#root, this.session.caller.cloud);
    return metadataOf(new StackReader({ services, tree, parsedSource: undefined }), instance);
  }

  async #find(query: { name: string } | { physicalId: string }): Promise<Instance | undefined> {
    return inUse(await instancesOf(this.session, this.stack, query));
  }
}
