import { readFileSync } from 'node:fs';
import http from 'node:http';
import type { ConnectionOptions } from 'node:tls';
import type { Dispatcher } from 'undici';
import { type HttpReply, type HttpRequest, isRead, type Transport } from '../../runtime/transport.ts';
import type { Environment } from '../cloud-files.ts';
import type { TlsConfig } from '../config.ts';
import { CredentialError } from '../errors.ts';
import { proxyFor } from './proxy.ts';

/** Below the five seconds after which Apache closes an idle connection. */
const IDLE_TIMEOUT = 4000;

type RawHeaders = Readonly<Record<string, string | readonly string[] | undefined>>;
type TlsOptions = Pick<ConnectionOptions, 'ca' | 'cert' | 'key' | 'rejectUnauthorized'>;

/** Real HTTP. Node's own client starts fastest, so undici is loaded only to go through a proxy. */
export function nodeTransport(config: TlsConfig, env: Environment): Transport {
  const tls = readTlsFiles(config);
  const agents = new Map<string, http.Agent>();
  const proxies = new Map<string, Dispatcher>();
  // Some servers close after each reply without saying so. A change sent into such a connection would have an unknown
  // outcome, so changes use fresh ones until a read has shown that this server keeps them open.
  const keepsConnections = new Set<string>();

  async function direct(url: URL, request: HttpRequest, fresh = false): Promise<HttpReply> {
    const client = url.protocol === 'https:' ? (await import('node:https')).default : http;
    const agent = agents.get(url.protocol) ?? new client.Agent({ keepAlive: true, timeout: IDLE_TIMEOUT });
    agents.set(url.protocol, agent);
    const { method, signal } = request;

    const mayReuse = !fresh && (isRead(method) || keepsConnections.has(url.origin));
    const outgoing = client.request(url, { ...tls, ...onTheWire(request), method, signal, agent: mayReuse && agent });
    try {
      const incoming = await new Promise<http.IncomingMessage>((resolve, reject) => {
        outgoing.on('response', resolve).on('error', reject).end(bodyOf(request));
      });
      if (outgoing.reusedSocket) keepsConnections.add(url.origin);
      return await replyOf(incoming.statusCode ?? 0, incoming.headers, incoming);
    } catch (error) {
      if (!outgoing.reusedSocket || signal?.aborted) throw error;
      keepsConnections.delete(url.origin);
      if (isRead(method)) return direct(url, request, true);
      throw error;
    }
  }

  async function proxied(proxy: string, url: URL, request: HttpRequest): Promise<HttpReply> {
    const undici = await import('undici');
    const dispatcher = proxies.get(proxy) ?? new undici.ProxyAgent({ uri: proxy, requestTls: tls, proxyTunnel: false });
    proxies.set(proxy, dispatcher);
    const { method, signal } = request;
    const reply = await undici.request(url, {
      ...onTheWire(request),
      method,
      signal,
      dispatcher,
      body: bodyOf(request),
    });
    return replyOf(reply.statusCode, reply.headers, reply.body);
  }

  return async (request) => {
    const url = new URL(request.url);
    const proxy = proxyFor(url, env);
    return proxy ? proxied(proxy, url, request) : direct(url, request);
  };
}

const bodyOf = ({ body }: HttpRequest): Buffer | undefined => (body === undefined ? undefined : Buffer.from(body));

/** Node treats header text as Latin-1, and Swift's metadata is UTF-8. */
function onTheWire({ headers }: HttpRequest): { headers: Record<string, string> } {
  const encoded = Object.entries(headers).map(([name, value]) => [name, Buffer.from(value).toString('latin1')]);
  return { headers: Object.fromEntries(encoded) };
}

async function replyOf(status: number, raw: RawHeaders, stream: AsyncIterable<Buffer>): Promise<HttpReply> {
  const chunks: Buffer[] = [];
  for await (const chunk of stream) chunks.push(chunk);
  const headers = Object.entries(raw).map(([name, value]) => [name, Buffer.from(String(value), 'latin1').toString()]);
  return { status, headers: Object.fromEntries(headers), body: Buffer.concat(chunks).toString() };
}

function readTlsFiles({ caFile, certFile, keyFile = certFile, insecure }: TlsConfig): TlsOptions {
  const read = (path: string | undefined): Buffer | undefined => {
    try {
      return path === undefined ? undefined : readFileSync(path);
    } catch (error) {
      throw new CredentialError(`cannot read ${path}: ${(error as Error).message}`);
    }
  };
  return { ca: read(caFile), cert: read(certFile), key: read(keyFile), rejectUnauthorized: !insecure };
}
