import type { HttpMethod, Transport, Trust } from '../runtime/transport.ts';
import type { CloudConfig } from './config.ts';

/** The services that can be asked for by name. Any other is given as a `ServiceDefinition`. */
export type ServiceName =
  | 'keystone'
  | 'nova'
  | 'cinder'
  | 'neutron'
  | 'glance'
  | 'octavia'
  | 'designate'
  | 'barbican'
  | 'swift'
  | 'aodh'
  | 'heat';

/** How to find a service in the catalog, and how to ask it for a microversion. */
export interface ServiceDefinition {
  /** For messages: `manila`. */
  readonly name: string;
  /** Its types in the catalog, best first. */
  readonly types: readonly string[];
  /** The API version that paths are relative to. Without one, the catalog's URL is the root. */
  readonly version?: string;
  /** Its name in the standard `OpenStack-API-Version` header. */
  readonly microversions?: string;
  /** A header of its own that takes the bare microversion. */
  readonly microversionHeader?: string;
  /** Headers that every request needs. */
  readonly headers?: Readonly<Record<string, string>>;
  readonly replies?: ReplyShapes;
  /** Matches the message of an error that passes by itself, whatever its status. A read that gets it is tried again. */
  readonly temporaryError?: RegExp;
}

/** How to tell a service's replies from a proxy's, if it sends no request id. Confirm its deletes with a read. */
export interface ReplyShapes {
  /** Every successful JSON reply has one of these fields. */
  readonly fields: readonly string[];
  /** Matches the message of a 404 about an object, and not that of a 404 about a route. */
  readonly notFound: RegExp;
}

export type ServiceRef = ServiceName | ServiceDefinition;

export const nameOfService = (service: ServiceRef): string => (typeof service === 'string' ? service : service.name);

/** Who the credentials turned out to be, and where they point. */
export interface Identity {
  /** Keystone's v3 URL, without a trailing slash. */
  readonly authUrl: string;
  readonly region: string;
  readonly projectId: string;
  readonly projectName: string;
  readonly userId: string;
  readonly userName: string;
  readonly roles: readonly string[];
}

export interface RequestOptions {
  /** A list repeats the key; `undefined` leaves it out. */
  readonly query?: Readonly<Record<string, string | number | boolean | readonly string[] | undefined>>;
  /** Sent as JSON; a string is sent as it is. */
  readonly body?: unknown;
  readonly headers?: Readonly<Record<string, string>>;
  readonly microversion?: string;
  /** Give the reply's body as it came, even if it is JSON. */
  readonly text?: boolean;
}

export interface Reply<T> {
  readonly status: number;
  readonly headers: Readonly<Record<string, string>>;
  /** Parsed if it is JSON, else the text. */
  readonly body: T;
}

/**
 * One service's API. Paths start with a slash and are relative to the versioned root (Neutron: `/networks`).
 * A refusal is a `CloudError`. 401 and 429 are dealt with here, and reads are retried a few times after a 5xx or a
 * dropped connection; a mutating request whose outcome is unknown is never sent again by this layer.
 */
export interface Service {
  request<T>(method: HttpMethod, path: string, options?: RequestOptions): Promise<Reply<T>>;
  get<T>(path: string, options?: RequestOptions): Promise<T>;
  post<T>(path: string, body: unknown, options?: RequestOptions): Promise<T>;
  put<T>(path: string, body?: unknown, options?: RequestOptions): Promise<T>;
  patch<T>(path: string, body: unknown, options?: RequestOptions): Promise<T>;
  delete(path: string, options?: RequestOptions): Promise<void>;
  /** Every item under `key`, following the service's next-page links. */
  list<T>(path: string, key: string, options?: RequestOptions): Promise<T[]>;
  /** The first and last microversion that the endpoint offers. */
  versions(): Promise<{ readonly min: string; readonly max: string }>;
  /** Whether the endpoint offers this microversion. */
  supports(microversion: string): Promise<boolean>;
  /** The versioned root. */
  url(): Promise<string>;
}

/** A request that has not been answered yet, in words for the user. */
export interface PendingRequest {
  /** Follows "waiting for": `Nova to answer GET https://…`. */
  readonly what: string;
  /** Why an earlier attempt at the same request failed. */
  readonly lastAnswer?: string;
}

/** What a caller imposes on every request that is made for it. */
export interface Guard {
  readonly signal?: AbortSignal;
  /** Awaited before each mutating request; throws to forbid it. */
  readonly beforeMutation?: () => void | Promise<void>;
  /** Wraps each wait for the cloud, so that the caller can say what it is waiting for. */
  readonly watch?: <T>(describe: () => PendingRequest, answer: Promise<T>) => Promise<T>;
  /** Masks the caller's secrets in debug lines and in errors' messages. */
  readonly redact?: (text: string) => string;
}

/** How to observe many objects of one kind at once. */
export interface PollSource<T> {
  /** Waiters with the same key share polls: `nova.servers`. */
  readonly key: string;
  /** `undefined` when it is gone. */
  one(cloud: Cloud, id: string): Promise<T | undefined>;
  /** May leave some out, or bring others: what is missing is confirmed with `one`. */
  many(cloud: Cloud, ids: readonly string[]): Promise<ReadonlyMap<string, T>>;
}

/** Another way to reach a cloud than the one that a connection was opened with. */
export interface Route {
  readonly trust: Trust;
  /** Other credentials; by default the same session is used. */
  readonly config?: CloudConfig;
  readonly transport?: Transport;
}

/** One project of one region of one cloud. */
export interface Cloud {
  /** Signs in if that has not happened yet. */
  identity(): Promise<Identity>;
  token(): Promise<string>;
  service(service: ServiceRef): Service;
  /** Whether the catalog has this service in this region. */
  has(service: ServiceRef): Promise<boolean>;
  /** The aliases of Neutron's extensions. */
  networkExtensions(): Promise<ReadonlySet<string>>;
  /** An observation made after this call, shared with all who wait for the same kind of object. */
  poll<T>(source: PollSource<T>, id: string): Promise<T | undefined>;
  /** The same session, with this guard on every request. */
  guarded(guard: Guard): Cloud;
  /** The same credentials in another region. */
  inRegion(region: string): Cloud;
  /** The cloud at the end of a route, with the same guard. One route object keeps one session. */
  via(route: Route): Cloud;
}
