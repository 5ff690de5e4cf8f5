/** Time, injected everywhere so that the whole engine can run in virtual time. */
export interface Clock {
  /** Milliseconds since the Unix epoch. */
  now(): number;
  /** Rejects with the signal's reason when aborted. Zero yields to whatever else is ready. */
  sleep(milliseconds: number, signal?: AbortSignal): Promise<void>;
  /** Wraps real I/O (a socket, a dynamic import), during which virtual time must stand still. */
  during<T>(work: Promise<T>): Promise<T>;
}

/** Builds a cancellable sleep from a function that starts a timer and returns how to stop it. */
export function abortableSleep(start: (wake: () => void) => () => void, signal?: AbortSignal): Promise<void> {
  return new Promise((resolve, reject) => {
    if (signal?.aborted) return reject(signal.reason);
    const abort = (): void => {
      stop();
      reject(signal?.reason);
    };
    const stop = start(() => {
      signal?.removeEventListener('abort', abort);
      resolve();
    });
    signal?.addEventListener('abort', abort, { once: true });
  });
}

// A longer timer fires at once in Node.
const LONGEST_TIMER = 2 ** 31 - 1;

function startTimer(milliseconds: number, wake: () => void): () => void {
  if (milliseconds <= 0) {
    const immediate = setImmediate(wake);
    return () => clearImmediate(immediate);
  }
  let timer: NodeJS.Timeout;
  const arm = (left: number): void => {
    timer = left > LONGEST_TIMER ? setTimeout(arm, LONGEST_TIMER, left - LONGEST_TIMER) : setTimeout(wake, left);
  };
  arm(milliseconds);
  return () => clearTimeout(timer);
}

export const systemClock: Clock = {
  now: () => Date.now(),
  sleep: (milliseconds, signal) => abortableSleep((wake) => startTimer(milliseconds, wake), signal),
  during: (work) => work,
};

/** ISO 8601 in UTC, to the second, as Heat writes times. */
export const isoTime = (milliseconds: number): string => new Date(milliseconds).toISOString().replace(/\.\d+Z$/, 'Z');
