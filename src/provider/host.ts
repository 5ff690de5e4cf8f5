import type { Cloud } from '../openstack/cloud.ts';
import type { JsonObject } from '../runtime/json.ts';
import type { OtherStacks } from './other-stacks.ts';

export interface SoftwareConfig {
  readonly id: string;
  readonly name: string;
  readonly group: string;
  /** Text, or a map for structured configs and components. */
  readonly config: string | JsonObject;
  readonly inputs: readonly JsonObject[];
  readonly outputs: readonly JsonObject[];
  readonly options: JsonObject;
  readonly createdAt: number;
}

/** One project's software configs, which the API also serves. */
export interface SoftwareConfigs {
  get(id: string): Promise<SoftwareConfig | undefined>;
  put(config: SoftwareConfig): Promise<void>;
  delete(id: string): Promise<void>;
}

/** The delivery of one config to one server, and its result. */
export type Deployment = {
  readonly id: string;
  readonly serverId: string;
  readonly configId: string;
  readonly action: string;
  readonly status: string;
  readonly statusReason: string;
  readonly inputValues: JsonObject;
  readonly outputValues?: JsonObject;
  readonly createdAt: number;
  readonly updatedAt?: number;
};

/** A guest's own user in the stack domain. */
export type GuestUser = { readonly userId: string; readonly password: string; readonly projectId: string };

/** A Zaqar queue in the project of a guest's user. */
export type GuestQueue = GuestUser & { readonly name: string };

/** Where a server's agent collects its metadata, if not from Brazier itself. */
export type Feed = {
  /** Objects in Swift. */
  readonly paths: readonly string[];
  readonly queue?: GuestQueue;
  /** Without the deployments. */
  readonly metadata: JsonObject;
};

/** One project's software deployments, which the API also serves. Any stack may deploy to any of its servers. */
export interface Deployments {
  get(id: string): Promise<Deployment | undefined>;
  list(serverId?: string): Promise<Deployment[]>;
  count(): Promise<number>;
  put(deployment: Deployment): Promise<void>;
  delete(id: string): Promise<void>;
  feed(serverId: string): Promise<Feed | undefined>;
  setFeed(serverId: string, feed: Feed | undefined): Promise<void>;
}

/** A guest's credentials. They give access to one instance only, and stop working when it is deleted. */
export interface GuestKeys {
  readonly access: string;
  readonly secret: string;
  /** For the `X-Auth-Token` header of a signal. */
  readonly token: string;
}

/** The Keystone domain that holds guests' own users. */
export interface StackDomain {
  /** A session of the domain's administrator. */
  readonly cloud: Cloud;
  /** The role that confines a user to its resource. */
  readonly role: string;
  /** A session of one of its users. */
  connectAs(user: GuestUser): Cloud;
}

export const NOT_LISTENING = 'nothing listens for its callbacks; give --signal-url, or to a server signal_url';

/** Identifies one instance of a resource. */
export interface ResourceIdentity {
  readonly name: string;
  /** `brazier-` and 32 random hex digits, committed before the first request. Send it with the create. */
  readonly marker: string;
  readonly stack: { readonly id: string; readonly name: string; readonly rootId: string; readonly projectId: string };
}

/** How servers and other outside parties reach a resource. */
export interface Guests {
  /** Whether this process answers guests. */
  readonly listening: boolean;
  readonly stackDomain?: StackDomain;
  /** The base URL for guests: this process's if it listens, else the one last used for this stack. */
  origin(): Promise<string | undefined>;
  keys(resource: ResourceIdentity): Promise<GuestKeys>;
  /**
   * Where this resource is signalled: by a POST (`cfn`) or a PUT (`waitcondition`) to a signed URL that needs no token,
   * or in Heat's API.
   */
  signalUrl(resource: ResourceIdentity, kind: 'cfn' | 'waitcondition' | 'heat'): Promise<string>;
}

/** What Brazier itself offers to resource types, bound to the stack's project. */
export interface Host {
  readonly configs: SoftwareConfigs;
  readonly deployments: Deployments;
  readonly guests: Guests;
  readonly stacks: OtherStacks;
}
