import type { PollSource, RequestOptions, ServiceRef } from '../../openstack/cloud.ts';
import type { Json } from '../../runtime/json.ts';
import type { Context, ObjectContext } from '../context.ts';
import type { Awaitable, Change } from '../resource-type.ts';
import type { Body, Fields } from './fields.ts';
import type { Marker } from './markers.ts';

export type Verb = 'create' | 'update' | 'delete';

/** The default type of a live object. */
export type RestObject = Readonly<Record<string, Json>>;

export interface Statuses<Live> {
  /** By default `status`. */
  readonly field?: string;
  readonly ready: readonly string[];
  readonly failed: readonly string[];
  /** Statuses that mean a delete is under way, so that it is not sent again. */
  readonly deleting?: readonly string[];
  /** Statuses that mean a delete has failed, and that sending it again will not help. */
  readonly deleteFailed?: readonly string[];
  /** Statuses that mean the same as a 404. */
  readonly gone?: readonly string[];
  /** The service's explanation of a failed status. */
  reason?(live: Live): string | undefined;
}

/** How a kind of object is reached over HTTP. */
export interface RestDeclaration<P, Live> {
  readonly service: ServiceRef;
  /** The collection. One object is at `PATH/ID`. */
  readonly path: string | ((properties: P, ctx: Context) => Awaitable<string>);
  /** The key that wraps an object in requests and replies; none if they are bare. */
  readonly key?: string;
  /** For messages; by default the key. */
  readonly noun?: string;
  /** The key of the list in a reply; by default the path's last part. */
  readonly listKey?: string;
  /** Added to the path when listing, if the plain list does not show the marker: `/detail`. */
  readonly listSuffix?: string;
  readonly idField?: string;
  /** The part of an id that goes in paths, where ids are URLs. */
  idInPath?(id: string): string;
  readonly microversion?: string | ((ctx: Context, properties: P) => Awaitable<string | undefined>);
  /** `JSON-PATCH` is a PATCH whose body is a list of operations, as in RFC 6902. */
  readonly updateMethod?: 'PUT' | 'PATCH' | 'JSON-PATCH';
  /** Requests are bare, and only replies are wrapped in `key`. */
  readonly bareRequests?: boolean;
  /** The query of each mutating request that needs one. */
  readonly query?: Partial<Record<Verb, RequestOptions['query']>>;

  readonly fields?: Fields<P, Live>;
  readonly marker: Marker;
  /** A `name` that is not set is sent as the generated name, unless this is false. */
  readonly generatesName?: boolean;
  /** Without this, an object is ready as soon as a request is accepted. */
  readonly status?: Statuses<Live>;
  /** Lets all objects of this kind that are being waited for share one list request. */
  readonly poll?: PollSource<Live>;
  /** The service may answer a create before the object can be read, so a 404 in the first minutes means "not yet". */
  readonly appearsLate?: boolean;
  /** The service answers a delete only when the object is gone, so no read has to confirm it. */
  readonly deletesAtOnce?: boolean;

  /** True if a refused request may succeed later, and so is sent again until the deadline. By default: 409 on a delete. */
  isRetryable?(error: unknown, verb: Verb): boolean;
  /** The lock that each mutating request holds, for objects that the service cannot change concurrently: `router:ID`. */
  lockKey?(properties: P, ctx: Context): Awaitable<string | undefined>;
  /** Wraps each attempt at a mutating request, such as to wait for a parent first or to explain an error. */
  around?<T>(send: () => Promise<T>, call: { ctx: Context; properties: P; verb: Verb }): Promise<T>;
  /** Adjusts a request's body before the marker is added. `change` is set for an update, which is skipped if its body is empty. */
  body?(body: Body, call: { ctx: Context; properties: P; change?: Change<P> }): Awaitable<Body>;
  /** Makes further calls (such as for tags) once a created or updated object is ready. Returns the resulting object. */
  finish?(live: Live, call: { ctx: ObjectContext; properties: P; change?: Change<P> }): Promise<Live>;
}
