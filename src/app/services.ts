import {
  type EngineServices,
  ForeignStackError,
  fromStackRecord,
  identityOf,
  type StackServices,
  type StackState,
  type TypeRegistry,
} from '../engine/index.ts';
import type { Cloud } from '../openstack/cloud.ts';
import { CredentialError, isOutage } from '../openstack/errors.ts';
import { availabilityZones } from '../openstack/zones.ts';
import { ResourceFailure } from '../provider/context.ts';
import type { OtherStacks } from '../provider/other-stacks.ts';
import { type Clock, systemClock } from '../runtime/clock.ts';
import { isJsonObject, type JsonObject } from '../runtime/json.ts';
import { once } from '../runtime/promises.ts';
import { type Random, systemRandom } from '../runtime/random.ts';
import type { Transport } from '../runtime/transport.ts';
import type { Changes, NewEvent, Scope, Store } from '../store/contracts/store.ts';
import { DEFAULT_LIMITS, type Limits } from '../template/limits.ts';
import type { StackSource } from '../template/model/model.ts';
import { toPlain } from '../template/value/plain.ts';
import { ProjectConfigs } from './configs.ts';
import { deploymentsOf } from './guests/deployments.ts';
import { type GuestSettings, guestsOf } from './guests/guests.ts';
import { Destinations } from './other-stacks/destinations.ts';
import { isParentCredential } from './other-stacks/parent-credential.ts';
import { SourceCache } from './source-cache.ts';

export type StackAction = 'read' | 'create' | 'update' | 'delete' | 'suspend' | 'resume';

/** What the holder of some credentials may do with stacks. */
export interface StackPolicy {
  allows(action: StackAction): boolean;
  /** As in `ChangeOptions`. */
  admit(type: string): void;
  readonly maxStacks?: number;
  /** Adds the operator's global environment. */
  complete(source: StackSource): StackSource;
}

/** The rules of a server for what tenants' `OS::Heat::Stack` resources do. */
export interface Tenancy {
  policyFor(cloud: Cloud): Promise<StackPolicy>;
  /** Carries the requests that are made with the credentials in a tenant's secret. */
  readonly foreignTransport: Transport;
}

export interface BrazierOptions {
  readonly store: Store;
  /** Opens the cloud with a stack's stored credential source. It may throw `CredentialError`. */
  connect(credential: JsonObject): Promise<Cloud>;
  /** Told of a credential source that no stack needs any more. */
  releaseCredential?(credential: JsonObject): Promise<void>;
  /** Works on a root stack in another thread, in place of this one. It is given the same state, so a lease decides. */
  runElsewhere?(rootId: string): Promise<void>;
  readonly clock?: Clock;
  readonly random?: Random;
  readonly limits?: Partial<Limits>;
  /** Without it, types that need callbacks are refused. */
  readonly guests?: GuestSettings;
  readonly types: TypeRegistry;
  /** Without it, whoever has the state may do anything, and reach any address. */
  readonly tenancy?: Tenancy;
  /** Trouble in work that nobody may be waiting for. The work is tried again later. */
  onError?(error: unknown, stackId: string | undefined): void;
  /** Events that have just been committed here, with their stack's `event_sinks` and its credential. */
  onEvents?(events: readonly NewEvent[], sinks: readonly JsonObject[], credential: JsonObject | undefined): void;
}

/** A cloud whose every call fails with this error. Steps that need no cloud still work, and the others park the operation. */
function unusableCloud(error: CredentialError): Cloud {
  const refuse = (): never => {
    throw error;
  };
  const reject = (): Promise<never> => Promise.reject(error);
  const cloud: Cloud = {
    identity: reject,
    token: reject,
    has: reject,
    networkExtensions: reject,
    poll: reject,
    service: refuse,
    guarded: () => cloud,
    inRegion: () => cloud,
    via: () => cloud,
  };
  return cloud;
}

export async function scopeOf(cloud: Cloud): Promise<Scope> {
  const { authUrl, region, projectId } = await cloud.identity();
  return { cloud: authUrl, region, projectId };
}

export const sameScope = (a: Scope, b: Scope): boolean =>
  a.cloud === b.cloud && a.region === b.region && a.projectId === b.projectId;

type OtherStacksFor = (root: StackState, askedBy: readonly string[]) => OtherStacks;

/** What one process's readers and workers share. */
export class ProcessServices implements EngineServices {
  readonly store: Store;
  readonly clock: Clock;
  readonly random: Random;
  readonly limits: Limits;
  readonly types: TypeRegistry;
  readonly sources: SourceCache;
  readonly destinations: Destinations;
  readonly tenancy: Tenancy | undefined;
  readonly #options: BrazierOptions;
  readonly #otherStacks: OtherStacksFor;
  readonly #sinks = new WeakMap<StackState, readonly JsonObject[]>();

  constructor(options: BrazierOptions, otherStacks: OtherStacksFor) {
    this.#options = options;
    this.#otherStacks = otherStacks;
    this.tenancy = options.tenancy;
    this.destinations = new Destinations(options.tenancy?.foreignTransport);
    this.store = options.store;
    this.clock = options.clock ?? systemClock;
    this.random = options.random ?? systemRandom;
    this.limits = { ...DEFAULT_LIMITS, ...options.limits };
    this.types = options.types;
    this.sources = new SourceCache(this.store, this.types, this.limits);
  }

  forStack(root: StackState, cloud: Cloud, askedBy: readonly string[] = []): StackServices {
    const { store, types, limits, clock, random } = this;
    const host = {
      configs: new ProjectConfigs(store, root.projectId),
      deployments: deploymentsOf(store, root.projectId),
      guests: guestsOf(store, root, this.#options.guests),
      stacks: this.#otherStacks(root, askedBy),
    };
    return {
      store,
      types,
      limits,
      clock,
      random,
      cloud,
      host,
      availabilityZones: once(() => availabilityZones(cloud)),
    };
  }

  /** The cloud that the stack's stored credential opens. Throws if that is not the stack's own cloud and project. */
  async cloudOf(root: StackState): Promise<Cloud> {
    try {
      const cloud = await this.#connect(root);
      if (sameScope(await scopeOf(cloud), root)) return cloud;
    } catch (error) {
      if (error instanceof CredentialError) return unusableCloud(error);
      throw error;
    }
    throw new ForeignStackError(`The stack ${root.name} belongs to another cloud, region or project.`);
  }

  async #connect({ credential = {}, region }: StackState): Promise<Cloud> {
    if (!isParentCredential(credential)) return this.#options.connect(credential);
    const record = await this.store.getStack(credential.rootId);
    if (!record) throw new CredentialError('the stack whose credentials it used no longer exists');
    const parent = fromStackRecord(record);
    const cloud = (await this.#connect(parent)).inRegion(parent.region);
    return this.destinations.reach(cloud, { ...credential.destination, region }).catch((error: unknown) => {
      throw error instanceof ResourceFailure ? new CredentialError(error.message) : error;
    });
  }

  async forWorker(root: StackState): Promise<StackServices> {
    await this.loadEventSinks(root);
    return this.forStack(root, await this.cloudOf(root));
  }

  parsedSource(definitionId: string): ReturnType<SourceCache['get']> {
    return this.sources.get(definitionId);
  }

  async loadEventSinks(root: StackState, definitionId: string | undefined = root.definitionId): Promise<void> {
    const parsedSource = this.#options.onEvents && (await this.sources.get(definitionId));
    const sinks = parsedSource?.bindRoot(identityOf(root)).value?.environment.eventSinks;
    if (sinks) this.#sinks.set(root, sinks.map(toPlain).filter(isJsonObject));
  }

  committed(root: StackState, { events = [] }: Changes): void {
    if (events.length > 0) this.#options.onEvents?.(events, this.#sinks.get(root) ?? [], root.credential);
  }

  /** Ends a credential. An outage is thrown, so that the caller tries again; any other error is only reported. */
  async release(credential: JsonObject | undefined, rootId: string): Promise<void> {
    if (!credential || isParentCredential(credential)) return;
    await this.#options.releaseCredential?.(credential).catch((error: unknown) => {
      if (isOutage(error)) throw error;
      this.failed(error, rootId);
    });
  }

  failed(error: unknown, rootId: string | undefined): void {
    this.#options.onError?.(error, rootId);
  }
}
