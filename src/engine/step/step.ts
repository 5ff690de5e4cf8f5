import { setMaxListeners } from 'node:events';
import type { Cloud } from '../../openstack/cloud.ts';
import type { ObjectContext } from '../../provider/context.ts';
import type { LeafType } from '../../provider/resource-type.ts';
import type { JsonObject } from '../../runtime/json.ts';
import type { Value } from '../../template/value/value.ts';
import { forHandlers } from '../source/properties.ts';
import type { Instance, Properties } from '../state/instance.ts';
import type { StackReader } from './stack-reader.ts';
import { type PartChanges, StepContext } from './step-context.ts';
import type { StopScope } from './stop.ts';
import { Waiter } from './waiter.ts';

export interface StepOptions<R extends StackReader> {
  /** The step that this one is part of. It shares that step's locks, and its waits show on that step's instance. */
  readonly within?: Step<R>;
  /** Memo writes do not wait for a commit. Set inside `Journal.together`, where waiting would never end. */
  readonly unflushed?: boolean;
  /** What stops the step, if not its stack's scope. */
  readonly scope?: StopScope;
  /** Without this, handlers can only list their parts. */
  parts?(step: Step<R>): PartChanges;
}

/** One piece of work on one instance, and the context that its handlers get. */
export class Step<R extends StackReader = StackReader> {
  readonly run: R;
  readonly instance: Instance;
  readonly waiter: Waiter;
  /** Runs before each mutating request, ahead of the commit that precedes it. */
  beforeMutation: (() => Promise<void>) | undefined;

  /** New metadata, which handlers see before the instance records it. */
  metadata: Value | undefined;
  readonly #scope: StopScope;
  readonly #options: StepOptions<R>;
  readonly #heldLocks: Set<string>;
  #context: ObjectContext | undefined;
  #cloud: Cloud | undefined;
  #forgetScope: (() => void) | undefined;

  constructor(run: R, instance: Instance, options: StepOptions<R> = {}) {
    this.run = run;
    this.instance = instance;
    this.#options = options;
    this.#scope = options.scope ?? run.scopeOf(run.tree.stackOf(instance));
    this.waiter = options.within?.waiter ?? new Waiter(run, this.#scope, instance);
    this.#heldLocks = options.within ? options.within.#heldLocks : new Set();
  }

  /** For steps on leaves only. */
  get type(): LeafType {
    return this.run.services.types.of(this.instance) as LeafType;
  }

  get ctx(): ObjectContext {
    this.#context ??= new StepContext(this);
    return this.#context;
  }

  get cloud(): Cloud {
    this.#cloud ??= this.#guardedCloud();
    return this.#cloud;
  }

  properties({ resolved }: Properties = this.instance.applied): JsonObject {
    return forHandlers(this.type.properties, resolved);
  }

  get unflushed(): boolean {
    return this.#options.unflushed === true;
  }

  partChanges(): PartChanges | undefined {
    return this.#options.parts?.(this);
  }

  /** Does some work on another instance, as part of this step. */
  async on<T>(instance: Instance, work: (step: Step<R>) => Promise<T>): Promise<T> {
    using step = new Step(this.run, instance, { ...this.#options, within: this });
    return await work(step);
  }

  [Symbol.dispose](): void {
    this.#forgetScope?.();
  }

  /**
   * A cloud client that commits all recorded changes, and checks the lease, before each mutating request. This is what
   * enforces "intent before effect" for every handler.
   */
  #guardedCloud(): Cloud {
    const stop = new AbortController();
    // A handler may have any number of requests under way.
    setMaxListeners(0, stop.signal);
    this.#forgetScope = this.#scope.onStop((reason) => stop.abort(reason));
    return this.run.cloud.guarded({
      signal: stop.signal,
      watch: (describe, answer) => this.waiter.watch(describe, answer),
      redact: (text) => this.run.secrets.redact(text, this.instance),
      beforeMutation: async () => {
        this.#scope.throwIfStopped();
        await this.beforeMutation?.();
        await this.run.tree.journal.flush();
        await this.run.checkLease();
      },
    });
  }

  async #lock(key: string): Promise<() => void> {
    const { locks } = this.run;
    const isFree = !locks.isLocked(key);
    const turn = locks.lock(key, () => this.#describeWait());
    if (isFree) return turn;
    return this.waiter
      .during(`its turn at ${key}`, turn, () => locks.holderOf(key)?.())
      .catch((error: unknown) => {
        void turn.then((unlock) => unlock());
        throw error;
      });
  }

  #describeWait(): string {
    const wait = this.instance.waiting ?? this.waiter.current;
    const doing = wait ? ` and is waiting for ${wait.what}${wait.detail ? `: ${wait.detail}` : ''}` : '';
    return `${this.instance.name} has the turn${doing}`;
  }

  async withLock<T>(key: string, work: () => Promise<T>): Promise<T> {
    if (this.#heldLocks.has(key)) return work();
    const end = await this.#lock(key);
    this.#heldLocks.add(key);
    try {
      this.#scope.throwIfStopped();
      return await work();
    } finally {
      this.#heldLocks.delete(key);
      end();
    }
  }
}
