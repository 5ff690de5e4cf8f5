import { UsageError } from './exit.ts';

/** `HOST:PORT`, `[IPV6]:PORT`, or a bare port on loopback. */
export function parseListenAddress(text: string, flag = '--listen'): { host: string; port: number } {
  const [, bracketed, named, port] = /^(?:(?:\[([^\]]+)\]|([^:]*)):)?(\d{1,5})$/.exec(text) ?? [];
  if (port === undefined || Number(port) > 65_535) {
    throw new UsageError(`${flag} takes HOST:PORT, such as 127.0.0.1:8800, not "${text}".`);
  }
  return { host: bracketed ?? (named || '127.0.0.1'), port: Number(port) };
}
