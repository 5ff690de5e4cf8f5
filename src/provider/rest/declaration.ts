import type { PollSource, ServiceName } from '../../openstack/cloud.ts';
import type { Json } from '../../runtime/json.ts';
import type { Context, ObjectContext } from '../context.ts';
import type { Change } from '../resource-type.ts';
import type { Awaitable, Body, Fields } from './fields.ts';
import type { Marker } from './markers.ts';

export type Verb = 'create' | 'update' | 'delete';

/** A live object of which nothing more is declared. */
export type RestObject = Readonly<Record<string, Json>>;

export interface Statuses<Live> {
  /** By default `status`. */
  readonly field?: string;
  readonly ready: readonly string[];
  readonly failed: readonly string[];
  /** A delete is under way, so it is not sent again. */
  readonly deleting?: readonly string[];
  /** As good as 404. */
  readonly gone?: readonly string[];
  /** The service's own words for a failure. */
  reason?(live: Live): string | undefined;
}

/** How a kind of object is reached over HTTP. */
export interface RestDeclaration<P, Live> {
  readonly service: ServiceName;
  /** The collection. One object is at `PATH/ID`. */
  readonly path: string | ((properties: P, ctx: Context) => Awaitable<string>);
  /** The key that wraps an object in requests and replies; none if they are bare. */
  readonly key?: string;
  /** For messages; by default the key. */
  readonly noun?: string;
  /** The key of a list's reply; by default the path's last part. */
  readonly listKey?: string;
  /** Added to the path for a list that shows the marker: `/detail`. */
  readonly listSuffix?: string;
  readonly idField?: string;
  /** The part of an id that goes in paths, where ids are URLs. */
  idInPath?(id: string): string;
  readonly microversion?: string | ((ctx: Context, properties: P) => Awaitable<string | undefined>);
  readonly updateMethod?: 'PUT' | 'PATCH';

  readonly fields?: Fields<P, Live>;
  readonly marker: Marker;
  /** A `name` that is not set is sent as the generated name, unless this is false. */
  readonly generatesName?: boolean;
  /** Without this, an object is ready as soon as a request is accepted. */
  readonly status?: Statuses<Live>;
  /** Shares the reads of a wait with others of this kind. */
  readonly poll?: PollSource<Live>;
  /** The service answers a delete only when the object is gone, so no read has to confirm it. */
  readonly deletesAtOnce?: boolean;

  /** Whether a refusal passes, so that the request is sent again until the deadline. By default: 409 on a delete. */
  passes?(error: unknown, verb: Verb): boolean;
  /** The key under which mutating requests take turns: `router:ID`. */
  turn?(properties: P, ctx: Context): Awaitable<string | undefined>;
  /** Runs around each try of a mutating request: to await a parent first, or to say more about a refusal. */
  around?<T>(send: () => Promise<T>, call: { ctx: Context; properties: P; verb: Verb }): Promise<T>;
  /** Has the last word on a body, before the marker is added. `change` is there for an update; an empty one is not sent. */
  body?(body: Body, call: { ctx: Context; properties: P; change?: Change<P> }): Awaitable<Body>;
  /** Further calls (tags, say), once a create or update has settled. Returns the object as it then is. */
  finish?(live: Live, call: { ctx: ObjectContext; properties: P; change?: Change<P> }): Promise<Live>;
}
