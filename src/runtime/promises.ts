/** Rejects with the signal's reason when it aborts. The work itself goes on, for others who wait for it. */
export function unlessAborted<T>(work: Promise<T>, signal: AbortSignal | undefined): Promise<T> {
  if (!signal) return work;
  return new Promise((resolve, reject) => {
    const abort = (): void => reject(signal.reason);
    if (signal.aborted) abort();
    else signal.addEventListener('abort', abort, { once: true });
    work.then(resolve, reject).finally(() => signal.removeEventListener('abort', abort));
  });
}

/** A `Map`, a `WeakMap` or an `LRUCache`. */
interface PromiseCache<K, T> {
  get(key: K): Promise<T> | undefined;
  set(key: K, value: Promise<T>): unknown;
  delete(key: K): unknown;
}

/** The key's promise, computed once for all who ask. A rejected promise is dropped, so the next call tries again. */
export function memoized<K, T>(cache: PromiseCache<K, T>, key: K, compute: () => Promise<T>): Promise<T> {
  const known = cache.get(key);
  if (known) return known;
  const computed = compute();
  cache.set(key, computed);
  computed.catch(() => cache.get(key) === computed && cache.delete(key));
  return computed;
}

/** `memoized` for a single value. */
export function once<T>(compute: () => Promise<T>): () => Promise<T> {
  const cache = new Map<null, Promise<T>>();
  return () => memoized(cache, null, compute);
}
