import { readdirSync, readFileSync, statSync } from 'node:fs';
import http from 'node:http';
import type { RequestOptions } from 'node:https';
import { join } from 'node:path';
import type { ConnectionOptions } from 'node:tls';
import type { buildConnector, Dispatcher } from 'undici';
import { ADDRESS_TIMEOUT, type HttpReply, type HttpRequest, isRead, type Transport } from '../../runtime/transport.ts';
import type { Environment } from '../cloud-files.ts';
import type { TlsConfig } from '../config.ts';
import { CredentialError } from '../errors.ts';
import { proxyFor } from './proxy.ts';

/** Below the five seconds after which Apache closes an idle connection. */
const IDLE_TIMEOUT = 4000;

const CONNECT_OPTIONS = { autoSelectFamily: true, autoSelectFamilyAttemptTimeout: ADDRESS_TIMEOUT };

type RawHeaders = Readonly<Record<string, string | readonly string[] | undefined>>;
type TlsOptions = Pick<ConnectionOptions, 'ca' | 'cert' | 'key' | 'rejectUnauthorized'>;

/** Real HTTP. Node's own client starts fastest, so other libraries are loaded only to go through a proxy. */
export function nodeTransport(config: TlsConfig, env: Environment): Transport {
  const tls = readTlsFiles(config);
  const agents = new Map<string, http.Agent>();
  const proxies = new Map<string, Dispatcher>();
  // Some servers close after each reply without saying so. A change sent into such a connection would have an unknown
  // outcome, so changes use fresh ones until a read has shown that this server keeps them open.
  const keepsConnections = new Set<string>();

  const tlsFor = ({ trust }: HttpRequest): TlsOptions =>
    trust ? { ...tls, ca: trust.ca, rejectUnauthorized: !trust.insecure } : tls;

  function optionsFor(request: HttpRequest): http.RequestOptions {
    return {
      ...tlsFor(request),
      ...CONNECT_OPTIONS,
      ...onTheWire(request),
      method: request.method,
      signal: request.signal,
    };
  }

  async function direct(url: URL, request: HttpRequest, fresh = false): Promise<HttpReply> {
    const client = await clientFor(url);
    const agent = agents.get(url.protocol) ?? new client.Agent({ keepAlive: true, timeout: IDLE_TIMEOUT });
    agents.set(url.protocol, agent);
    const { method, signal } = request;

    const mayReuse = !fresh && (isRead(method) || keepsConnections.has(url.origin));
    const outgoing = client.request(url, { ...optionsFor(request), agent: mayReuse && agent });
    try {
      const reply = await exchange(outgoing, request);
      if (outgoing.reusedSocket) keepsConnections.add(url.origin);
      return reply;
    } catch (error) {
      if (!outgoing.reusedSocket || signal?.aborted) throw error;
      keepsConnections.delete(url.origin);
      if (isRead(method)) return direct(url, request, true);
      throw error;
    }
  }

  async function throughSocks(proxy: string, url: URL, request: HttpRequest): Promise<HttpReply> {
    const { SocksProxyAgent } = await import('socks-proxy-agent');
    const agent = new SocksProxyAgent(proxy, { socketOptions: CONNECT_OPTIONS });
    const { checkServerIdentity } = await import('node:tls');
    const options: RequestOptions = {
      ...optionsFor(request),
      agent,
      // The agent does not pass an IP address on to TLS, which would then check the certificate against "localhost".
      checkServerIdentity: (_host, certificate) =>
        checkServerIdentity(url.hostname.replace(/^\[|\]$/g, ''), certificate),
    };
    const outgoing = (await clientFor(url)).request(url, options);
    return exchange(outgoing, request).catch((error: Error) => {
      if (outgoing.socket) throw error;
      throw Object.assign(new Error(`the SOCKS proxy made no connection: ${error.message}`), { syscall: 'connect' });
    });
  }

  async function proxied(proxy: string, url: URL, request: HttpRequest): Promise<HttpReply> {
    const undici = await import('undici');
    const key = JSON.stringify([proxy, request.trust]);
    const dispatcher =
      proxies.get(key) ??
      new undici.ProxyAgent({
        uri: proxy,
        requestTls: tlsFor(request),
        proxyTls: CONNECT_OPTIONS as buildConnector.BuildOptions,
        proxyTunnel: false,
      });
    proxies.set(key, dispatcher);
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
    if (!proxy) return direct(url, request);
    return /^socks/i.test(proxy) ? throughSocks(proxy, url, request) : proxied(proxy, url, request);
  };
}

async function clientFor({ protocol }: URL): Promise<Pick<typeof http, 'request' | 'Agent'>> {
  return protocol === 'https:' ? (await import('node:https')).default : http;
}

async function exchange(outgoing: http.ClientRequest, request: HttpRequest): Promise<HttpReply> {
  const incoming = await new Promise<http.IncomingMessage>((resolve, reject) => {
    outgoing.on('response', resolve).on('error', reject).end(bodyOf(request));
  });
  return replyOf(incoming.statusCode ?? 0, incoming.headers, incoming);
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

function readPem(path: string): Buffer[] {
  try {
    if (!statSync(path).isDirectory()) return [readFileSync(path)];
    const files = readdirSync(path).map((name) => join(path, name));
    return files
      .filter((file) => statSync(file, { throwIfNoEntry: false })?.isFile())
      .map((file) => readFileSync(file));
  } catch (error) {
    throw new CredentialError(`cannot read ${path}: ${(error as Error).message}`);
  }
}

function readTlsFiles({ caFile, certFile, keyFile = certFile, insecure }: TlsConfig): TlsOptions {
  const [ca, cert, key] = [caFile, certFile, keyFile].map((path) => (path === undefined ? undefined : readPem(path)));
  return { ca, cert, key, rejectUnauthorized: !insecure };
}
