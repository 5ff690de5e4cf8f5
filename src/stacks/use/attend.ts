import type { Message } from '../../engine/inbox.ts';
import type { Bell } from '../../runtime/bell.ts';
import type { JsonObject } from '../../runtime/json.ts';
import { StoreError } from '../../store/store.ts';
import type { Session } from './session.ts';

/** Changes made by another process are not always announced. */
const POLL = 250;

/** Stays with a root stack while waiting for something of it, and does its work if no other process does. */
export class Attendance implements Disposable {
  readonly #session: Session;
  readonly #rootId: string;
  readonly #bell: Bell & Disposable;
  readonly #signal: AbortSignal | undefined;
  readonly #ring = (): void => this.#bell.ring();
  #work: Promise<void> | undefined;
  #fault: unknown;

  constructor(session: Session, rootId: string, signal?: AbortSignal) {
    this.#session = session;
    this.#rootId = rootId;
    this.#bell = session.crew.listen(rootId);
    this.#signal = signal;
    signal?.addEventListener('abort', this.#ring);
  }

  /** Sees to it that somebody is working on the root. */
  take(): void {
    if (this.#work) return;
    this.#work = this.#session.crew.call(this.#rootId).then(
      () => {
        this.#work = undefined;
      },
      (error: unknown) => {
        this.#fault = error;
        this.#ring();
      },
    );
  }

  /** Until the root may have changed. Throws what kept this process from working on it. */
  async pause(): Promise<void> {
    this.#signal?.throwIfAborted();
    await this.#bell.wait(POLL);
    this.#signal?.throwIfAborted();
    if (this.#fault) throw this.#fault;
    if (this.#session.crew.closed)
      throw new StoreError('Brazier is stopping; the operation is left for the next worker.');
  }

  [Symbol.dispose](): void {
    this.#signal?.removeEventListener('abort', this.#ring);
    this.#bell[Symbol.dispose]();
  }
}

async function untilTaken(session: Session, rootId: string, messageId: number, deadline: number): Promise<void> {
  using attendance = new Attendance(session, rootId);
  do {
    attendance.take();
    await attendance.pause();
    if (!(await session.store.inbox(rootId)).some(({ id }) => id === messageId)) return;
  } while (session.shop.clock.now() < deadline);
}

const post = ({ store }: Session, rootId: string, message: Message): Promise<number> =>
  store.post(rootId, message as unknown as JsonObject);

/** Puts a message in the root's inbox, and returns once it has been acted on. */
export async function send(session: Session, rootId: string, message: Message): Promise<void> {
  await untilTaken(session, rootId, await post(session, rootId, message), Number.POSITIVE_INFINITY);
}

/** Whoever signals may read the result next, so it is waited for, but not for long: the message is durable anyway. */
const PATIENCE = 2_000;

export async function leave(session: Session, rootId: string, message: Message): Promise<void> {
  const id = await post(session, rootId, message);
  await untilTaken(session, rootId, id, session.shop.clock.now() + PATIENCE).catch(() => undefined);
}
