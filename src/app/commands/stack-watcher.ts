import { encodeMessage, type Message, takeRefusal } from '../../engine/index.ts';
import type { Wakeup } from '../../runtime/wakeup.ts';
import { StoreError } from '../../store/contracts/store.ts';
import { refuseFor } from '../errors.ts';
import type { Session } from '../session.ts';

/** Changes that another process makes are not always announced, so the state is also polled. */
const POLL = 250;

/** Waits for a root stack to change, and runs its worker in this process if no other process does. */
export class StackWatcher implements Disposable {
  readonly #session: Session;
  readonly #rootId: string;
  readonly #wakeup: Wakeup & Disposable;
  readonly #signal: AbortSignal | undefined;
  readonly #notify = (): void => this.#wakeup.notify();
  #work: Promise<void> | undefined;
  #fault: unknown;

  constructor(session: Session, rootId: string, signal?: AbortSignal) {
    this.#session = session;
    this.#rootId = rootId;
    this.#wakeup = session.pool.listen(rootId);
    this.#signal = signal;
    signal?.addEventListener('abort', this.#notify);
  }

  ensureWorker(): void {
    if (this.#work) return;
    this.#work = this.#session.pool.dispatch(this.#rootId).then(
      () => {
        this.#work = undefined;
      },
      (error: unknown) => {
        this.#fault = error;
        this.#notify();
      },
    );
  }

  /** Waits until the root may have changed. Throws the error that stopped this process from working on it. */
  async pause(): Promise<void> {
    this.#signal?.throwIfAborted();
    await this.#wakeup.wait(POLL);
    this.#signal?.throwIfAborted();
    if (this.#fault) throw this.#fault;
    if (this.#session.pool.closed)
      throw new StoreError('Brazier is stopping; the operation is left for the next worker.');
  }

  [Symbol.dispose](): void {
    this.#signal?.removeEventListener('abort', this.#notify);
    this.#wakeup[Symbol.dispose]();
  }
}

async function untilTaken(session: Session, rootId: string, messageId: number, deadline: number): Promise<void> {
  using watcher = new StackWatcher(session, rootId);
  do {
    watcher.ensureWorker();
    await watcher.pause();
    if (!(await session.store.inbox(rootId)).some(({ id }) => id === messageId)) return;
  } while (session.services.clock.now() < deadline);
}

const post = ({ store }: Session, rootId: string, message: Message): Promise<number> =>
  store.post(rootId, encodeMessage(message));

/** Puts a message in the root's inbox, and returns once the worker has accepted it. Throws the worker's refusal. */
export async function send(session: Session, rootId: string, message: Message): Promise<void> {
  const messageId = await post(session, rootId, message);
  await untilTaken(session, rootId, messageId, Number.POSITIVE_INFINITY);
  refuseFor(await takeRefusal(session.store, rootId, messageId));
}

/**
 * The sender of a signal may read its result next, so it waits this long for the worker. The signal is durable anyway.
 */
const PATIENCE = 2_000;

export async function sendNotice(session: Session, rootId: string, message: Message): Promise<void> {
  const id = await post(session, rootId, message);
  await untilTaken(session, rootId, id, session.services.clock.now() + PATIENCE).catch(() => undefined);
}
