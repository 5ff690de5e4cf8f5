import { Stopped } from '../../provider/stopped.ts';
import { Wakeup } from '../../runtime/wakeup.ts';
import type { Changes, InboxMessage, LeaseToken } from '../../store/contracts/store.ts';
import { sweep } from '../apply/create-recovery.ts';
import { runOperation } from '../apply/operation.ts';
import { OperationRun } from '../apply/operation-run.ts';
import { beginOperation } from '../apply/operation-status.ts';
import { partsOf } from '../apply/parts.ts';
import { makeOffer, offerIsOpen, settleOffer } from '../apply/transfer.ts';
import { Lookups } from '../source/lookups.ts';
import { RecordError } from '../state/codec/codec.ts';
import { REFUSAL, type RefusalReason, refusalCodec, refusalIdOf } from '../state/codec/documents.ts';
import { decodeMessage } from '../state/codec/message.ts';
import { fromStackRecord } from '../state/codec/stack.ts';
import { Journal } from '../state/journal.ts';
import { type Command, isNotice, type Message, type Notice } from '../state/messages.ts';
import { deadlineFrom } from '../state/operation.ts';
import { isBusy } from '../state/stack-state.ts';
import { Tree } from '../state/tree.ts';
import { type ReaderOptions, StackReader } from '../step/stack-reader.ts';
import { applyCommand, obstacleToCommand, refusalOfCommand, reserveClaims } from './admission.ts';
import type { EngineServices } from './engine-services.ts';
import { Lease } from './lease.ts';
import { callsCloud, takeNotice } from './notices.ts';
import { inProgress } from './preconditions.ts';
import { changeProtection } from './protect.ts';

interface BackgroundWork {
  readonly run: StackReader;
  readonly done: Promise<void>;
}

const INBOX_POLL = 500;
const SWEEP_EVERY = 5_000;
/** The time-out of a sweep, which has no operation's deadline to go by. */
const SWEEP_PATIENCE = 5 * 60_000;

/** Works on one root stack under its lease: reads its inbox and runs its operations, until nothing is left to do. */
export class StackWorker {
  readonly #services: EngineServices;
  readonly #lease: Lease;
  readonly #dispatch: (rootId: string) => void;
  #tree!: Tree;
  #running: BackgroundWork | undefined;
  #sweeping: BackgroundWork | undefined;
  #sweptAt = 0;
  readonly #wakeup: Wakeup;
  #woken = false;
  #stopping = false;
  #fault: unknown;

  constructor(services: EngineServices, token: LeaseToken, acquiredAt: number, dispatch: (rootId: string) => void) {
    this.#dispatch = dispatch;
    this.#services = services;
    this.#wakeup = new Wakeup(services.clock);
    this.#lease = new Lease(services.store, services.clock, token, acquiredAt, (error) => this.#fail(error));
  }

  /** Rejects if the state could not be written, or the lease was lost. */
  async run(): Promise<void> {
    const { store, clock } = this.#services;
    const { token } = this.#lease;
    const record = await store.getStack(token.rootId);
    if (!record) return;
    const root = fromStackRecord(record);
    const commit = async (changes: Changes): Promise<void> => {
      await store.commit(token, changes);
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

  /** Makes the worker read its inbox now. */
  wake(): void {
    this.#woken = true;
    this.#wakeup.notify();
  }

  /** Stops promptly, and leaves the operation for the next worker. */
  stop(): void {
    this.#stopping = true;
    const reason = new Stopped('leaving', 'the worker is stopping');
    this.#running?.run.scope.stop(reason);
    this.#sweeping?.run.scope.stop(reason);
    this.wake();
  }

  /** A deleted stack keeps its credential for as long as there are markers to look for. */
  async #releaseCredential(): Promise<void> {
    const { root, journal, unansweredCreates } = this.#tree;
    const { credential, id } = root.state;
    await journal.flush();
    if (unansweredCreates.size === 0) await this.#services.release(credential, id);
    this.#tree.changeStack(root, {
      releasingCredential: undefined,
      credential: unansweredCreates.size === 0 ? undefined : credential,
    });
  }

  #fail(error: unknown): void {
    this.#fault ??= error;
    this.stop();
  }

  async #work(): Promise<void> {
    const { clock, store } = this.#services;
    const { root, journal, unansweredCreates } = this.#tree;
    let sweptSinceWork = false;
    while (!this.#stopping) {
      this.#woken = false;
      const messages = await store.inbox(root.state.id);
      for (const message of messages) if (!this.#stopping) await this.#take(message);
      if (messages.length > 0) await journal.flush();

      if (!this.#running && !this.#stopping) await this.#startOperation();
      if (this.#running) sweptSinceWork = false;
      const sweepDue = this.#running ? clock.now() - this.#sweptAt >= SWEEP_EVERY : !sweptSinceWork;
      if (unansweredCreates.size > 0 && sweepDue && !this.#sweeping && !this.#stopping) {
        sweptSinceWork = !this.#running;
        await this.#startSweep();
      }
      if (!this.#running && !this.#sweeping && !this.#woken && messages.length === 0) return;

      await this.#lease.keep();
      if (this.#running || this.#sweeping) await this.#wakeup.wait(INBOX_POLL);
    }
  }

  async #readerOptions(): Promise<ReaderOptions> {
    const { state } = this.#tree.root;
    return {
      tree: this.#tree,
      parsedSource:
        state.definitionId === undefined ? undefined : await this.#services.parsedSource(state.definitionId),
      services: await this.#services.forWorker(state),
      checkLease: () => this.#lease.check(),
    };
  }

  async #newReader(): Promise<StackReader> {
    return new StackReader(await this.#readerOptions());
  }

  #inBackground(run: StackReader, work: Promise<void>, ended: () => void): BackgroundWork {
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
    if (state.offer) await settleOffer(await this.#newReader());
    if (!state.operation && !state.offer && state.scalingDue) {
      const run = await this.#newReader();
      this.#tree.changeStack(this.#tree.root, { scalingDue: undefined });
      const deadline = deadlineFrom(this.#services.clock.now(), state.timeoutMinutes);
      const due = [...this.#tree.instances.values()].some(({ scalingDue }) => scalingDue);
      if (due) beginOperation(run, { id: run.services.random.uuid(), verb: 'scale', deadline });
    }
    if (!state.operation || state.parked !== undefined) return;
    const { operation } = state;
    const options = await this.#readerOptions();
    const lookups = new Lookups(options.services.types, operation.lookups);
    const run = new OperationRun({ ...options, operation, lookups, parts: partsOf, dispatch: this.#dispatch });
    this.#running = this.#inBackground(run, runOperation(run), () => {
      this.#running = undefined;
    });
  }

  async #startSweep(): Promise<void> {
    const { clock } = this.#services;
    const run = await this.#newReader();
    const cancelTimer = run.scope.stopAfter(clock, SWEEP_PATIENCE, new Stopped('timeout', 'the sweep took too long'));
    this.#sweeping = this.#inBackground(run, sweep(run), () => {
      cancelTimer();
      this.#sweeping = undefined;
      this.#sweptAt = clock.now();
    });
  }

  async #take(stored: InboxMessage): Promise<void> {
    let message: Message;
    try {
      message = decodeMessage(stored);
    } catch (error) {
      if (!(error instanceof RecordError)) throw error;
      return this.#answer(stored.id, {
        kind: 'not-supported',
        message: `A worker refused the request. ${error.message}`,
      });
    }
    if (isNotice(message)) return this.#takeNotice(stored.id, message);
    const run = await this.#newReader();
    await settleOffer(run);
    switch (message.kind) {
      case 'protect':
        return this.#answer(stored.id, offerIsOpen(this.#tree.root.state) ?? changeProtection(run, message));
      case 'offer':
        return this.#answer(stored.id, await makeOffer(run, message.offer, message.revision));
      case 'settle':
        return this.#answer(stored.id);
      default:
        return this.#takeCommand(stored.id, run, message);
    }
  }

  /** The answer is committed together with the command's effect, so that each command counts once. */
  #answer(messageId: number, refusal?: RefusalReason): void {
    const tree = this.#tree;
    if (refusal) {
      const id = refusalIdOf(tree.root.state.id, messageId);
      tree.journal.saveDocument(tree.document(REFUSAL, id, refusalCodec.encode(refusal)));
    }
    tree.journal.acknowledge(messageId);
  }

  async #takeCommand(id: number, run: StackReader, command: Command): Promise<void> {
    const { root, journal } = this.#tree;
    const conflict = await reserveClaims(run, command);
    const refusal = refusalOfCommand(run, command) ?? conflict;
    if (refusal) {
      if (command.kind === 'operate' && command.operation.claims && !root.state.operation?.claims)
        journal.releaseReservations();
      return this.#answer(id, await refusal);
    }
    this.#running?.run.scope.stop(new Stopped('superseded', 'another request came'));
    await this.#running?.done;
    if (this.#stopping) return;
    // The operation may have reached its end while it was being stopped.
    const obstacle = obstacleToCommand(this.#tree, command);
    if (!obstacle) applyCommand(run, command);
    this.#answer(id, obstacle);
  }

  async #takeNotice(id: number, notice: Notice): Promise<void> {
    const { journal, root } = this.#tree;
    const run = await this.#newReader();
    if (notice.kind === 'mark' && isBusy(root.state)) return this.#answer(id, inProgress(root.state));
    const isTakenFirst = callsCloud(run, notice);
    if (isTakenFirst) await takeNotice(run, notice);
    await journal.together(async () => {
      if (!isTakenFirst) await takeNotice(run, notice);
      if (root.state.outputs) this.#tree.changeStack(root, { outputs: undefined });
      this.#answer(id);
    });
    for (const wake of this.#running?.run.wakers ?? []) wake();
  }
}
