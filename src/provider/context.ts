import type { Cloud } from '../openstack/cloud.ts';
import type { Clock } from '../runtime/clock.ts';
import type { Json, JsonObject } from '../runtime/json.ts';
import type { Random } from '../runtime/random.ts';
import type { Value } from '../template/value/value.ts';
import type { Host } from './host.ts';
import type { LeafType } from './resource-type.ts';

/** A lasting failure of one resource. The message is what the user reads. */
export class ResourceFailure extends Error {
  override readonly name = 'ResourceFailure';
  /** A fresh attempt may succeed (a build that ended in ERROR): the engine deletes the object and creates another. */
  readonly worthRetrying: boolean;
  /** Heat's name for such an error, which leads the status reason for those who match on it. */
  readonly kind: string | undefined;

  constructor(message: string, options: { worthRetrying?: boolean; kind?: string } = {}) {
    super(message);
    this.kind = options.kind;
    this.worthRetrying = options.worthRetrying ?? false;
  }
}

/** A probe's "not yet", with what it saw. */
export class Pending {
  readonly detail: string;

  constructor(detail: string) {
    this.detail = detail;
  }
}

export const pending = (detail: string): Pending => new Pending(detail);

/** An instance's private, encrypted notes, for what cannot be observed or repeated. */
export interface Memo {
  get<T extends Json>(key: string): T | undefined;
  /** Durable once it resolves. `undefined` forgets the key. */
  set(key: string, value: Json | undefined): Promise<void>;
  /** The stored value, or else `make`'s, stored before it is returned. */
  once<T extends Json>(key: string, make: () => T | Promise<T>): Promise<T>;
}

/** Objects made on a resource's behalf. They get markers and recovery of their own, and are deleted after it. */
export interface Parts {
  /** Creates the part, or updates it if its properties differ, and returns its id. Names must be ids already. */
  ensure(key: string, type: LeafType, properties: JsonObject): Promise<string>;
  /** Records an object that the cloud made for this resource, so that it is seen to go. */
  record(key: string, type: LeafType, id: string, properties: JsonObject): Promise<void>;
  remove(key: string): Promise<void>;
  /** Key to id, for the parts that exist. */
  ids(): ReadonlyMap<string, string>;
}

/** What a stack hands down to one that another engine runs for it, as the members of a request to Heat's API. */
export type InheritedEnvironment = { readonly files: JsonObject; readonly environment: JsonObject };

/** Another resource under the same root stack. */
export interface Peer {
  readonly name: string;
  readonly type: string;
  readonly stackId: string;
  readonly id: string | undefined;
  readonly action: string;
  readonly status: string;
  /** When its last action ended. */
  readonly finishedAt?: number;
  /** The running operation is going to delete it. */
  readonly outgoing: boolean;
  readonly properties: JsonObject;
  readonly memo: Memo;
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
 * What a handler works with. Any handler may be run again from its start: after a crash, and after any error for which
 * `isOutage` holds, which handlers therefore just let through.
 */
export interface Context {
  readonly name: string;
  /** Heat's generated name, `stack-resource-suffix`. It never changes for one instance. */
  readonly physicalName: string;
  /** `brazier-` and 32 random hex digits, committed before the first request. Send it with the create. */
  readonly marker: string;
  readonly stack: { readonly id: string; readonly name: string; readonly rootId: string; readonly projectId: string };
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
  /** Calls again for as long as the error is one that passes; the user sees its message. */
  retry<T>(what: string, passes: (error: unknown) => boolean, call: () => Promise<T>): Promise<T>;
  sleepUntil(what: string, time: number): Promise<void>;
  /** Runs `work` when no other step has this key (`server:ID`). Take a server before a volume; keys are re-entrant. */
  withLock<T>(key: string, work: () => Promise<T>): Promise<T>;
  /** Resolves a name whose kind the schema cannot state. Throws `LookupError`. */
  lookup(kind: string, nameOrId: string): Promise<string>;
  /** The resource that `get_resource` gave this value for, or that has it as its id. */
  peer(reference: string): Peer | undefined;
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
