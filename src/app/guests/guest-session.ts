import type { Instance, ResourceAddress, StackState } from '../../engine/index.ts';
import type { Exact } from '../../provider/resource-type.ts';
import { accessKey, iamUser } from '../../resources/heat/guest-access/access.ts';
import type { Json } from '../../runtime/json.ts';
import { toPlain } from '../../template/value/plain.ts';
import { NULL } from '../../template/value/value.ts';
import { instancesOf, inUse, signalInstance } from '../commands/notices.ts';
import { movedFrom } from '../queries/forwarding.ts';
import { metadataOf } from '../queries/resource-views.ts';
import type { Session } from '../session.ts';

const propertyOf = (instance: Instance | undefined, name: string): Json =>
  toPlain(instance?.applied.resolved.entries.get(name) ?? NULL);

const namesIn = (instance: Instance | undefined, name: string): string[] =>
  ((propertyOf(instance, name) ?? []) as Json[]).map(String);

/** An authenticated guest. It is tied to an instance and not a name, so a replaced server is not taken for its successor. */
export class GuestSession {
  readonly session: Session;
  readonly stack: StackState;
  readonly instance: Instance;
  /** The stack and name that the guest knows its resource by. A move does not change them. */
  readonly address: ResourceAddress;

  constructor(session: Session, stack: StackState, instance: Instance) {
    this.session = session;
    this.stack = stack;
    this.instance = instance;
    this.address = instance.firstAddress ?? { stackId: stack.id, stackName: stack.name, name: instance.name };
  }

  /** Returns once the signal is durable. */
  signal(payload: Json): Promise<void> {
    return signalInstance(this.session, this.stack, this.instance, payload);
  }

  /** The resource of this name, if the guest may read it. */
  async resource(name: string): Promise<Instance | undefined> {
    const { instance } = this;
    if (instance.implementation !== accessKey.type && instance.implementation !== iamUser.type) {
      return name === this.address.name ? instance : undefined;
    }
    const physicalId = String(propertyOf(instance, 'UserName'));
    const user = instance.implementation === iamUser.type ? instance : await this.#find({ physicalId });
    if (!user || user.lastStep?.action === 'SUSPEND') return undefined;
    for (const policy of namesIn(user, 'Policies')) {
      if (!namesIn(await this.#find({ name: policy }), 'AllowedResources').includes(name)) return undefined;
    }
    return inUse(await movedFrom(this.session.store, this.address.stackId, name)) ?? this.#find({ name });
  }

  async metadata(instance: Instance): Promise<Exact> {
    const stack = instance.stackId === this.stack.id ? this.stack : await this.session.get(instance.stackId);
    return metadataOf(this.session, stack, instance);
  }

  async #find(query: { name: string } | { physicalId: string }): Promise<Instance | undefined> {
    return inUse(await instancesOf(this.session, this.stack, query));
  }
}
