import type { HttpMethod, HttpReply } from '../runtime/transport.ts';
import { definitionOf } from './catalog.ts';
import type { Guard, Reply, RequestOptions, Service, ServiceDefinition, ServiceRef } from './cloud.ts';
import { hasStatus } from './errors.ts';
import { type Call, failure } from './http/sender.ts';
import { allPages } from './pages.ts';
import type { Region } from './region.ts';
import type { Token } from './session.ts';
import { unlessAborted } from './shared-work.ts';
import { discoverVersions, isWithin } from './versions.ts';

/** One service of one region, under one guard. */
export class HttpService implements Service {
  readonly #service: ServiceDefinition;
  readonly #region: Region;
  readonly #guard: Guard;

  constructor(service: ServiceRef, region: Region, guard: Guard) {
    this.#service = definitionOf(service);
    this.#region = region;
    this.#guard = guard;
  }

  async request<T>(method: HttpMethod, path: string, options: RequestOptions = {}): Promise<Reply<T>> {
    return this.#send(method, await this.#urlOf(path, options), options);
  }

  async get<T>(path: string, options?: RequestOptions): Promise<T> {
    return (await this.request<T>('GET', path, options)).body;
  }

  async post<T>(path: string, body: unknown, options?: RequestOptions): Promise<T> {
    return (await this.request<T>('POST', path, { ...options, body })).body;
  }

  async put<T>(path: string, body?: unknown, options?: RequestOptions): Promise<T> {
    return (await this.request<T>('PUT', path, { ...options, body })).body;
  }

  async patch<T>(path: string, body: unknown, options?: RequestOptions): Promise<T> {
    return (await this.request<T>('PATCH', path, { ...options, body })).body;
  }

  async delete(path: string, options?: RequestOptions): Promise<void> {
    await this.request('DELETE', path, options);
  }

  async list<T>(path: string, key: string, options: RequestOptions = {}): Promise<T[]> {
    return allPages(this.#service.name, await this.#urlOf(path, options), key, (url) =>
      this.#send('GET', url, options),
    );
  }

  async supports(microversion: string): Promise<boolean> {
    const root = await this.url();
    const unguarded = new HttpService(this.#service, this.#region, {});
    const { microversions, microversionHeader } = this.#service;
    const range = this.#region.versions.get(root, () =>
      discoverVersions(root, (microversions ?? microversionHeader) !== undefined, async (url) => {
        return (await unguarded.#send<object | undefined>('GET', url, {})).body;
      }),
    );
    return isWithin(microversion, await unlessAborted(range, this.#guard.signal));
  }

  async url(): Promise<string> {
    return (await unlessAborted(this.#region.catalog(), this.#guard.signal)).require(this.#service);
  }

  async #urlOf(path: string, { query = {} }: RequestOptions): Promise<string> {
    const pairs = Object.entries(query).flatMap(([key, value]) =>
      [value ?? []].flat().map((each) => `${encodeURIComponent(key)}=${encodeURIComponent(each)}`),
    );
    const separator = path.includes('?') ? '&' : '?';
    return `${await this.url()}${path}${pairs.length > 0 ? separator : ''}${pairs.join('&')}`;
  }

  async #send<T>(method: HttpMethod, url: string, options: RequestOptions): Promise<Reply<T>> {
    const { session, sender } = this.#region;
    const { signal } = this.#guard;
    const body =
      options.body === undefined || typeof options.body === 'string' ? options.body : JSON.stringify(options.body);
    const call: Call = { service: this.#service.name, method, url, body, headers: this.#headers(options) };
    const sendWith = (token: Token): Promise<HttpReply> =>
      sender.send({ ...call, headers: { 'x-auth-token': token.id, ...call.headers } }, this.#guard);
    const token = await unlessAborted(session.token(), signal);
    const reply = await sendWith(token).catch(async (error: unknown) => {
      if (!hasStatus(error, 401) || 'x-auth-token' in call.headers) throw error;
      return sendWith(await unlessAborted(session.replace(token), signal));
    });
    return {
      status: reply.status,
      headers: reply.headers,
      body: (options.text ? reply.body : bodyOf(call, reply)) as T,
    };
  }

  #headers({ body, headers = {}, microversion }: RequestOptions): Record<string, string> {
    const { microversions: family, microversionHeader } = this.#service;
    return {
      accept: 'application/json',
      'user-agent': 'brazier',
      ...(body !== undefined && { 'content-type': typeof body === 'string' ? 'text/plain' : 'application/json' }),
      ...(microversion && family && { 'openstack-api-version': `${family} ${microversion}` }),
      ...(microversion && microversionHeader && { [microversionHeader]: microversion }),
      ...Object.fromEntries(Object.entries(headers).map(([name, value]) => [name.toLowerCase(), value])),
    };
  }
}

function bodyOf(call: Call, { headers, body }: HttpReply): unknown {
  if (body === '') return undefined;
  if (!(headers['content-type'] ?? 'json').includes('json')) return body;
  try {
    return JSON.parse(body);
  } catch {
    // A stored object is whatever its owner put there.
    if (call.service === 'swift' || !headers['content-type']) return body;
    throw failure(call, { status: 0, reason: 'its reply is not the JSON that it claims to be' });
  }
}
