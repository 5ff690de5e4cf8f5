import { Stopped } from '../../provider/stopped.ts';
import type { Clock } from '../../runtime/clock.ts';
import type { JsonObject } from '../../runtime/json.ts';
import { Wakeup } from '../../runtime/wakeup.ts';
import type { Changes, InboxMessage, LeaseToken, Store } from '../../store/contracts/store.ts';
import { sweep } from '../apply/create-recovery.ts';
import { beginOperation, failOperation, runOperation } from '../apply/operation.ts';
import { partsOf } from '../apply/parts.ts';
import type { Lookups } from '../source/lookups.ts';
import type { ParsedSource } from '../source/parsed-source.ts';
import { Journal } from '../state/journal.ts';
import { deadlineFrom, fromStackRecord, type Operation, type StackState } from '../state/stack-state.ts';
import { Tree } from '../state/tree.ts';
import { Run, type StackServices } from '../step/run.ts';
import { type Command, isNotice, type Message, type Notice, takeNotice } from './inbox.ts';
import { Lease } from './lease.ts';

/** What a holder needs from the process that it runs in. */
export interface EngineServices {
  readonly store: Store;
  readonly clock: Clock;
  /** Its cloud signs in with the root's stored credential when first used. */
  forWorker(root: StackState): Promise<StackServices>;
  parsedSource(definitionId: string): Promise<ParsedSource | undefined>;
  /** The names that planning this operation has already looked up. */
  lookupsFor(operationId: string): Lookups | undefined;
  committed(root: StackState, changes: Changes): void;
  /** Ends a credential that no stack needs any more. */
  release(credential: JsonObject | undefined, rootId: string): Promise<void>;
  failed(error: unknown, rootId: string | undefined): void;
}

const INBOX_POLL = 500;
const SWEEP_EVERY = 5_000;
/** A sweep outside an operation has nobody's deadline to go by. */
const SWEEP_PATIENCE = 5 * 60_000;

/** Holds one root stack's claim: reads its inbox and runs its operations, until there is nothing left to do. */
export class StackWorker {
  readonly #services: EngineServices;
  readonly #lease: Lease;
  #tree!: Tree;
  #running: { readonly run: Run; readonly done: Promise<void> } | undefined;
  #sweeping: { readonly run: Run; readonly done: Promise<void> } | undefined;
  #sweptAt = 0;
  readonly #wakeup: Wakeup;
  #woken = false;
  #stopping = false;
  #fault: unknown;

  constructor(services: EngineServices, claim: LeaseToken, acquiredAt: number) {
    this.#services = services;
    this.#wakeup = new Wakeup(services.clock);
    this.#lease = new Lease(services.store, services.clock, claim, acquiredAt, (error) => this.#fail(error));
  }

  /** Rejects if the state could not be written, or the claim was lost. */
  async run(): Promise<void> {
    const { store, clock } = this.#services;
    const { claim } = this.#lease;
    const record = await store.getStack(claim.rootId);
    if (!record) return;
    const root = fromStackRecord(record);
    const commit = async (changes: Changes): Promise<void> => {
      await store.commit(claim, changes);
      this.#services.committed(root, changes);
    };
    const journal = new Journal({ rootId: root.id, clock, commit, failed: (error) => this.#fail(error) });
    this.#tree = await Tree.load(store, root, journal);
    try {
      await this.#work();
      if (!this.#stopping && root.deletedAt !== undefined) await this.#releaseCredential();
    } finally {
      this.stop();
      await Promise.all([this.#running?.done, this.#sweeping?.done]);
    }
    await journal.flush();
    if (this.#fault) throw this.#fault;
  }

  /** Makes it look at its inbox now. */
  wake(): void {
    this.#woken = true;
    this.#wakeup.notify();
  }

  /** Stops promptly, and leaves the operation for the next holder. */
  stop(): void {
    this.#stopping = true;
    const reason = new Stopped('leaving', 'the worker is stopping');
    this.#running?.run.scope.stop(reason);
    this.#sweeping?.run.scope.stop(reason);
    this.wake();
  }

  /** A deleted stack keeps its credential for as long as there are markers to look for. */
  async #releaseCredential(): Promise<void> {
    const { root, journal, uncertain } = this.#tree;
    const { credential, id } = root.state;
    await journal.flush();
    if (uncertain.size === 0) await this.#services.release(credential, id);
    this.#tree.changeStack(root, { retiring: undefined, credential: uncertain.size === 0 ? undefined : credential });
  }

  #fail(error: unknown): void {
    this.#fault ??= error;
    this.stop();
  }

  async #work(): Promise<void> {
    const { clock, store } = this.#services;
    const { root, journal, uncertain } = this.#tree;
    let sweptSinceWork = false;
    while (!this.#stopping) {
      this.#woken = false;
      const messages = await store.inbox(root.state.id);
      for (const message of messages) if (!this.#stopping) await this.#take(message);
      if (messages.length > 0) await journal.flush();

      if (!this.#running && !this.#stopping) await this.#startOperation();
      if (this.#running) sweptSinceWork = false;
      const sweepDue = this.#running ? clock.now() - this.#sweptAt >= SWEEP_EVERY : !sweptSinceWork;
      if (uncertain.size > 0 && sweepDue && !this.#sweeping && !this.#stopping) {
        sweptSinceWork = !this.#running;
        await this.#startSweep();
      }
      if (!this.#running && !this.#sweeping && !this.#woken && messages.length === 0) return;

      await this.#lease.keep();
      if (this.#running || this.#sweeping) await this.#wakeup.wait(INBOX_POLL);
    }
  }

  async #newRun(operation?: Operation): Promise<Run> {
    const { state } = this.#tree.root;
    const parsedSource =
      state.definitionId === undefined ? undefined : await this.#services.parsedSource(state.definitionId);
    return new Run({
      tree: this.#tree,
      parsedSource,
      operation,
      parts: partsOf,
      services: await this.#services.forWorker(state),
      lookups: operation && this.#services.lookupsFor(operation.id),
      checkLease: () => this.#lease.check(),
    });
  }

  #inBackground(run: Run, work: Promise<void>, ended: () => void): { run: Run; done: Promise<void> } {
    const done = work
      .catch((error: unknown) => this.#fail(error))
      .finally(() => {
        ended();
        this.wake();
      });
    if (this.#stopping) run.scope.stop(new Stopped('leaving', 'the worker is stopping'));
    return { run, done };
  }

  async #startOperation(): Promise<void> {
    const { state } = this.#tree.root;
    if (!state.operation && state.stale) {
      const run = await this.#newRun();
      this.#tree.changeStack(this.#tree.root, { stale: undefined });
      const deadline = deadlineFrom(this.#services.clock.now(), state.timeoutMinutes);
      const due = [...this.#tree.instances.values()].some(({ stale }) => stale);
      if (due) beginOperation(run, { id: run.services.random.uuid(), verb: 'adjust', deadline });
    }
    if (!state.operation || state.parked !== undefined) return;
    const run = await this.#newRun(state.operation);
    this.#running = this.#inBackground(run, runOperation(run), () => {
      this.#running = undefined;
    });
  }

  async #startSweep(): Promise<void> {
    const { clock } = this.#services;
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
      if (this.#stopping) return;
      if (!outdated()) this.#applyCommand(message, await this.#newRun());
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

  #applyCommand(command: Command, run: Run): void {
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
      const deadline = deadlineFrom(this.#services.clock.now(), state.timeoutMinutes);
      const operation = { ...state.operation, deadline };
      tree.changeStack(tree.root, { operation, parked: undefined, reason: `Stack ${state.action} started` });
    }
  }
}
