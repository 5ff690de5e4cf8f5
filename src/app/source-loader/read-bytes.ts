import { createReadStream } from 'node:fs';
import { fileURLToPath } from 'node:url';

/** Gives the bytes at a `file:`, `http:` or `https:` URL. It may stop reading once it has more than `maxBytes`. */
export type Read = (url: URL, maxBytes: number) => Promise<Uint8Array>;

export interface Readers {
  /** Reads the files that the user named. */
  readonly forArguments: Read;
  /** Reads the files that templates and environments name. */
  readonly forReferences: Read;
}

/** A read that is not allowed, as opposed to one that failed and might succeed later. */
export class RefusedRead extends Error {}

const TIMEOUT_MILLISECONDS = 30_000;

const CAUSES: Readonly<Record<string, string>> = {
  ENOENT: 'there is no such file',
  ENOTDIR: 'there is no such file',
  EISDIR: 'it is a folder',
  EACCES: 'permission is denied',
};

/** Why a read failed, in a few words. */
export function causeOf(error: unknown): string {
  const { code, message, cause } = error as NodeJS.ErrnoException;
  return CAUSES[code ?? ''] ?? (cause instanceof Error ? causeOf(cause) : message || String(code));
}

async function collect(chunks: AsyncIterable<Uint8Array>, maxBytes: number): Promise<Uint8Array> {
  const parts: Uint8Array[] = [];
  let length = 0;
  for await (const chunk of chunks) {
    parts.push(chunk);
    length += chunk.length;
    if (length > maxBytes) break;
  }
  return Buffer.concat(parts);
}

export const readUrl: Read = async (url, maxBytes) => {
  if (url.protocol !== 'http:' && url.protocol !== 'https:') throw new Error(`${url.protocol} URLs cannot be read`);
  const { EnvHttpProxyAgent, fetch } = await import('undici');
  const dispatcher = new EnvHttpProxyAgent({ headersTimeout: TIMEOUT_MILLISECONDS, bodyTimeout: TIMEOUT_MILLISECONDS });
  try {
    const reply = await fetch(url, { dispatcher });
    if (!reply.ok) throw new Error(`the server answered ${reply.status} ${reply.statusText}`.trim());
    return reply.body ? await collect(reply.body, maxBytes) : new Uint8Array();
  } finally {
    await dispatcher.destroy();
  }
};

/** Reads from texts in memory, keyed by their paths below `/`, and passes web addresses on to `readRemote`. */
export const readFromMemory =
  (files: ReadonlyMap<string, string>, readRemote: Read = readUrl): Read =>
  async (url, maxBytes) => {
    if (url.protocol !== 'file:') return readRemote(url, maxBytes);
    const text = files.get(fileURLToPath(url).slice(1));
    if (text === undefined) throw new Error(CAUSES.ENOENT);
    return Buffer.from(text);
  };

export const readPathOrUrl: Read = (url, maxBytes) =>
  url.protocol === 'file:' ? collect(createReadStream(fileURLToPath(url)), maxBytes) : readUrl(url, maxBytes);
