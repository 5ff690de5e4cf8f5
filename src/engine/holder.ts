import { Bell } from '../runtime/bell.ts';
import type { Clock } from '../runtime/clock.ts';
import type { JsonObject } from '../runtime/json.ts';
import type { Changes, Claim, InboxMessage, Store } from '../store/store.ts';
import type { Blueprint } from './blueprint.ts';
import { type Command, isNotice, type Message, type Notice, takeNotice } from './inbox.ts';
import { Journal } from './journal.ts';
import { Lease } from './lease.ts';
import type { Lookups } from './names.ts';
import { beginOperation, failOperation, runOperation } from './operation.ts';
import { partsOf } from './parts.ts';
import { Run, type World } from './run.ts';
import { deadlineFrom, fromStackRecord, type Operation, type StackState } from './stack-state.ts';
import { Stopped } from './stop.ts';
import { Tree } from './tree.ts';
import { sweep } from './uncertain.ts';

/** What a holder needs from the process that it runs in. */
export interface Workshop {
  readonly store: Store;
  readonly clock: Clock;
  /** Its cloud signs in with the root's stored credential when first used. */
  worldFor(root: StackState): Promise<World>;
  blueprint(definitionId: string): Promise<Blueprint | undefined>;
  /** The names that planning this operation has already looked up. */
  lookupsFor(operationId: string): Lookups | undefined;
  committed(root: StackState, changes: Changes): void;
  /** Ends a credential that no stack needs any more. */
  release(credential: JsonObject | undefined, rootId: string): Promise<void>;
}

const INBOX_POLL = 500;
const SWEEP_EVERY = 5_000;
/** A sweep outside an operation has nobody's deadline to go by. */
const SWEEP_PATIENCE = 5 * 60_000;

/** Holds one root stack's claim: reads its inbox and runs its operations, until there is nothing left to do. */
export class Holder {
  readonly #shop: Workshop;
  readonly #lease: Lease;
  #tree!: Tree;
  #running: { readonly run: Run; readonly done: Promise<void> } | undefined;
  #sweeping: { readonly run: Run; readonly done: Promise<void> } | undefined;
  #sweptAt = 0;
  readonly #bell: Bell;
  #roused = false;
  #leaving = false;
  #fault: unknown;

  constructor(shop: Workshop, claim: Claim, acquiredAt: number) {
    this.#shop = shop;
    this.#bell = new Bell(shop.clock);
    this.#lease = new Lease(shop.store, shop.clock, claim, acquiredAt, (error) => this.#giveUp(error));
  }

  /** Rejects if the state could not be written, or the claim was lost. */
  async hold(): Promise<void> {
    const { store, clock } = this.#shop;
    const { claim } = this.#lease;
    const record = await store.getStack(claim.rootId);
    if (!record) return;
    const root = fromStackRecord(record);
    const commit = async (changes: Changes): Promise<void> => {
      await store.commit(claim, changes);
      this.#shop.committed(root, changes);
    };
    const journal = new Journal({ rootId: root.id, clock, commit, failed: (error) => this.#giveUp(error) });
    this.#tree = await Tree.load(store, root, journal);
    try {
      await this.#work();
      if (!this.#leaving && root.deletedAt !== undefined) await this.#retire();
    } finally {
      this.leave();
      await Promise.all([this.#running?.done, this.#sweeping?.done]);
    }
    await journal.flush();
    if (this.#fault) throw this.#fault;
  }

  /** Makes it look at its inbox now. */
  rouse(): void {
    this.#roused = true;
    this.#bell.ring();
  }

  /** Stops promptly, and leaves the operation for the next holder. */
  leave(): void {
    this.#leaving = true;
    const reason = new Stopped('leaving', 'the worker is stopping');
    this.#running?.run.scope.stop(reason);
    this.#sweeping?.run.scope.stop(reason);
    this.rouse();
  }

  /** A deleted stack keeps its credential for as long as there are markers to look for. */
  async #retire(): Promise<void> {
    const { root, journal, uncertain } = this.#tree;
    const { credential, id } = root.state;
    await journal.flush();
    if (uncertain.size === 0) await this.#shop.release(credential, id);
    this.#tree.changeStack(root, { retiring: undefined, credential: uncertain.size === 0 ? undefined : credential });
  }

  #giveUp(error: unknown): void {
    this.#fault ??= error;
    this.leave();
  }

  async #work(): Promise<void> {
    const { clock, store } = this.#shop;
    const { root, journal, uncertain } = this.#tree;
    let sweptSinceWork = false;
    while (!this.#leaving) {
      this.#roused = false;
      const messages = await store.inbox(root.state.id);
      for (const message of messages) if (!this.#leaving) await this.#take(message);
      if (messages.length > 0) await journal.flush();

      if (!this.#running && !this.#leaving) await this.#startOperation();
      if (this.#running) sweptSinceWork = false;
      const sweepDue = this.#running ? clock.now() - this.#sweptAt >= SWEEP_EVERY : !sweptSinceWork;
      if (uncertain.size > 0 && sweepDue && !this.#sweeping && !this.#leaving) {
        sweptSinceWork = !this.#running;
        await this.#startSweep();
      }
      if (!this.#running && !this.#sweeping && !this.#roused && messages.length === 0) return;

      await this.#lease.keep();
      if (this.#running || this.#sweeping) await this.#bell.wait(INBOX_POLL);
    }
  }

  async #newRun(operation?: Operation): Promise<Run> {
    const { state } = this.#tree.root;
    const blueprint = state.definitionId === undefined ? undefined : await this.#shop.blueprint(state.definitionId);
    return new Run({
      ...{ tree: this.#tree, blueprint, operation, parts: partsOf },
      world: await this.#shop.worldFor(state),
      lookups: operation && this.#shop.lookupsFor(operation.id),
      checkLease: () => this.#lease.check(),
    });
  }

  #inBackground(run: Run, work: Promise<void>, ended: () => void): { run: Run; done: Promise<void> } {
    const done = work
      .catch((error: unknown) => this.#giveUp(error))
      .finally(() => {
        ended();
        this.rouse();
      });
    if (this.#leaving) run.scope.stop(new Stopped('leaving', 'the worker is stopping'));
    return { run, done };
  }

  async #startOperation(): Promise<void> {
    const { state } = this.#tree.root;
    if (!state.operation && state.stale) {
      const run = await this.#newRun();
      this.#tree.changeStack(this.#tree.root, { stale: undefined });
      const deadline = deadlineFrom(this.#shop.clock.now(), state.timeoutMinutes);
      const due = [...this.#tree.instances.values()].some(({ stale }) => stale);
      if (due) beginOperation(run, { id: run.world.random.uuid(), verb: 'adjust', deadline });
    }
    if (!state.operation || state.parked !== undefined) return;
    const run = await this.#newRun(state.operation);
    this.#running = this.#inBackground(run, runOperation(run), () => {
      this.#running = undefined;
    });
  }

  async #startSweep(): Promise<void> {
    const { clock } = this.#shop;
    const run = await this.#newRun();
    const timer = new AbortController();
    clock.sleep(SWEEP_PATIENCE, timer.signal).then(
      () => run.scope.stop(new Stopped('timeout', 'the sweep took too long')),
      () => undefined,
    );
    this.#sweeping = this.#inBackground(run, sweep(run), () => {
      timer.abort();
      this.#sweeping = undefined;
      this.#sweptAt = clock.now();
    });
  }

  async #take({ id, body }: InboxMessage): Promise<void> {
    const { journal } = this.#tree;
    const message = body as unknown as Message;
    if (isNotice(message)) return this.#takeNotice(id, message);
    const outdated = (): boolean =>
      message.kind === 'cancel' && message.operationId !== this.#tree.root.state.operation?.id;
    if (!outdated()) {
      this.#running?.run.scope.stop(new Stopped('superseded', 'another request came'));
      await this.#running?.done;
      if (this.#leaving) return;
      if (!outdated()) this.#obey(message, await this.#newRun());
    }
    journal.acknowledge(id);
  }

  async #takeNotice(id: number, notice: Notice): Promise<void> {
    const { journal, root } = this.#tree;
    const run = await this.#newRun();
    await journal.together(async () => {
      await takeNotice(run, notice);
      if (root.state.outputs) this.#tree.changeStack(root, { outputs: undefined });
      journal.acknowledge(id);
    });
    for (const wake of this.#running?.run.wakers ?? []) wake();
  }

  #obey(command: Command, run: Run): void {
    const tree = this.#tree;
    const { state } = tree.root;
    if (state.deletedAt !== undefined) return;
    tree.changeStack(tree.root, command.settings);
    if (command.kind === 'operate') {
      // Scaling that was cut short is taken up again afterwards.
      for (const instance of state.operation?.verb === 'adjust' ? tree.instances.values() : []) {
        if (instance.status === 'IN_PROGRESS' && tree.childOf(instance)) tree.markStale(instance);
      }
      beginOperation(run, command.operation, command.documents);
    } else if (state.operation && command.kind === 'cancel') {
      failOperation(
        run,
        state.operation,
        new Stopped('cancelled', `Stack ${state.action} cancelled`),
        command.rollback,
      );
    } else if (state.operation && command.kind === 'continue') {
      const deadline = deadlineFrom(this.#shop.clock.now(), state.timeoutMinutes);
      const operation = { ...state.operation, deadline };
      tree.changeStack(tree.root, { operation, parked: undefined, reason: `Stack ${state.action} started` });
    }
  }
}
