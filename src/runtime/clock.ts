/** Time, injected everywhere so that the whole engine can run in virtual time. */
export interface Clock {
  /** Milliseconds since the Unix epoch. */
  now(): number;
  /** Milliseconds since any fixed moment. Unlike `now`, setting the time does not change it. */
  monotonic?(): number;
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
  monotonic: () => performance.now(),
  sleep: (milliseconds, signal) => abortableSleep((wake) => startTimer(milliseconds, wake), signal),
  during: (work) => work,
};

/**
 * A clock for waiting: it reads `start` now, and from then on counts only time that really passes, however the
 * underlying clock is set. Its readings are comparable with stored times for as long as nobody sets the time.
 */
export function steadyClock(clock: Clock, start: number = clock.now()): Clock {
  const read = (): number => clock.monotonic?.() ?? clock.now();
  let [lastReading, time] = [read(), start];
  const monotonic = (): number => {
    const reading = read();
    time += Math.max(0, reading - lastReading);
    lastReading = reading;
    return time;
  };
  // Without `monotonic`, a step back hides the time that passed around it. A finished sleep proves that it passed.
  const countedSleep: Clock['sleep'] = async (milliseconds, signal) => {
    const due = monotonic() + milliseconds;
    await clock.sleep(milliseconds, signal);
    time = Math.max(monotonic(), due);
  };
  return {
    now: () => Math.floor(monotonic()),
    monotonic,
    sleep: clock.monotonic ? (milliseconds, signal) => clock.sleep(milliseconds, signal) : countedSleep,
    during: (work) => clock.during(work),
  };
}

/** ISO 8601 in UTC, to the second, as Heat writes times. */
export const isoTime = (milliseconds: number): string => new Date(milliseconds).toISOString().replace(/\.\d+Z$/, 'Z');
