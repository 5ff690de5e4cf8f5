import { memoized } from '../runtime/promises.ts';
import type { HttpMethod, HttpReply } from '../runtime/transport.ts';
import { definitionOf } from './catalog.ts';
import type { Guard, Reply, RequestOptions, Service, ServiceDefinition, ServiceRef } from './cloud.ts';
import { hasStatus } from './errors.ts';
import { type Call, foreignReply } from './http/sender.ts';
import { allPages } from './pages.ts';
import type { Region } from './region.ts';
import type { Token } from './session.ts';
import { discoverVersions, isWithin, type VersionRange } from './versions.ts';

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
    const first = this.#callOf('GET', await this.#urlOf(path, options), options);
    return allPages(
      first.url,
      key,
      (url) => this.#send('GET', url, options),
      (status) => foreignReply(first, status, `without a list of ${key || 'objects'}`),
    );
  }

  async supports(microversion: string): Promise<boolean> {
    return isWithin(microversion, await this.versions());
  }

  async versions(): Promise<VersionRange> {
    const root = await this.url();
    const { versions } = this.#region;
    const shared = new HttpService(this.#service, this.#region, { watch: this.#region.requests.watch });
    const { microversions, microversionHeader } = this.#service;
    const range = memoized(versions, root, () =>
      discoverVersions(root, (microversions ?? microversionHeader) !== undefined, async (url) => {
        return (await shared.#send<object | undefined>('GET', url, {})).body;
      }),
    );
    return this.#region.requests.waitFor(range, this.#guard);
  }

  async url(): Promise<string> {
    return (await this.#region.catalog(this.#guard)).require(this.#service);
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
    const call = this.#callOf(method, url, options);
    const sendWith = (token: Token): Promise<HttpReply> =>
      sender.send({ ...call, headers: { 'x-auth-token': token.id, ...call.headers } });
    const token = await session.token(this.#guard);
    const reply = await sendWith(token).catch(async (error: unknown) => {
      if (!hasStatus(error, 401) || 'x-auth-token' in call.headers) throw error;
      return sendWith(await session.replace(token, this.#guard));
    });
    return {
      status: reply.status,
      headers: reply.headers,
      body: (options.text ? reply.body : bodyOf(call, reply)) as T,
    };
  }

  #callOf(method: HttpMethod, url: string, options: RequestOptions): Call {
    const body =
      options.body === undefined || typeof options.body === 'string' ? options.body : JSON.stringify(options.body);
    const { name: service, replies, temporaryError } = this.#service;
    return { service, replies, temporaryError, guard: this.#guard, method, url, body, headers: this.#headers(options) };
  }

  #headers({ body, headers = {}, microversion }: RequestOptions): Record<string, string> {
    const { microversions: family, microversionHeader } = this.#service;
    return {
      accept: 'application/json',
      'user-agent': 'brazier',
      ...this.#service.headers,
      ...(body !== undefined && { 'content-type': typeof body === 'string' ? 'text/plain' : 'application/json' }),
      ...(microversion && family && { 'openstack-api-version': `${family} ${microversion}` }),
      ...(microversion && microversionHeader && { [microversionHeader]: microversion }),
      ...Object.fromEntries(Object.entries(headers).map(([name, value]) => [name.toLowerCase(), value])),
    };
  }
}

function bodyOf(call: Call, { status, headers, body }: HttpReply): unknown {
  if (body === '') return undefined;
  if (!(headers['content-type'] ?? 'json').includes('json')) return body;
  try {
    return JSON.parse(body);
  } catch {
    // A stored object is whatever its owner put there.
    if (call.service === 'swift' || !headers['content-type']) return body;
    throw foreignReply(call, status, 'with a body that is not the JSON that it claims to be');
  }
}
