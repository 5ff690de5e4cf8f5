import { listenForGuests } from '../api/guest/listener.ts';
import type { Brazier } from '../app/brazier.ts';
import { UsageError } from './exit.ts';
import { parseListenAddress } from './listen-address.ts';
import type { Settings } from './settings.ts';

function addressOf(url: string): string {
  const { protocol, hostname, port, pathname } = new URL(url);
  if (protocol === 'http:' && pathname === '/') return `${hostname}:${port || 80}`;
  throw new UsageError(
    'A --signal-url with https or a path needs a proxy: say with --signal-listen where that sends to.',
  );
}

/** Answers guests while the command runs. Returns how to stop. */
export async function listenForSignals(
  { guestAuthenticator }: Brazier,
  { limits }: Settings,
  url: string,
  listen?: string,
): Promise<() => Promise<void>> {
  const address = listen ?? addressOf(url);
  return listenForGuests(
    { guestAuthenticator, limits, url: () => url },
    parseListenAddress(address, '--signal-listen'),
  ).catch((error: NodeJS.ErrnoException) => {
    throw new UsageError(
      `Cannot listen for signals on ${address} (${error.code}); --signal-listen names another address.`,
    );
  });
}
