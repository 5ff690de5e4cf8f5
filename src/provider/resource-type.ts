import type { Cloud, ServiceName } from '../openstack/cloud.ts';
import type { Json, JsonObject } from '../runtime/json.ts';
import type { PropertySchemas, SupportStatus, Translation } from '../template/schema/schema.ts';
import { toPlain } from '../template/value/plain.ts';
import type { Value } from '../template/value/value.ts';
import type { CompositeType } from './composite-type.ts';
import type { Context, InheritedEnvironment, ObjectContext } from './context.ts';
import type { Host } from './host.ts';
import type { Props, PropsOf } from './schema-builders.ts';

type Awaitable<T> = T | Promise<T>;

/** Properties before anything exists: what is not known yet is `undefined`, at any depth, and names are not yet ids. */
export type Draft<P> = P extends Value
  ? P
  : P extends readonly (infer Item)[]
    ? readonly (Draft<Item> | undefined)[]
    : P extends object
      ? { readonly [K in keyof P]?: Draft<P[K]> }
      : P;

export interface Problem {
  readonly message: string;
  /** The property at fault. */
  readonly path?: readonly (string | number)[];
  readonly severity?: 'warning';
  /** Clients know the message by heart, so the resource's name is not put before it. */
  readonly verbatim?: boolean;
}

export interface Presence {
  /** Whether the template set this property to something, known yet or not. A default does not count. */
  has(...path: (string | number)[]): boolean;
  /** False where a value is not known yet, and so may still turn out to be anything, even null. */
  known(...path: (string | number)[]): boolean;
}

export interface Links {
  /** Keys such as `subnet-of:NETWORK`. A resource is made after, and deleted before, those that provide what it needs. */
  readonly provides?: readonly string[];
  readonly needs?: readonly string[];
}

export interface LinkView {
  /** What `get_resource` of this resource stands for while links are worked out. */
  readonly self: string;
  /** The type and draft properties of the sibling that such a stand-in names. */
  peer(reference: string | undefined): { readonly type: string; readonly properties: JsonObject } | undefined;
}

/** The other resources of a template. */
export interface Siblings extends Pick<LinkView, 'peer'> {
  has(name: string): boolean;
  /** Given if the resource is about to be created or changed. */
  readonly host?: Host;
}

export interface AttributeSchema {
  readonly doc: string;
  readonly type?: 'string' | 'integer' | 'number' | 'boolean' | 'list' | 'map';
  readonly support?: SupportStatus;
  /** Read each time it is shown, never reused. */
  readonly live?: boolean;
  readonly secret?: boolean;
  /** A URL that leads back here, so it cannot be used where nothing listens. */
  readonly callback?: boolean;
}

/** What leaves and composites share. */
export interface TypeSchema<P = JsonObject> {
  readonly type: string;
  readonly doc: string;
  readonly support?: SupportStatus;
  /** The type to use instead, named in a warning. */
  readonly successor?: string;
  /** An older name of this very type: a resource that moves from it to this one is not replaced. */
  readonly formerName?: string;
  /** A limit of this implementation, or of what it was proven against, for the type reference. */
  readonly caveat?: string;
  readonly service?: ServiceName;
  /** Neutron extensions that the cloud must have. */
  readonly extensions?: readonly string[];
  readonly properties: PropertySchemas;
  readonly attributes: Readonly<Record<string, AttributeSchema>>;
  readonly updatePolicy?: PropertySchemas;
  readonly translations?: readonly Translation[];
  /** A placeholder: any properties are accepted, and any attribute is null. */
  readonly acceptsAnything?: boolean;
  /** Attributes that an import reads from Heat, because the cloud does not hold them. They come in the entry's `attributes`. */
  readonly imported?: readonly string[];
  /** Rules across properties. Offline and pure; it must not object to what is merely not known yet. */
  validate?(properties: Draft<P>, presence: Presence): readonly Problem[];
  /** Checks against the cloud and the host, before anything is created. It only reads; known names are ids by now. */
  preflight?(
    world: { cloud: Cloud; host: Host; inheritedEnvironment(): InheritedEnvironment },
    properties: Draft<P>,
  ): Promise<readonly Problem[]>;
  /** Rules that involve other resources of its template, whose `get_resource` is a stand-in as in `links`. For leaves. */
  relate?(properties: Draft<P>, siblings: Siblings): readonly Problem[];
  /** Hidden edges. `get_resource` of a sibling appears as a stand-in string, the same wherever it is used. */
  links?(properties: Draft<P>, view: LinkView): Links;
}

export interface Attribute<P, Live> extends AttributeSchema {
  /** `read` fetches the live object, once for all attributes. `undefined` is null. */
  get(from: { ctx: ObjectContext; properties: P; read(): Promise<Live> }): Awaitable<Json | undefined | Exact>;
}

/** An attribute's answer as a template value, where key order, number forms or marks matter. */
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
  /** What the object was last given. After an interrupted update the live object may be anywhere in between. */
  readonly before: P;
  readonly after: P;
  /** Properties that differ, that an unsettled earlier attempt touched, or that have drifted. */
  readonly changed: ReadonlySet<keyof P & string>;
  /** What unsettled earlier attempts wanted, oldest first: their leftovers must go too. */
  readonly attempted: readonly P[];
}

export interface Assessment {
  /** Why this change cannot be made in place, although the schema allows it. */
  readonly replace?: string;
  /** Why it cannot be made at all. */
  readonly refuse?: string;
  readonly dataLoss?: string;
  readonly downtime?: string;
  /** Why a rollback could not undo it (a volume cannot shrink). */
  readonly irreversible?: string;
}

export interface Signal {
  /** The same if one signal is ever delivered twice. */
  readonly id: string;
  readonly payload: Json;
}

/** A resource with a lifecycle. Handlers read the live object and do what is missing. */
export interface LeafType<P = JsonObject, Live = unknown> extends TypeSchema<P> {
  readonly kind: 'leaf';
  readonly attributes: Readonly<Record<string, Attribute<P, Live>>>;
  /** It changes nothing but its memo, so it needs no intent, no recovery and no wait for the disk. */
  readonly local?: boolean;
  /**
   * The object cannot carry a marker and is known by its properties (an attachment, a key pair). `recover` is then also
   * asked before the first request, and an object found then is somebody else's.
   */
  readonly naturalKey?: boolean;
  /** It passes on `ctx.inheritedEnvironment()`, and is updated when that changes. */
  readonly inherits?: boolean;

  /** The ids of all objects that earlier attempts made. Compare the marker on each: a filter may have been ignored. */
  recover?(ctx: Context, properties: P): Promise<readonly string[]>;
  /** Ends with the one request that makes the object, and returns its id. Whatever follows belongs in `ready`. */
  create(ctx: Context, properties: P): Awaitable<string>;
  /** Runs once the id is stored: finishes and awaits the object. Returning it saves a read for attributes. */
  ready?(ctx: ObjectContext, properties: P): Promise<Live | undefined> | Promise<void>;
  update?(ctx: ObjectContext, change: Change<P>): Promise<Live | undefined> | Promise<void>;
  /** Gets the stored properties, and ends when the object is gone. One that was gone already is success. */
  delete?(ctx: ObjectContext, properties: P): Promise<void>;
  /** The live object as the `show` attribute gives it, without markers; `undefined` if it is gone. */
  read?(ctx: ObjectContext, properties: P): Promise<Live | undefined>;
  /**
   * The live values of the properties that can be observed, spelled as `properties` spells them wherever the two mean
   * the same. What then differs is drift. Properties that are left out are not compared, nor are unset ones.
   */
  observe?(live: Live, properties: P, ctx: ObjectContext): Awaitable<{ readonly [K in keyof P]?: unknown }>;
  /** Why the live object is not fit for use (a server in ERROR). */
  unhealthy?(live: Live): string | undefined;
  /** The value of `get_resource`, if it is not the id. */
  reference?(ctx: ObjectContext, properties: P): Awaitable<string>;
  /** That value is a secret, and is marked as one. */
  readonly secretReference?: boolean;
  /** Answers attribute names that the schema cannot list (a deployment's outputs). Throws for a wrong name. */
  otherAttribute?(ctx: ObjectContext, properties: P, name: string): Awaitable<Json | undefined>;

  /** Judges a change that the schema allows in place, or no change at all. Pure: `plan` and `up` both go by it. */
  assess?(change: { before: P; after: Draft<P>; changed: ReadonlySet<keyof P & string>; memo: JsonObject }): Assessment;
  /** What deleting it destroys for good, for the plan's warning. */
  dataLoss?(properties: P): string | undefined;
  /** What it takes from quotas, by keys such as `nova.cores`. */
  usage?(cloud: Cloud, properties: Draft<P>): Awaitable<Readonly<Record<string, number>>>;

  /**
   * Keys of the exclusive things that it holds (`port:ID`, `address:SUBNET:IP`, `keypair:NAME`). When a step wants a key
   * that an outgoing instance holds, that instance is released first; if its type cannot release, it is deleted first.
   */
  holds?(properties: Draft<P>): readonly string[];
  /** Whether two unequal keys of this type still exclude each other (overlapping CIDRs). Asked of keys with the same prefix. */
  clashes?(held: string, wanted: string): boolean;
  /** Gives these keys up without destroying the object. What `restore` will need goes in the memo. */
  release?(ctx: ObjectContext, properties: P, keys: readonly string[]): Promise<void>;
  /**
   * False if the object cannot outlive the loss of these keys (a server's boot volume). It is then deleted straight
   * after `release`, and a rollback creates another.
   */
  survivesRelease?(properties: P, keys: readonly string[]): boolean;
  /** Takes them back, when a rollback returns to this instance. */
  restore?(ctx: ObjectContext, properties: P, keys: readonly string[]): Promise<void>;

  /**
   * Takes in what else belongs to an object that another engine made. `entry` is its abandon data, whose `resource_data`
   * is in the memo already. It must not change the cloud.
   */
  adopt?(ctx: ObjectContext, properties: P, entry: JsonObject): Promise<void>;

  /** Runs when only the resource's `metadata` section has changed. */
  metadataChanged?(ctx: ObjectContext, properties: P): Promise<void>;
  suspend?(ctx: ObjectContext, properties: P): Promise<void>;
  resume?(ctx: ObjectContext, properties: P): Promise<void>;
  /** Copies the object's data and returns what names the copy. `tag` marks the copy, and is the same on a second try. */
  snapshot?(ctx: ObjectContext, properties: P, tag: string): Promise<JsonObject | undefined>;
  deleteSnapshot?(cloud: Cloud, snapshot: JsonObject): Promise<void>;
  /** The properties of a replacement that starts from the copy; `undefined` removes one. */
  fromSnapshot?(snapshot: JsonObject, properties: P): JsonObject;
  /** Keeps a copy before deleting, for `deletion_policy: Snapshot`. Only types that have this accept that policy. */
  preserve?(ctx: ObjectContext, properties: P): Promise<void>;

  /** It takes signals even while it is suspended or being deleted. */
  readonly alwaysListens?: boolean;
  /** Why a signal's payload is refused. Asked before the signal is acknowledged. */
  refuseSignal?(payload: Json, properties: P): string | undefined;
  /**
   * Takes a signal and returns the text of its event. It must not wait. All its memo writes, peers' too, are committed
   * together with the signal's removal from the inbox, so each signal counts once.
   */
  signal?(ctx: ObjectContext, properties: P, signal: Signal): Awaitable<string | undefined>;
  /** What the API and guests read as this resource's metadata, given the template's. */
  metadata?(ctx: Context, properties: P, declared: JsonObject): Awaitable<JsonObject>;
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

/** Turns a name or an id into an id. Throws `LookupError`. */
export type Lookup = (cloud: Cloud, nameOrId: string) => Promise<string>;

/** What is left of each quota, by the keys that `usage` uses. One without a limit is left out. */
export type QuotaReader = (cloud: Cloud) => Promise<Readonly<Record<string, number>>>;

/** What one folder of `resources`, or a plug-in, contributes. */
export interface ResourceModule {
  readonly types: readonly ResourceType[];
  /** Types that exist only as parts of other resources. No template can name them. */
  readonly parts?: readonly LeafType[];
  /** By kind: these serve `refersTo`, `ctx.lookup` and custom constraints. */
  readonly lookups?: Readonly<Record<string, Lookup>>;
  /** By the prefix of their keys: `nova`. */
  readonly quotas?: Readonly<Record<string, QuotaReader>>;
}
