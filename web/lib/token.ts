import { useSyncExternalStore } from 'react';

// The token lives in the tab's own storage. A cookie would be sent to every other port of this host too.

const KEY = 'brazier-token';
const listeners = new Set<() => void>();
const signOutListeners = new Set<() => void>();
const otherTabs = new BroadcastChannel(KEY);
let wasRefused = false;

export const getToken = (): string | undefined => sessionStorage.getItem(KEY) ?? undefined;

/** True if the user was signed out because the server rejected the token. */
export const tokenWasRefused = (): boolean => wasRefused;

/** Calls `listener` when the user signs out, in this tab or another. An expired token is not a sign-out. */
export const onSignOut = (listener: () => void): void => void signOutListeners.add(listener);

function store(token: string | undefined, refused = false): void {
  wasRefused = refused;
  if (!token && !refused) for (const listener of signOutListeners) listener();
  if (token) sessionStorage.setItem(KEY, token);
  else sessionStorage.removeItem(KEY);
  for (const listener of listeners) listener();
}

/** Signs every tab in or out. */
export function setToken(token: string | undefined, { refused = false } = {}): void {
  store(token, refused);
  if (!refused) otherTabs.postMessage({ token });
}

function subscribe(listener: () => void): () => void {
  listeners.add(listener);
  return () => listeners.delete(listener);
}

export const useToken = (): string | undefined => useSyncExternalStore(subscribe, getToken);

/** The link that `brazier serve` prints has the secret in its fragment, which no server or proxy sees. */
function takeSecretFromLink(): void {
  const secret = new URLSearchParams(location.hash.slice(1)).get('secret');
  if (!secret) return;
  location.replace('#/');
  setToken(secret);
}

otherTabs.onmessage = ({ data }: MessageEvent<'ask' | { token?: string }>) => {
  if (data !== 'ask') store(data.token);
  else if (getToken()) otherTabs.postMessage({ token: getToken() });
};
addEventListener('hashchange', takeSecretFromLink);
takeSecretFromLink();
if (!getToken()) otherTabs.postMessage('ask');
