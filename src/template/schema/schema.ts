import type { Json } from '../../runtime/json.ts';

export type Constraint = { readonly description?: string } & (
  | { readonly kind: 'length' | 'range'; readonly min?: number; readonly max?: number }
  | { readonly kind: 'modulo'; readonly step: number; readonly offset: number }
  | { readonly kind: 'allowed_values'; readonly values: readonly Json[] }
  /** In Python's dialect; it must match the whole value. */
  | { readonly kind: 'allowed_pattern'; readonly pattern: string }
  /** One of Heat's named constraints: `ip_addr` is checked offline, `nova.flavor` against the cloud. */
  | { readonly kind: 'custom'; readonly name: string }
);

export type SupportStatus = 'SUPPORTED' | 'DEPRECATED' | 'UNSUPPORTED' | 'HIDDEN';

export interface PropertySchema {
  readonly type: 'string' | 'integer' | 'number' | 'boolean' | 'list' | 'map' | 'any';
  readonly doc: string;
  readonly required?: boolean;
  readonly default?: Json;
  /** What an explicit null stands for, where it is not the same as leaving the property out (`gateway_ip`). */
  readonly nullMeans?: Json;
  /** A change of this property is made in place. Otherwise it replaces the resource. */
  readonly updatable?: boolean;
  /** A change of this property is refused. */
  readonly immutable?: boolean;
  readonly support?: SupportStatus;
  readonly constraints?: readonly Constraint[];
  /** A map's keys; without them any are allowed. */
  readonly fields?: PropertySchemas;
  readonly items?: PropertySchema;
  /** Heat's `allow_conversion`: a list may be given as a comma-delimited string, a map as JSON text. */
  readonly convertible?: boolean;
  /** The kind of cloud object that this names (`nova.flavor`). Handlers are given its id. */
  readonly refersTo?: string;
  /**
   * The kind of object that the handlers look these names up as, and that cannot be deleted while it is in use. They get
   * an id in place of a name only if that name passes from one of the stack's objects to another.
   */
  readonly keepsNamesOf?: string;
  /** Masked and redacted like a hidden parameter, however it was given. */
  readonly secret?: boolean;
  /** Handlers get the template `Value`, for data whose key order and number forms must survive. */
  readonly exact?: boolean;
  /** Why giving this property is refused. */
  readonly refused?: string;
}

export type PropertySchemas = Readonly<Record<string, PropertySchema>>;

/** Moves a deprecated property's value to its successor. Paths skip list indexes. */
export type Translation =
  | {
      readonly rule: 'replace' | 'add';
      readonly path: readonly string[];
      readonly from: readonly string[];
      /** Keys to follow inside the old value. */
      readonly fromSubpath?: readonly string[];
    }
  | { readonly rule: 'delete'; readonly path: readonly string[] };
