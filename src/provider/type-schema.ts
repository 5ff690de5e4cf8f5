import type { Cloud, ServiceRef } from '../openstack/cloud.ts';
import type { JsonObject } from '../runtime/json.ts';
import type { PropertySchemas, SupportStatus, Translation } from '../template/schema/schema.ts';
import type { Value } from '../template/value/value.ts';
import type { InheritedEnvironment } from './context.ts';
import type { Host } from './host.ts';

/** Properties at planning time: a value that is not known yet is `undefined`, at any depth, and names are not yet ids. */
export type Draft<P> = P extends Value
  ? P
  : P extends readonly (infer Item)[]
    ? readonly (Draft<Item> | undefined)[]
    : P extends object
      ? { readonly [K in keyof P]?: Draft<P[K]> }
      : P;

/** An error or warning about a resource's properties. The engine adds the place in the template. */
export interface Problem {
  readonly message: string;
  /** The property at fault. */
  readonly path?: readonly (string | number)[];
  readonly severity?: 'warning';
  /** Show the message without the resource's name before it, because Heat's clients match on the exact text. */
  readonly verbatim?: boolean;
  /** The diagnostic's code; by default `invalid-property`. */
  readonly code?: string;
}

/** Tells apart the two reasons why a draft property is `undefined`: it is not set, or it is not known yet. */
export interface Presence {
  /** True if the template sets this property, even to a value that is not known yet. A default does not count. */
  has(...path: (string | number)[]): boolean;
  /** False if the value is not known yet, and so may still turn out to be anything, even null. */
  known(...path: (string | number)[]): boolean;
}

/** The other resources of a template. */
export interface Siblings {
  /** The type and draft properties of the resource that a placeholder from `get_resource` stands for. */
  peer(reference: string | undefined): { readonly type: string; readonly properties: JsonObject } | undefined;
  has(name: string): boolean;
  /** Present if the resource is about to be created or changed. */
  readonly host?: Host;
}

export interface PreflightContext {
  readonly cloud: Cloud;
  readonly host: Host;
  /** The object that the resource has already and keeps, with the properties that it was last given. */
  readonly existing?: { readonly id: string; readonly memo: JsonObject; readonly properties: JsonObject };
  inheritedEnvironment(): InheritedEnvironment;
}

export interface AttributeSchema {
  readonly doc: string;
  readonly type?: 'string' | 'integer' | 'number' | 'boolean' | 'list' | 'map';
  readonly support?: SupportStatus;
  /** The value is read from the cloud each time it is shown, and never cached. */
  readonly live?: boolean;
  readonly secret?: boolean;
  /** The value is a URL of this process, so the attribute is refused if the process does not listen for guests. */
  readonly callback?: boolean;
}

/** The part of a resource type that leaves and composites have in common: its schema and its checks. */
export interface TypeSchema<P = JsonObject> {
  readonly type: string;
  readonly doc: string;
  readonly support?: SupportStatus;
  /** The type to use instead, which the deprecation warning names. */
  readonly successor?: string;
  /** An older name of this type. A resource that changes from the old name to the new one is not replaced. */
  readonly formerName?: string;
  /** A limit of this implementation, for the type reference. */
  readonly caveat?: string;
  /** The service that the cloud must have. */
  readonly service?: ServiceRef;
  /** Neutron extensions that the cloud must have. */
  readonly extensions?: readonly string[];
  readonly properties: PropertySchemas;
  readonly attributes: Readonly<Record<string, AttributeSchema>>;
  readonly updatePolicy?: PropertySchemas;
  readonly translations?: readonly Translation[];
  /** The resource's id is that of another object, which it does not own: a route set has its router's. */
  readonly borrowsId?: boolean;
  /** Why `--import` is refused, although the type has a `read` handler. */
  readonly notImportable?: string;
  /** For placeholder types: any properties are accepted, and any attribute is null. */
  readonly acceptsAnything?: boolean;
  /** Attributes that an import reads from Heat, because the cloud does not hold them. `adopt` gets them in its entry. */
  readonly imported?: readonly string[];
  /** Checks rules across properties. It must be pure, and must accept values that are not known yet. */
  validate?(properties: Draft<P>, presence: Presence): readonly Problem[];
  /** Checks the properties against the cloud before anything is created. It only reads. Known names are ids by now. */
  preflight?(world: PreflightContext, properties: Draft<P>): Promise<readonly Problem[]>;
  /** For leaves: checks rules that involve other resources of the template. `get_resource` gives placeholders. */
  relate?(properties: Draft<P>, siblings: Siblings): readonly Problem[];
}
