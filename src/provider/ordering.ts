// What a type declares about the order that the cloud requires. The engine derives every order from these declarations.

import type { Cloud } from '../openstack/cloud.ts';
import type { JsonObject } from '../runtime/json.ts';
import type { ObjectContext } from './context.ts';
import type { Draft } from './type-schema.ts';

type Keys = readonly string[];

/** Stands for a part of a dependency key that is not known. It matches any value. */
export const ANY = '*';

/**
 * A key for `provides`, `needs` and `boundTo`: a kind, and then the ids and values that say which one. A part that is
 * unset or not known yet matches anything. Put the most selective part first.
 */
export const dependencyKey = (kind: string, ...parts: (string | null | undefined)[]): string =>
  [kind, ...parts.map((part) => part || ANY)].join(' ');

/** The parts of a dependency key after its kind. */
export const keyParts = (key: string): (string | undefined)[] =>
  key
    .split(' ')
    .slice(1)
    .map((part) => (part === ANY ? undefined : part));

export function keysMatch(a: string, b: string): boolean {
  if (a === b) return true;
  const [left = [], right = []] = [a, b].map((key) => key.split(' '));
  return (
    left.length === right.length && left.every((part, at) => part === right[at] || [part, right[at]].includes(ANY))
  );
}

/** Every object provides this key for as long as it exists. As a list, which is empty if the id is not known. */
export const objectKey = (id: string | undefined): string[] => (id ? [dependencyKey('object', id)] : []);

/** The other resources of the root stack and all its nested stacks. */
export interface OrderingView {
  /** This object's id. Before the object exists it is a placeholder, which `get_resource` of it also gives. */
  readonly self: string;
  /** The resource that has this id or placeholder. */
  peer(id: string | undefined): { readonly type: string; readonly properties: JsonObject } | undefined;
  /** The keys that resources provide and that match this one. */
  provided(key: string): string[];
}

/** How an object gives something up without being deleted, and gets it back. */
export interface StepAside<P = JsonObject> {
  /** What stops working meanwhile, for the plan: "the floating IP leads nowhere". */
  readonly downtime: string;
  /** Gives up these keys, which come from `holds` or `boundTo`. It must not delete data. */
  release(ctx: ObjectContext, properties: P, keys: Keys): Promise<void>;
  /**
   * Makes the object whole again, as `properties` describe it. If the resource is also updated, this runs after `update`
   * and gets the new properties, which may no longer call for all of `keys`.
   */
  restore(ctx: ObjectContext, properties: P, keys: Keys): Promise<void>;
  /** False if the object cannot exist without these keys (a boot volume). It is then deleted right after `release`. */
  survives?(properties: P, keys: Keys): boolean;
  /** The object may come back with other attributes, such as another address. */
  readonly changesAttributes?: boolean;
  /** The object is valid even if nothing provides what it was bound to, like a port on a network without subnets. */
  readonly toleratesAbsence?: boolean;
}

/** It may read the cloud, and is asked only about keys that another resource really has. */
export type Clash = (held: string, wanted: string, cloud: Cloud) => boolean | Promise<boolean>;

export interface Ordering<P = JsonObject> {
  /**
   * The things that only one object can have, each in one canonical spelling: `port:ID`, `keypair:NAME`. Leave out a key
   * whose parts are not all known. Before an object gets a key, any resource that is giving it up does so.
   */
  holds?(properties: Draft<P>, view: OrderingView): Keys;
  /** For each kind of key, such as `cidr`: whether two unequal keys still exclude each other. */
  readonly clashes?: Readonly<Record<string, Clash>>;
  /**
   * Asks the cloud what has a key of `holds` without declaring it, such as a port whose address Neutron chose. The first
   * of these objects that is a resource of the stack gives up the key that is named with it.
   */
  occupants?(cloud: Cloud, key: string): Promise<readonly { readonly id: string; readonly key: string }[]>;
  /** What other objects can rest on, as dependency keys. */
  provides?(properties: Draft<P>, view: Omit<OrderingView, 'provided'>): Keys;
  /**
   * What must exist beneath the object, as dependency keys. It is created after their providers and deleted before them.
   * A type with `stepAside` is also bound to them: it steps aside before a provider withdraws one.
   */
  needs?(properties: Draft<P>, view: OrderingView): Keys;
  /** The keys that the live object really rests on. Without this handler, those are all of `needs`. */
  boundTo?(ctx: ObjectContext, properties: P): Promise<Keys>;
  /**
   * `recreate` is for objects that hold no data: the engine deletes the object and creates it again. A type without this
   * field gives way only if the update deletes or replaces it anyway.
   */
  readonly stepAside?: StepAside<P> | 'recreate';
  /** The ids of other resources' objects that the cloud deletes together with this one. */
  deletesWith?(properties: P): Keys;
  /**
   * For plans only: the ids of objects that deleting this one destroys unless another object takes them over first (a
   * server's `delete_on_termination` volumes), and of those whose deletion destroys this one (a subnet's network).
   */
  cascadesTo?(properties: P): Keys;
  cascadesFrom?(properties: P): Keys;
  /** Describes the objects outside the stack that prevent deleting this one. Nothing steps aside while there are any. */
  foreignBlockers?(ctx: ObjectContext, properties: P): Promise<readonly string[]>;
}
