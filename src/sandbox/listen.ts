import { once } from 'node:events';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import type { HttpMethod } from '../runtime/transport.ts';
import type { Sandbox } from './sandbox.ts';

const LARGEST_BODY = 64 * 1024 * 1024;

export interface ListeningSandbox {
  /** For `sandbox.credentials(user, url)`. */
  readonly url: string;
  close(): Promise<void>;
}

/** Returns `undefined` if the body is too large. */
async function readBody(request: IncomingMessage): Promise<string | undefined> {
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of request as AsyncIterable<Buffer>) {
    size += chunk.length;
    if (size <= LARGEST_BODY) chunks.push(chunk);
  }
  return size > LARGEST_BODY ? undefined : Buffer.concat(chunks).toString();
}

function replyWithText(response: ServerResponse, status: number, text: string): void {
  response.writeHead(status, { 'content-type': 'text/plain' }).end(`${text}\n`);
}

async function serve(sandbox: Sandbox, request: IncomingMessage, response: ServerResponse): Promise<void> {
  const url = `http://${request.headers.host}${request.url}`;
  if (!request.headers.host || !URL.canParse(url))
    return replyWithText(response, 400, 'The request has no valid address.');
  const body = await readBody(request);
  if (body === undefined)
    return replyWithText(response, 413, `The sandbox takes bodies of up to ${LARGEST_BODY} bytes.`);
  const hungUp = new AbortController();
  response.once('close', () => hungUp.abort());
  const headers = Object.fromEntries(Object.entries(request.headers).map(([name, value]) => [name, String(value)]));
  const method = request.method as HttpMethod;
  const reply = await sandbox.receive({ method, url, headers, body: body || undefined, signal: hungUp.signal });
  response.writeHead(reply.status, reply.headers).end(reply.body);
}

/** Serves the sandbox over HTTP, for ordinary OpenStack clients. Port 0 picks a free port. */
export async function listenSandbox(
  sandbox: Sandbox,
  { host = '127.0.0.1', port = 0 }: { readonly host?: string; readonly port?: number } = {},
): Promise<ListeningSandbox> {
  const server = createServer((request, response) => {
    serve(sandbox, request, response).catch((error: Error & { code?: string }) => {
      const isScriptedLoss = error.code === 'ECONNRESET' || error.code === 'ETIMEDOUT';
      if (isScriptedLoss || response.headersSent) response.destroy();
      else replyWithText(response, 500, error.message);
    });
  });
  await once(server.listen(port, host), 'listening');
  return {
    url: `http://${host.includes(':') ? `[${host}]` : host}:${(server.address() as AddressInfo).port}`,
    async close() {
      const closed = once(server.close(), 'close');
      server.closeAllConnections();
      await closed;
    },
  };
}
