import { useEffect, useEffectEvent, useState } from 'react';
import { isRetryable, messageOf } from './api.ts';

export interface Load<T> {
  /** The latest answer, which stays while the next is awaited. */
  readonly value?: T;
  readonly error?: string;
  /** True if the error may be gone after `reload`. */
  readonly isRetryable?: boolean;
  readonly busy: boolean;
  reload(): void;
}

/** Loads again whenever `key` changes, once it has been unchanged for `delay` milliseconds. */
export function useLoad<T>(key: unknown, load: (signal: AbortSignal) => Promise<T>, delay = 0): Load<T> {
  const [round, setRound] = useState(0);
  const [result, setResult] = useState<Partial<Load<T>> & { key?: unknown; round?: number }>({});
  const start = useEffectEvent(load);

  useEffect(() => {
    const over = new AbortController();
    const run = async (): Promise<void> => {
      const outcome = await start(over.signal).then(
        (value) => ({ value, error: undefined }),
        (error: unknown) => ({ error: messageOf(error), isRetryable: isRetryable(error) }),
      );
      if (!over.signal.aborted) setResult((last) => ({ ...last, ...outcome, key, round }));
    };
    const timer = setTimeout(run, delay);
    return () => {
      clearTimeout(timer);
      over.abort();
    };
  }, [key, round, delay]);

  const busy = result.key !== key || result.round !== round;
  return { ...result, error: busy ? undefined : result.error, busy, reload: () => setRound(round + 1) };
}

export interface Task {
  readonly busy: boolean;
  readonly error?: string;
  run(work: () => Promise<unknown>): void;
}

/** Work that a click starts. */
export function useTask(): Task {
  const [state, setState] = useState<{ busy: boolean; error?: string }>({ busy: false });
  const run = (work: () => Promise<unknown>): void => {
    if (state.busy) return;
    setState({ busy: true });
    work().then(
      () => setState({ busy: false }),
      (error: unknown) => setState({ busy: false, error: messageOf(error) }),
    );
  };
  return { ...state, run };
}
