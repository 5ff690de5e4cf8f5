import pg from 'pg';
import { systemClock } from '../../runtime/clock.ts';
import { connectionSettings } from './postgres-pool.ts';

const RECONNECT_MILLISECONDS = 500;

async function listenUntilLost(client: pg.Client, channel: string, signal: AbortSignal): Promise<void> {
  const lost = new Promise<void>((resolve) => client.on('error', () => resolve()).on('end', resolve));
  const stop = (): void => void client.end();
  signal.addEventListener('abort', stop);
  try {
    await client.connect();
    await client.query(`listen ${client.escapeIdentifier(channel)}`);
    await lost;
  } catch {
    // Notices are only hints; reads and writes are what report an unreachable server.
  } finally {
    signal.removeEventListener('abort', stop);
    stop();
  }
}

/** Listens to a channel until aborted, connecting again whenever the server goes away. */
export async function listenToChannel(
  url: string,
  channel: string,
  onPayload: (payload: string) => void,
  signal: AbortSignal,
): Promise<void> {
  while (!signal.aborted) {
    const client = new pg.Client(connectionSettings(url));
    client.on('notification', ({ payload }) => onPayload(payload ?? ''));
    await listenUntilLost(client, channel, signal);
    await systemClock.sleep(RECONNECT_MILLISECONDS, signal).catch(() => undefined);
  }
}
