import { useEffect, useState, useSyncExternalStore } from 'react';
import type { Delta } from '../../src/api/dashboard/protocol.ts';
import { isRetryable, messageOf, send } from './api.ts';
import type { Load } from './use-load.ts';

const RETRY_MILLISECONDS = 1500;
/** Three missed heartbeats mean that the connection is dead. */
const SILENCE_MILLISECONDS = 30_000;

/** `EventSource` cannot send the token's header, so the stream is read here. Returns when it ends. */
async function read<Frame>(path: string, signal: AbortSignal, onFrame: (frame: Frame) => void): Promise<void> {
  const { body } = await send(path, { signal });
  const reader = (body as NonNullable<typeof body>).pipeThrough(new TextDecoderStream()).getReader();
  for (let rest = ''; ; ) {
    const watchdog = setTimeout(() => reader.cancel(), SILENCE_MILLISECONDS);
    const { value } = await reader
      .read()
      .catch(() => ({ value: undefined }))
      .finally(() => clearTimeout(watchdog));
    if (value === undefined) return;
    const events = (rest + value).split('\n\n');
    rest = events.pop() ?? '';
    for (const event of events) if (event.startsWith('data: ')) onFrame(JSON.parse(event.slice('data: '.length)));
  }
}

function watchVisibility(listener: () => void): () => void {
  document.addEventListener('visibilitychange', listener);
  return () => document.removeEventListener('visibilitychange', listener);
}

/** Follows pushed frames, and reconnects. A hidden tab disconnects, because a browser has only six connections to a host. */
export function useFeed<Frame, State>(
  path: string,
  fold: (state: State | undefined, frame: Frame) => State,
): Load<State> {
  const [result, setResult] = useState<{ value?: State; error?: string }>({});
  const [round, setRound] = useState(0);
  const isHidden = useSyncExternalStore(watchVisibility, () => document.hidden);

  // biome-ignore lint/correctness/useExhaustiveDependencies: a new round is a request to connect again
  useEffect(() => {
    if (isHidden) return;
    const over = new AbortController();
    const follow = async (): Promise<void> => {
      while (!over.signal.aborted) {
        let state: State | undefined;
        const failure = await read<Frame>(path, over.signal, (frame) => {
          state = fold(state, frame);
          setResult({ value: state });
        }).catch((error: unknown) => error);
        if (over.signal.aborted) return;
        const error = messageOf(failure ?? 'The connection was lost.');
        if (!isRetryable(failure)) return setResult({ error });
        setResult(({ value }) => ({ value, error }));
        await new Promise((wake) => setTimeout(wake, RETRY_MILLISECONDS));
      }
    };
    void follow();
    return () => over.abort();
  }, [path, fold, isHidden, round]);

  return { ...result, busy: false, reload: () => setRound(round + 1) };
}

export function applyDelta<T>(items: ReadonlyMap<string, T> | undefined, delta: Delta<T>): ReadonlyMap<string, T> {
  if (items && delta.changed.length + delta.removed.length === 0) return items;
  const next = new Map([...(items ?? []), ...delta.changed]);
  for (const key of delta.removed) next.delete(key);
  return next;
}
