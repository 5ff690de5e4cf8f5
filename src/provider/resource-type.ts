import type { Cloud } from '../openstack/cloud.ts';
import type { Lookup } from '../openstack/find.ts';
import type { Json, JsonObject } from '../runtime/json.ts';
import { toPlain } from '../template/value/plain.ts';
import type { Value } from '../template/value/value.ts';
import type { CompositeType } from './composite-type.ts';
import type { Context, ObjectContext, Pending } from './context.ts';
import type { Discover } from './discovery.ts';
import type { FoundLabel, Label } from './labels.ts';
import type { Ordering } from './ordering.ts';
import type { Props, PropsOf } from './schema-builders.ts';
import type { AttributeSchema, Draft, PreflightContext, Problem, TypeSchema } from './type-schema.ts';

export type * from './type-schema.ts';

export type Awaitable<T> = T | Promise<T>;

export interface Attribute<P, Live> extends AttributeSchema {
  /**
   * `read` fetches the live object, once for all attributes. A result of `undefined` is shown as null. `keys` are those
   * that the template goes on to select, which only a `live` attribute may take into account.
   */
  get(from: {
    ctx: ObjectContext;
    properties: P;
    read(): Promise<Live>;
    keys?: readonly Value[];
  }): Awaitable<Json | undefined | Exact>;
}

/** Wraps an attribute's result where key order, integer versus float, or secrecy must be kept. */
export class Exact {
  readonly value: Value;

  constructor(value: Value) {
    this.value = value;
  }

  toJSON(): Json {
    return toPlain(this.value) ?? null;
  }
}

export interface Change<P> {
  /** The properties last applied. After an interrupted update the live object may be anywhere between the two. */
  readonly before: P;
  readonly after: P;
  /** The properties that differ, that an interrupted update touched, or that have drifted. */
  readonly changed: ReadonlySet<keyof P & string>;
  /** The targets of interrupted updates, oldest first. The handler must also undo what they left behind. */
  readonly attempted: readonly P[];
  /** The change brings a snapshot's copy back, which must be done even if the properties are as they were. */
  readonly restores?: boolean;
  /**
   * The request came through Heat's API, and no resource needs what this one provides. Where Heat leaves an object
   * unlike a new one, the handler should then do the same.
   */
  readonly followsHeat?: boolean;
}

/** What a change means for the object. Each field is a reason that the plan shows. */
export interface Assessment {
  /** Why this change cannot be made in place, although the schema allows it. */
  readonly replace?: string;
  /** The changed properties that only have another spelling, and so need no replacement. */
  readonly respelled?: readonly string[];
  /** Run `update` even if no property has changed. */
  readonly update?: boolean;
  /** Why the change cannot be made at all. */
  readonly refuse?: string;
  readonly dataLoss?: string;
  readonly downtime?: string;
  /** Why a rollback could not undo the change (a volume cannot shrink). */
  readonly irreversible?: string;
}

export interface Signal {
  /** A signal that is delivered twice has the same id both times. */
  readonly id: string;
  readonly payload: Json;
}

/** The handlers for suspending and resuming a stack. */
export interface Suspension<P = JsonObject> {
  suspend(ctx: ObjectContext, properties: P): Promise<void>;
  resume(ctx: ObjectContext, properties: P): Promise<void>;
}

/** The handlers for stack snapshots, in a type whose objects hold data. */
export interface Snapshots<P = JsonObject> {
  /** Copies the object's data, and returns a record that identifies the copy. `tag` marks the copy, and is the same on a retry. */
  create(ctx: ObjectContext, properties: P, tag: string): Promise<JsonObject | undefined>;
  /** Deletes the copy. If it returns `pending(…)`, the delete of a stack calls it again until it does not. */
  delete(cloud: Cloud, snapshot: JsonObject): Promise<Pending | undefined> | Promise<void>;
  /** The property changes that make the object start from the copy. `undefined` removes a property. */
  restoredProperties?(snapshot: JsonObject, properties: P): JsonObject;
  /** True if `update` can make those changes. Otherwise a restore replaces the object. */
  restoresInPlace?(snapshot: JsonObject): boolean;
}

/** The handlers for an object that `external_id` names, in a type that needs more than `read` for it. */
export interface External<P = JsonObject> {
  /** Runs in every plan. It only reads. */
  check(world: PreflightContext, id: string, properties: Draft<P>): Promise<readonly Problem[]>;
  /** Runs once, before the object is first read. It must not change the cloud. */
  attach(ctx: ObjectContext, properties: P): Promise<void>;
}

/** The handlers for signals. */
export interface Signals<P = JsonObject> {
  /**
   * Applies a signal and returns the text of its event. It must not wait. Its memo writes, those to peers too, are
   * committed together with the signal's removal from the inbox, so each signal counts once.
   */
  receive(ctx: ObjectContext, properties: P, signal: Signal): Awaitable<string | undefined>;
  /** Returns the reason if the payload is not acceptable. Called before the signal is acknowledged. */
  refuse?(payload: Json, properties: P): string | undefined;
  /**
   * `receive` may call the cloud. It then runs outside that commit, so after a crash it can get the same signal again,
   * and must use the signal's id to act only once.
   */
  readonly idempotent?: boolean;
  /** Accept signals even while the resource is suspended or being deleted. */
  readonly inAnyState?: boolean;
}

/** A resource type with a lifecycle of its own. Handlers read the live object and do what is missing. */
export interface LeafType<P = JsonObject, Live = unknown> extends TypeSchema<P> {
  readonly kind: 'leaf';
  readonly attributes: Readonly<Record<string, Attribute<P, Live>>>;
  /** The type changes nothing but its memo, so it needs no recovery and its steps do not wait for a commit. */
  readonly local?: boolean;
  /**
   * The object cannot carry a marker and is identified by its properties (an attachment, a key pair). `recover` is
   * then also called before the first request, and an object that it finds at that point belongs to somebody else.
   */
  readonly naturalKey?: boolean;
  /** A `local` type that only waits. Importing it, with any id, records that the wait is over. */
  readonly importsAsDone?: boolean;
  /** The type uses `ctx.inheritedEnvironment()`, and is updated when that changes. */
  readonly inherits?: boolean;

  /** The ids of all objects that earlier creates made. Compare the marker on each: services ignore some filters. */
  recover?(ctx: Context, properties: P): Promise<readonly string[]>;
  /**
   * For an object that only its properties identify (a route, an association): the ids of those that exist as described,
   * whoever made them. `brazier recover` asks this. With `naturalKey`, the default is the `recover` handler.
   */
  locate?(ctx: Context, properties: P): Promise<readonly string[]>;
  /** Ends with the one request that makes the object, and returns its id. Later requests belong in `ready`. */
  create(ctx: Context, properties: P): Awaitable<string>;
  /** Runs once the id is stored: completes the object and waits for it. Returning it saves a read for attributes. */
  ready?(ctx: ObjectContext, properties: P): Promise<Live | undefined> | Promise<void>;
  update?(ctx: ObjectContext, change: Change<P>): Promise<Live | undefined> | Promise<void>;
  /** Gets the stored properties, and ends when the object is gone. An object that is already gone is not an error. */
  delete?(ctx: ObjectContext, properties: P): Promise<void>;
  /** The live object as the `show` attribute gives it, without markers; `undefined` if it is gone. */
  read?(ctx: ObjectContext, properties: P): Promise<Live | undefined>;
  /**
   * The live values of properties, for drift detection. Where a live value means the same as the property, return the
   * property's own value. Properties that are left out of the result, or that the template does not set, are not compared.
   */
  observe?(live: Live, properties: P, ctx: ObjectContext): Awaitable<{ readonly [K in keyof P]?: unknown }>;
  /** Why the live object is not fit for use (a server in ERROR). */
  unhealthy?(live: Live): string | undefined;
  /** Something about the live object that its owner should know, but that no property controls: a stopped server. */
  notice?(live: Live): string | undefined;
  /**
   * For a type whose `create` only chooses an id, and whose object is made when it is first needed: true until then. No
   * id is shown meanwhile, and the resource can be adopted without one.
   */
  isDormant?(memo: JsonObject): boolean;
  /** The value of `get_resource`, if it is not the id. */
  reference?(ctx: ObjectContext, properties: P): Awaitable<string>;
  /** The value of `get_resource` is a secret, and is masked like one. */
  readonly secretReference?: boolean;
  /** Reads attributes that the schema cannot list (a deployment's outputs). Throws for a wrong name. */
  otherAttribute?(ctx: ObjectContext, properties: P, name: string): Awaitable<Json | undefined>;

  /** Judges a change that the schema allows in place, or an update with no change. Pure: `plan` and `up` both call it. */
  assess?(change: { before: P; after: Draft<P>; changed: ReadonlySet<keyof P & string>; memo: JsonObject }): Assessment;
  /**
   * What deleting the object destroys for good, for the plan's warning. `released` are the keys from `ordering.holds` that
   * another object takes over first.
   */
  dataLoss?(properties: P, released?: readonly string[]): string | undefined;
  /** How much of each quota the object uses, by keys such as `nova.cores`. */
  usage?(cloud: Cloud, properties: Draft<P>): Awaitable<Readonly<Record<string, number>>>;

  /** What the cloud requires of the order in which objects of this type are changed. */
  readonly ordering?: Ordering<P>;

  /**
   * Records what else belongs to an object that another engine made. `entry` is the resource's abandon data, whose
   * `resource_data` is in the memo already. It must not change the cloud.
   */
  adopt?(ctx: ObjectContext, properties: P, entry: JsonObject): Promise<void>;
  /**
   * Writes a label on the object, or removes Brazier's label and marker if it is `undefined`. It never displaces a
   * user's value. A type with this handler gets `ctx.label`, to send with its create.
   */
  relabel?(ctx: ObjectContext, properties: P, label: Label | undefined): Promise<void>;
  /** The label that the object has in the cloud, which `read` leaves out. */
  readLabel?(ctx: ObjectContext, properties: P): Promise<FoundLabel | undefined>;
  /** Copies the object's data before a delete. Only types with this handler accept `deletion_policy: Snapshot`. */
  preserve?(ctx: ObjectContext, properties: P): Promise<void>;
  /** The resource's metadata as the API and guests read it. `declared` is the template's `metadata` section. */
  metadata?(ctx: Context, properties: P, declared: JsonObject): Awaitable<JsonObject>;
  /** Runs when only the resource's `metadata` section has changed. */
  metadataChanged?(ctx: ObjectContext, properties: P): Promise<void>;

  readonly suspension?: Suspension<P>;
  readonly snapshots?: Snapshots<P>;
  readonly signals?: Signals<P>;
  readonly external?: External<P>;
}

export type ResourceType = LeafType | CompositeType;

export type LeafDefinition<S extends Props, Live> = Omit<
  LeafType<PropsOf<S>, Live>,
  'kind' | 'properties' | 'attributes'
> & {
  readonly properties: S;
  readonly attributes?: LeafType<PropsOf<S>, Live>['attributes'];
};

/** Declares a resource type. Handlers' property types are inferred from the schema, and the live type from `read`. */
export function defineResource<S extends Props, Live = unknown>(definition: LeafDefinition<S, Live>): LeafType {
  return { kind: 'leaf', attributes: {}, ...definition } as unknown as LeafType;
}

export type { Lookup };

/** What is left of each quota, by the keys that `usage` uses. Unlimited quotas are left out. */
export type QuotaReader = (cloud: Cloud) => Promise<Readonly<Record<string, number>>>;

/** What one folder of `src/resources`, or one plug-in, contributes. */
export interface ResourceModule {
  readonly types: readonly ResourceType[];
  /** Types that exist only as parts of other resources. No template can name them. */
  readonly parts?: readonly LeafType[];
  /** By kind, such as `nova.flavor`. They serve `refersTo`, `ctx.lookup` and custom constraints. */
  readonly lookups?: Readonly<Record<string, Lookup>>;
  /** By the prefix of their keys, such as `nova`. */
  readonly quotas?: Readonly<Record<string, QuotaReader>>;
  /** Describes the objects that a project already has, for `generate` and `recover`. */
  readonly discover?: Discover;
  /** Types of Heat's that are refused by name, each with the reason. */
  readonly unsupported?: Readonly<Record<string, string>>;
}
