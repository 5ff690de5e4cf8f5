import type { Cloud } from '../openstack/cloud.ts';
import type { Clock } from '../runtime/clock.ts';
import type { Json, JsonObject } from '../runtime/json.ts';
import type { Random } from '../runtime/random.ts';
import type { Value } from '../template/value/value.ts';
import type { Host, ResourceIdentity } from './host.ts';
import type { Label } from './labels.ts';

/** A failure of one resource that waiting will not fix. The user sees the message. */
export class ResourceFailure extends Error {
  override readonly name = 'ResourceFailure';
  /** A fresh attempt may succeed (a build that ended in ERROR): the engine deletes the object and creates another. */
  readonly worthRetrying: boolean;
  /** Heat's class name for this error. It starts the status reason, because some clients match on it. */
  readonly kind: string | undefined;

  constructor(message: string, options: { worthRetrying?: boolean; kind?: string } = {}) {
    super(message);
    this.kind = options.kind;
    this.worthRetrying = options.worthRetrying ?? false;
  }
}

/** The result of a probe in `ctx.until` that means "not yet". The user sees the detail. */
export class Pending {
  readonly detail: string;

  constructor(detail: string) {
    this.detail = detail;
  }
}

export const pending = (detail: string): Pending => new Pending(detail);

/** An instance's private, encrypted storage, for facts that cannot be read from the cloud or computed again. */
export interface Memo {
  get<T extends Json>(key: string): T | undefined;
  /** Durable once it resolves. `undefined` deletes the key. */
  set(key: string, value: Json | undefined): Promise<void>;
  /** Returns the stored value. If there is none, calls `make` and stores the result first. */
  once<T extends Json>(key: string, make: () => T | Promise<T>): Promise<T>;
}

/** A type that `defineResource` returned, and that its module lists under `parts` or `types`. */
export interface PartType {
  readonly kind: 'leaf';
  readonly type: string;
}

/** Objects made on a resource's behalf. They get markers and recovery of their own, and are deleted after it. */
export interface Parts {
  /** Creates the part, or updates it if its properties differ, and returns its id. Names must be ids already. */
  ensure(key: string, type: PartType, properties: JsonObject): Promise<string>;
  /** Records an object that the cloud made for this resource, so that deleting the resource also deletes it. */
  record(key: string, type: PartType, id: string, properties: JsonObject): Promise<void>;
  remove(key: string): Promise<void>;
  /** Key to id, for the parts that exist. */
  ids(): ReadonlyMap<string, string>;
}

/** The files and environment that a remote stack inherits, in the form that Heat's API takes. */
export type InheritedEnvironment = { readonly files: JsonObject; readonly environment: JsonObject };

/** Another resource under the same root stack. */
export interface Peer {
  readonly name: string;
  readonly type: string;
  readonly stackId: string;
  readonly id: string | undefined;
  readonly action: string;
  readonly status: string;
  /** When the peer's last action ended. */
  readonly finishedAt?: number;
  /** The running operation is going to delete the peer. */
  readonly outgoing: boolean;
  readonly properties: JsonObject;
  readonly memo: Memo;
  /** For a composite. Its members' generated names start with this. */
  readonly childStackName?: string;
  /** For a composite: its child stack's current resources. */
  members(): readonly Peer[];
  /** For a composite whose memo has changed: expands it again, as soon as no other operation is running. */
  reconverge(): void;
}

export interface WaitOptions {
  /** The first pause in milliseconds, where the usual quick start would only load the cloud. */
  readonly pace?: number;
}

/**
 * What a handler works with. Any handler may be run again from its start: after a crash, and after an outage of the
 * cloud (no reply, 429 or 5xx). So handlers do not catch outages.
 */
export interface Context extends ResourceIdentity {
  /** Heat's generated name, `stack-resource-suffix`. It never changes for one instance. */
  readonly physicalName: string;
  /** Whose the object is. Only a type with a `relabel` handler gets one, and sends it with the create. */
  readonly label: Label | undefined;
  /** The resource's `metadata` section, evaluated. */
  readonly metadata: Value;
  readonly cloud: Cloud;
  readonly clock: Clock;
  readonly random: Random;
  readonly memo: Memo;
  readonly parts: Parts;
  readonly host: Host;

  /**
   * Probes until the answer is anything but `false`, `undefined` or `pending(…)`. Outages are waited out, and a signal
   * to the stack cuts a pause short. `what` follows "waiting for": "volume 1234 to attach".
   */
  until<T>(what: string, probe: () => Promise<T | Pending | false | undefined>, options?: WaitOptions): Promise<T>;
  /** Repeats `call` while it throws an error that `isRetryable` accepts. The user sees that error's message. */
  retry<T>(what: string, isRetryable: (error: unknown) => boolean, call: () => Promise<T>): Promise<T>;
  sleepUntil(what: string, time: number): Promise<void>;
  /** Runs `work` while holding a re-entrant lock, such as `server:ID`. To avoid deadlock, lock a server before a volume. */
  withLock<T>(key: string, work: () => Promise<T>): Promise<T>;
  /** Resolves a name to an id, where the kind is not fixed and so `refersTo` cannot state it. Throws `LookupError`. */
  lookup(kind: string, nameOrId: string): Promise<string>;
  /** The resource that `get_resource` gave this value for, or that has it as its id. */
  peer(reference: string): Peer | undefined;
  /** Whether a resource that the running operation is going to delete provides a match for this dependency key. */
  isWithdrawn(key: string): boolean;
  /** Whether the operation, or the plan, imports this object for some resource, which may not have had its turn yet. */
  willImport(id: string): boolean;
  /** The resource of this name in the same stack. */
  sibling(name: string): Peer | undefined;
  /** The files and environment that a stack made by this resource would inherit. */
  inheritedEnvironment(): InheritedEnvironment;
  /** Adds an event to the stack's log. */
  note(message: string): void;
}

/** The context once the object's id is stored. */
export interface ObjectContext extends Context {
  readonly id: string;
}
