// Names that a released version had, and that have been replaced since. Each keeps working, and is only an alias.

import { Brazier } from './app/brazier.ts';
import type { GuestAuthenticator } from './app/guests/guest-authenticator.ts';
import { StepContext } from './engine/index.ts';
import type { Context } from './provider/context.ts';
import { ANY, type Ordering, type OrderingView, type StepAside } from './provider/ordering.ts';
import type {
  PreflightContext,
  ResourceModule,
  ResourceType,
  Signals,
  Snapshots,
  Suspension,
} from './provider/resource-type.ts';
import * as kit from './provider/resource-type.ts';
import type { Props, PropsOf } from './provider/schema-builders.ts';
import type { Draft } from './provider/type-schema.ts';
import { interfaceKey, routerGatewayKey, subnetKey } from './resources/neutron/keys.ts';
import type { JsonObject } from './runtime/json.ts';
import type { Store } from './store/contracts/store.ts';

function addAliases<T extends object>(target: T, aliases: Readonly<Record<string, keyof T>>): void {
  for (const [alias, name] of Object.entries(aliases)) {
    Object.defineProperty(target, alias, {
      configurable: true,
      get(this: T) {
        return this[name];
      },
    });
  }
}

interface DeprecatedContext {
  /** @deprecated Use `withLock`. */
  readonly turn: Context['withLock'];
  /** @deprecated Use `inheritedEnvironment`. */
  readonly bequest: Context['inheritedEnvironment'];
}

declare module './provider/context.ts' {
  interface Context extends DeprecatedContext {}
}

declare module './engine/index.ts' {
  interface StepContext extends DeprecatedContext {}
}

addAliases(StepContext.prototype, { turn: 'withLock', bequest: 'inheritedEnvironment' });

declare module './app/brazier.ts' {
  interface Brazier {
    /** @deprecated Use `guestAuthenticator`. */
    readonly reception: GuestAuthenticator;
  }
}

addAliases(Brazier.prototype, { reception: 'guestAuthenticator' });

export interface DeprecatedStore {
  /** @deprecated Use `isLeased`. */
  readonly isClaimed: Store['isLeased'];
  /** @deprecated Use `listUnleasedWork`. */
  readonly neglectedRoots: Store['listUnleasedWork'];
}

export function withStoreAliases(store: Store): Store & DeprecatedStore {
  addAliases(store, { isClaimed: 'isLeased', neglectedRoots: 'listUnleasedWork' });
  return store as Store & DeprecatedStore;
}

interface DeprecatedHooks<P> {
  /** @deprecated Use `suspension.suspend`. */
  suspend?: Suspension<P>['suspend'];
  /** @deprecated Use `suspension.resume`. */
  resume?: Suspension<P>['resume'];
  /** @deprecated Use `snapshots.create`. */
  snapshot?: Snapshots<P>['create'];
  /** @deprecated Use `snapshots.delete`. */
  deleteSnapshot?: Snapshots<P>['delete'];
  /** @deprecated Use `snapshots.restoredProperties`. */
  fromSnapshot?: Snapshots<P>['restoredProperties'];
  /** @deprecated Use `signals.receive`. */
  signal?: Signals<P>['receive'];
  /** @deprecated Use `signals.refuse`. */
  refuseSignal?: Signals<P>['refuse'];
  /** @deprecated Use `signals.inAnyState`. */
  readonly alwaysListens?: boolean;
  /** @deprecated Use `ordering.holds`. */
  holds?(properties: Draft<P>): readonly string[];
  /** @deprecated Use `ordering.clashes`. */
  clashes?(held: string, wanted: string): boolean;
  /** @deprecated Use `ordering.stepAside.release`. */
  release?: StepAside<P>['release'];
  /** @deprecated Use `ordering.stepAside.survives`. */
  survivesRelease?: StepAside<P>['survives'];
  /** @deprecated Use `ordering.stepAside.restore`. */
  restore?: StepAside<P>['restore'];
  /** @deprecated Use `ordering.provides` and `ordering.needs`. */
  links?(
    properties: Draft<P>,
    view: Omit<OrderingView, 'provided'>,
  ): { readonly provides?: readonly string[]; readonly needs?: readonly string[] };
}

/** A resource type with a lifecycle of its own. */
export type LeafType<P = JsonObject, Live = unknown> = kit.LeafType<P, Live> & DeprecatedHooks<P>;

/** Declares a resource type. Handlers' property types are inferred from the schema, and the live type from `read`. */
export const defineResource: <S extends Props, Live = unknown>(
  definition: kit.LeafDefinition<S, Live> & DeprecatedHooks<PropsOf<S>>,
) => LeafType = kit.defineResource;

declare module './provider/type-schema.ts' {
  interface PreflightContext {
    /** @deprecated Use `inheritedEnvironment`. */
    readonly bequest: PreflightContext['inheritedEnvironment'];
  }
}

/** The keys that built-in types used in `links`, in their present spelling. */
function upgradeLink(key: string): string {
  const [kind, id] = key.split(/:(.*)/);
  if (kind === 'subnet-of') return subnetKey(id);
  if (kind === 'router-interface') return interfaceKey(id === 'unknown' ? undefined : id);
  if (kind === 'interface-of') return interfaceKey(undefined, undefined, id);
  return kind === 'router-gateway' || kind === 'gateway-of' ? routerGatewayKey(id) : key;
}

function groupedOrdering(type: LeafType): Ordering {
  const holds = type.holds?.bind(type);
  const release = type.release?.bind(type);
  const stepAside: StepAside | undefined = release && {
    downtime: 'it gives up what another resource takes over',
    release,
    survives: type.survivesRelease?.bind(type),
    // These handlers expect only keys that the object is to hold again.
    async restore(ctx, properties, keys) {
      const wanted = keys.filter((key) => holds?.(properties).includes(key));
      if (wanted.length > 0) await type.restore?.(ctx, properties, wanted);
    },
  };
  return {
    holds,
    clashes: type.clashes && { [ANY]: type.clashes.bind(type) },
    provides: (properties, view) => type.links?.(properties, view).provides?.map(upgradeLink) ?? [],
    needs: type.links && ((properties, view) => type.links?.(properties, view).needs?.map(upgradeLink) ?? []),
    // `links` only orders the steps.
    boundTo: async () => [],
    stepAside,
  };
}

/** Gathers the ungrouped hooks of a type into their groups. They are still called as methods of the type. */
function groupedHooks(type: LeafType): Partial<LeafType> {
  const suspension: Suspension = {
    suspend: async (...args) => type.suspend?.(...args),
    resume: async (...args) => type.resume?.(...args),
  };
  const snapshots: Snapshots = {
    create: async (...args) => type.snapshot?.(...args),
    delete: async (...args) => void (await type.deleteSnapshot?.(...args)),
    restoredProperties: type.fromSnapshot?.bind(type),
  };
  const receive = type.signal?.bind(type);
  return {
    ...((type.suspend || type.resume) && { suspension }),
    ...(type.snapshot && { snapshots }),
    ...((type.holds || type.links) && { ordering: groupedOrdering(type) }),
    ...(receive && { signals: { receive, refuse: type.refuseSignal?.bind(type), inAnyState: type.alwaysListens } }),
  };
}

function upgradeType<T extends ResourceType>(type: T): T {
  const preflight = type.preflight?.bind(type);
  const withBequest = (world: PreflightContext): PreflightContext => ({
    ...world,
    bequest: world.inheritedEnvironment,
  });
  const upgraded: Partial<LeafType> = {
    ...(type.kind === 'leaf' && groupedHooks(type)),
    ...(preflight && { preflight: (world, properties) => preflight(withBequest(world), properties) }),
  };
  return { ...type, ...upgraded };
}

/** Adapts a plug-in that was written for an earlier release. */
export function upgradePlugin(plugin: ResourceModule): ResourceModule {
  return { ...plugin, types: plugin.types.map(upgradeType), parts: plugin.parts?.map(upgradeType) };
}
