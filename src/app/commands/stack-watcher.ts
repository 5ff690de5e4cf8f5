import { encodeMessage, type Message } from '../../engine/index.ts';
import type { Wakeup } from '../../runtime/wakeup.ts';
import { StoreError } from '../../store/contracts/store.ts';
import type { Session } from '../session.ts';

/** Changes made by another process are not always announced. */
const POLL = 250;

/** Stays with a root stack while waiting for something of it, and does its work if no other process does. */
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

  /** Sees to it that somebody is working on the root. */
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

  /** Until the root may have changed. Throws what kept this process from working on it. */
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

/** Puts a message in the root's inbox, and returns once it has been acted on. */
export async function send(session: Session, rootId: string, message: Message): Promise<void> {
  await untilTaken(session, rootId, await post(session, rootId, message), Number.POSITIVE_INFINITY);
}

/** Whoever signals may read the result next, so it is waited for, but not for long: the message is durable anyway. */
const PATIENCE = 2_000;

export async function sendNotice(session: Session, rootId: string, message: Message): Promise<void> {
  const id = await post(session, rootId, message);
  await untilTaken(session, rootId, id, session.services.clock.now() + PATIENCE).catch(() => undefined);
}
