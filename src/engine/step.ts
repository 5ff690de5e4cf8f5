import { setMaxListeners } from 'node:events';
import type { Cloud } from '../openstack/cloud.ts';
import { isOutage } from '../openstack/errors.ts';
import type { Json, JsonObject } from '../runtime/json.ts';
import { bequestOf } from './bequest.ts';
import type { Memo, ObjectContext, Parts, Peer } from './context.ts';
import { type Instance, isKept, type Properties } from './instance.ts';
import { forHandlers, own } from './properties.ts';
import { redact } from './redact.ts';
import type { LeafType } from './resource-type.ts';
import type { Run } from './run.ts';
import { logEvent } from './status.ts';
import type { StopScope } from './stop.ts';
import { Waiter } from './waiter.ts';

export interface StepOptions {
  /** The step that this one works for, whose status shows its waits and whose turns it shares. */
  readonly within?: Step;
  /** Memo writes do not wait for the disk, because the journal is keeping them together. */
  readonly unflushed?: boolean;
  /** How to make parts. Without it they can only be listed. */
  readonly parts?: (step: Step) => Omit<Parts, 'ids'>;
}

const cannotChangeParts = (): Promise<never> => Promise.reject(new Error('parts cannot be changed from this handler'));
const READ_ONLY_PARTS = { ensure: cannotChangeParts, record: cannotChangeParts, remove: cannotChangeParts };

/** One piece of work on one instance, and the context that its handlers get. */
export class Step {
  readonly run: Run;
  readonly instance: Instance;
  readonly waiter: Waiter;
  /** Runs before each mutating request, ahead of the commit that precedes it. */
  beforeMutation: (() => Promise<void>) | undefined;

  readonly #scope: StopScope;
  readonly #options: StepOptions;
  readonly #turns: Set<string>;
  #context: ObjectContext | undefined;
  #cloud: Cloud | undefined;
  #forgetScope: (() => void) | undefined;

  constructor(run: Run, instance: Instance, options: StepOptions = {}) {
    this.run = run;
    this.instance = instance;
    this.#options = options;
    this.#scope = run.scopeOf(run.tree.stackOf(instance));
    this.waiter = options.within?.waiter ?? new Waiter(run, this.#scope, instance);
    this.#turns = options.within ? options.within.#turns : new Set();
  }

  /** For steps on leaves only. */
  get type(): LeafType {
    return this.run.world.types.of(this.instance) as LeafType;
  }

  get ctx(): ObjectContext {
    this.#context ??= this.#buildContext();
    return this.#context;
  }

  properties({ resolved }: Properties = this.instance.applied): JsonObject {
    return forHandlers(this.type.properties, resolved);
  }

  change(changes: Partial<Instance>): void {
    this.run.tree.change(this.instance, changes);
  }

  /** Does some work on another instance, as part of this step. */
  async on<T>(instance: Instance, work: (step: Step) => Promise<T>): Promise<T> {
    using step = new Step(this.run, instance, { ...this.#options, within: this });
    return await work(step);
  }

  [Symbol.dispose](): void {
    this.#forgetScope?.();
  }

  /** No request can change the cloud until all that was recorded before it is durable, and the claim still holds. */
  #guardedCloud(): Cloud {
    const stop = new AbortController();
    // A handler may have any number of requests under way.
    setMaxListeners(0, stop.signal);
    this.#forgetScope = this.#scope.onStop((reason) => stop.abort(reason));
    return this.run.world.cloud.guarded({
      signal: stop.signal,
      beforeMutation: async () => {
        this.#scope.throwIfStopped();
        await this.beforeMutation?.();
        await this.run.tree.journal.flush();
        await this.run.checkLease();
      },
    });
  }

  async #turn<T>(key: string, work: () => Promise<T>): Promise<T> {
    if (this.#turns.has(key)) return work();
    const { turns } = this.run;
    const end = await (turns.isTaken(key)
      ? this.waiter.during(`its turn at ${key}`, turns.take(key))
      : turns.take(key));
    this.#turns.add(key);
    try {
      this.#scope.throwIfStopped();
      return await work();
    } finally {
      this.#turns.delete(key);
      end();
    }
  }

  #memoOf(instance: Instance): Memo {
    const { tree } = this.run;
    const get = <T extends Json>(key: string): T | undefined => own(instance.memo, key) as T | undefined;
    const set = async (key: string, value: Json | undefined): Promise<void> => {
      tree.change(instance, { memo: { ...instance.memo, [key]: value } });
      if (!this.#options.unflushed) await tree.journal.flush();
    };
    const once = async <T extends Json>(key: string, make: () => T | Promise<T>): Promise<T> => {
      if (get(key) === undefined) await set(key, await make());
      return get(key) as T;
    };
    return { get, set, once };
  }

  #staysInCloud(instance: Instance | undefined): boolean {
    return instance !== undefined && (isKept(instance) || this.#staysInCloud(this.run.tree.above(instance)));
  }

  #peer(instance: Instance): Peer {
    const { tree, world } = this.run;
    const { name, implementation: type, stackId, physicalId: id, action, status, finishedAt } = instance;
    const { operation } = tree.root.state;
    const emptying = operation?.verb === 'delete' || (operation?.verb === 'rollback' && !operation.definitionId);
    return {
      ...{ name, type, stackId, id, action, status, finishedAt },
      outgoing: (emptying || tree.isOutgoing(instance)) && !this.#staysInCloud(instance),
      properties: forHandlers(world.types.of(instance).properties, instance.applied.resolved),
      memo: this.#memoOf(instance),
      members: () =>
        (tree.childOf(instance)?.instances() ?? [])
          .filter(({ current }) => current)
          .map((member) => this.#peer(member)),
      reconverge: () => tree.markStale(instance),
    };
  }

  #buildContext(): ObjectContext {
    const { run, instance, waiter } = this;
    const { tree, world } = run;
    const node = tree.stackOf(instance);
    const { id, name, rootId, projectId } = node.state;
    const cloud = (): Cloud => {
      this.#cloud ??= this.#guardedCloud();
      return this.#cloud;
    };
    const peer = (found: Instance | undefined): Peer | undefined => found && this.#peer(found);
    const partIds = (): Map<string, string> =>
      new Map(
        [...tree.partsOf(instance)].flatMap(([key, { physicalId }]) =>
          physicalId ? [[key, physicalId] as const] : [],
        ),
      );
    return {
      get id() {
        return instance.physicalId as string;
      },
      get metadata() {
        return instance.metadata;
      },
      get cloud() {
        return cloud();
      },
      name: instance.name,
      physicalName: instance.physicalName,
      marker: instance.marker,
      stack: { id, name, rootId, projectId },
      clock: world.clock,
      random: world.random,
      host: world.host,
      memo: this.#memoOf(instance),
      parts: { ...(this.#options.parts?.(this) ?? READ_ONLY_PARTS), ids: partIds },
      until: (what, probe, options) => waiter.until(what, probe, options),
      // An outage goes back to the engine, which knows whether the request may be sent again.
      retry: (what, passes, call) => waiter.retry(what, (error) => !isOutage(error) && passes(error), call),
      sleepUntil: (what, time) => waiter.sleepUntil(what, time),
      turn: (key, work) => this.#turn(key, work),
      lookup: async (kind, nameOrId) => (isOwnId(run, nameOrId) ? nameOrId : run.lookups.find(cloud(), kind, nameOrId)),
      peer: (reference) => peer(tree.byHandle(reference)),
      sibling: (sibling) => peer(node.current(sibling)),
      bequest: () => bequestOf(run.blueprint, run.binding(node), instance.name),
      note: (message) =>
        logEvent(
          run,
          instance.owner ? (tree.above(instance) as Instance) : instance,
          redact(message, run.secrets(instance)),
        ),
    };
  }
}

/** An id that this tree got from the cloud needs no looking up. */
export const isOwnId = ({ tree }: Run, text: string): boolean =>
  tree
    .withHandle(text)
    .some(
      ({ physicalId, physicalName, ownership }) =>
        physicalId === text && text !== physicalName && ownership !== 'external',
    );
