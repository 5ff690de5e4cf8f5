import { lookup } from 'node:dns/promises';
import http, { type IncomingMessage } from 'node:http';
import https from 'node:https';
import { isIP } from 'node:net';
import { CredentialError } from '../../openstack/errors.ts';
import type { HttpRequest, Transport } from '../../runtime/transport.ts';
import { AddressPolicy } from './addresses.ts';

export type Resolver = (host: string) => Promise<readonly string[]>;

export interface OutboundOptions {
  /** Host names, addresses and networks that may be reached although they are not public. */
  readonly allow: readonly string[];
  readonly maxBytes: number;
  /** For the whole exchange: name resolution, redirects and body. */
  readonly timeoutMilliseconds: number;
  readonly resolve?: Resolver;
}

export class OutboundError extends Error {
  override readonly name = 'OutboundError';
}

const systemResolver: Resolver = async (host) => (await lookup(host, { all: true })).map(({ address }) => address);

const MAX_REDIRECTS = 5;

/** Requests to URLs that tenants chose. They are bounded in size and time, and reach only permitted addresses. */
export class Outbound {
  readonly #options: OutboundOptions;
  readonly #policy: AddressPolicy;

  constructor(options: OutboundOptions) {
    this.#options = options;
    this.#policy = new AddressPolicy(options.allow);
  }

  /** The bytes at a URL. Each redirect is checked like the first address. */
  get(address: string): Promise<Buffer> {
    return this.#bounded(async (signal) => {
      let url = parse(address);
      for (let redirects = 0; redirects <= MAX_REDIRECTS; redirects++) {
        const reply = await this.#send(url, { method: 'GET', headers: {}, signal });
        const { statusCode = 0, headers } = reply;
        if (statusCode < 300 || statusCode >= 400 || !headers.location) return this.#read(reply);
        reply.destroy();
        url = parse(headers.location, url);
      }
      throw new OutboundError(`it redirects more than ${MAX_REDIRECTS} times`);
    });
  }

  /** Redirects are not followed. */
  async post(address: string, json: string): Promise<void> {
    const request = { method: 'POST', headers: { 'content-type': 'application/json' }, body: json } as const;
    await this.#bounded(async (signal) => this.#read(await this.#send(parse(address), { ...request, signal })));
  }

  /** For a cloud that a tenant's credentials name. Its client times each request out, and follows redirects through this. */
  readonly transport: Transport = async (request) => {
    try {
      const reply = await this.#send(parse(request.url), request);
      const headers = Object.fromEntries(Object.entries(reply.headers).map(([name, value]) => [name, String(value)]));
      return { status: reply.statusCode ?? 0, headers, body: (await this.#body(reply)).toString() };
    } catch (error) {
      // Any other error counts as an outage, and the request would be repeated until the time-out.
      throw error instanceof OutboundError ? new CredentialError(error.message) : error;
    }
  };

  /** Throws as a request would if the URL is not permitted, without connecting. */
  async check(address: string): Promise<void> {
    await this.#bounded(() => this.#addressesOf(parse(address)));
  }

  async #bounded<T>(work: (signal: AbortSignal) => Promise<T>): Promise<T> {
    const { timeoutMilliseconds } = this.#options;
    const deadline = new AbortController();
    let timer: NodeJS.Timeout | undefined;
    const expiry = new Promise<never>((_, reject) => {
      const late = new OutboundError(`there was no complete answer within ${timeoutMilliseconds / 1000} s`);
      timer = setTimeout(reject, timeoutMilliseconds, late);
    });
    try {
      return await Promise.race([work(deadline.signal), expiry]);
    } catch (error) {
      if (error instanceof OutboundError) throw error;
      throw new OutboundError(`the request failed (${(error as NodeJS.ErrnoException).code ?? 'no connection'})`);
    } finally {
      clearTimeout(timer);
      deadline.abort();
    }
  }

  async #addressesOf(url: URL): Promise<readonly string[]> {
    const host = url.hostname.replace(/^\[|\]$/g, '');
    const addresses = isIP(host) ? [host] : await (this.#options.resolve ?? systemResolver)(host);
    if (addresses.length === 0) throw new OutboundError(`${host} has no address`);
    if (!addresses.every((address) => this.#policy.permits(host, address)))
      throw new OutboundError(`${host} is not a public address, and the server's operator has not allowed it`);
    return addresses;
  }

  async #send(url: URL, { method, headers, body, signal, trust }: Omit<HttpRequest, 'url'>): Promise<IncomingMessage> {
    const addresses = (await this.#addressesOf(url)).map((address) => ({ address, family: isIP(address) }));
    signal?.throwIfAborted();
    const options = {
      method,
      headers: { 'user-agent': 'brazier', ...headers },
      ca: trust?.ca,
      rejectUnauthorized: !trust?.insecure,
      agent: false,
      signal,
      autoSelectFamily: true,
      // Connect to the addresses that were checked, because a second DNS lookup could return others.
      lookup: (_host, _options, found) => setImmediate(found, null, addresses),
    } satisfies https.RequestOptions & { autoSelectFamily: boolean };
    return new Promise((resolve, reject) => {
      (url.protocol === 'https:' ? https : http).request(url, options, resolve).on('error', reject).end(body);
    });
  }

  async #read(reply: IncomingMessage): Promise<Buffer> {
    if ((reply.statusCode ?? 0) >= 300) throw new OutboundError(`the answer was ${reply.statusCode}`);
    return this.#body(reply);
  }

  async #body(reply: IncomingMessage): Promise<Buffer> {
    const { maxBytes } = this.#options;
    const chunks: Buffer[] = [];
    let size = 0;
    for await (const chunk of reply) {
      size += chunk.length;
      if (size > maxBytes) throw new OutboundError(`the answer exceeds maximum allowed size (${maxBytes} bytes)`);
      chunks.push(chunk);
    }
    return Buffer.concat(chunks);
  }
}

function parse(address: string, base?: URL): URL {
  if (!URL.canParse(address, base?.href)) throw new OutboundError('it is not a URL');
  const url = new URL(address, base);
  if (url.protocol !== 'http:' && url.protocol !== 'https:')
    throw new OutboundError(`Invalid URL scheme ${url.protocol.slice(0, -1)}; only http and https are used`);
  return url;
}
