import { type Clock, steadyClock } from '../runtime/clock.ts';
import type { Json } from '../runtime/json.ts';
import type { Random } from '../runtime/random.ts';
import type { HttpMethod, HttpReply, HttpRequest, Transport } from '../runtime/transport.ts';
import type { Faults } from './faults/faults.ts';
import { globMatcher } from './faults/glob.ts';
import type { Settings } from './faults/schema.ts';
import { type Call, identify, refuse } from './http/dispatch.ts';
import { exchange, type Outcome } from './http/exchange.ts';
import { type CatalogEntry, regionsOf, registerService, SANDBOX_URL } from './keystone/catalog.ts';
import { type AccountName, type CloudState, HttpError, PASSWORD, type Row } from './kit/index.ts';
import { SimulatedCloud } from './simulated-cloud.ts';

export { SANDBOX_URL };

/** Keeps a sandbox's records somewhere besides memory. */
export interface Storage {
  /** Loads other processes' changes, runs `work` in one transaction, and saves what it changed. */
  transaction<T>(cloud: CloudState, work: () => T): T;
  close(): void;
}

export interface SandboxOptions {
  readonly clock: Clock;
  readonly random: Random;
  /** A scheme and a host. */
  readonly baseUrl?: string;
  readonly storage?: Storage;
  readonly settings?: Settings;
  /** `calls` keeps at least this many of the latest. */
  readonly callsKept?: number;
}

export interface LoggedCall {
  readonly name: string;
  readonly method: HttpMethod;
  /** With its query. */
  readonly path: string;
  /** Zero if the client got no reply. */
  readonly status: number;
  readonly time: number;
  readonly body: Json | undefined;
}

export interface InventoryItem {
  /** `nova.server`. */
  readonly kind: string;
  readonly id: string;
  readonly project: string | undefined;
  readonly name: string | undefined;
}

/** An entry of `clouds.yaml`. */
export type SandboxCredentials = {
  readonly auth: Readonly<Record<'auth_url' | 'password' | `${'user' | 'project'}_domain_name`, string>> & {
    readonly username: string;
    readonly project_name: string;
  };
  readonly region_name: string;
  readonly identity_api_version: number;
};

const inMemory: Storage = {
  transaction(cloud, work) {
    try {
      return work();
    } finally {
      cloud.database.takeChanges();
    }
  },
  close() {},
};

const connectionError = (code: string, message: string): Error =>
  Object.assign(new Error(`${message} (${code})`), { code });

/** A simulated OpenStack, reached as HTTP requests and replies. */
export class Sandbox {
  readonly baseUrl: string;
  /** Errors in the sandbox's own code. A client sees each as a 500. */
  readonly bugs: unknown[] = [];
  readonly #clock: Clock;
  readonly #cloud: SimulatedCloud;
  readonly #storage: Storage;
  readonly #callsKept: number;
  readonly #calls: LoggedCall[] = [];
  #received = 0;

  constructor({
    clock,
    random,
    baseUrl = SANDBOX_URL,
    storage = inMemory,
    callsKept = 200_000,
    settings = {},
  }: SandboxOptions) {
    this.baseUrl = new URL(baseUrl).origin;
    // A cloud keeps its own time: setting this machine's clock does not delay a boot.
    this.#clock = steadyClock(clock);
    this.#storage = storage;
    this.#callsKept = callsKept;
    this.#cloud = new SimulatedCloud(this.#clock, random, this.baseUrl);
    this.#cloud.faults.configure(settings);
    storage.transaction(this.#cloud, () => this.#cloud.applySettings());
  }

  /** Reaches this sandbox, and nothing else. */
  readonly transport: Transport = async (request) => {
    if (request.url.startsWith(`${this.baseUrl}/`)) return this.receive(request);
    throw connectionError('ECONNREFUSED', `${new URL(request.url).origin} is not the sandbox`);
  };

  get faults(): Faults {
    return this.#cloud.faults;
  }

  get calls(): readonly LoggedCall[] {
    return this.#calls;
  }

  /** `*` stands for any text: `neutron.create*`. */
  callsTo(...names: string[]): LoggedCall[] {
    const matches = globMatcher(names);
    return this.#calls.filter(({ name }) => matches(name));
  }

  /** The first is the default. */
  get regions(): readonly string[] {
    return regionsOf(this.#cloud);
  }

  credentials(user: AccountName | 'orchestrator' = 'demo', baseUrl: string = this.baseUrl): SandboxCredentials {
    return {
      auth: {
        auth_url: `${baseUrl}/keystone/v3`,
        username: user,
        password: PASSWORD,
        project_name: user === 'orchestrator' ? 'service' : user,
        user_domain_name: 'Default',
        project_domain_name: 'Default',
      },
      region_name: regionsOf(this.#cloud)[0],
      identity_api_version: 3,
    };
  }

  /** Answers a request that was sent to any address. */
  async receive(request: HttpRequest): Promise<HttpReply> {
    request.signal?.throwIfAborted();
    const call = identify(this.#cloud, request, ++this.#received);
    const { result, delay } = this.withState(() => this.#exchange(call));
    this.#log(call, typeof result === 'string' ? 0 : result.status);
    if (delay) await this.#clock.sleep(delay, request.signal);
    if (typeof result === 'string') throw connectionError(result, `a scripted fault lost ${call.name}`);
    return result;
  }

  /** Runs `work` on the records as they are now: `sandbox.withState((cloud) => servers(cloud).all())`. */
  withState<T>(work: (cloud: CloudState) => T): T {
    return this.#storage.transaction(this.#cloud, () => {
      this.#cloud.catchUp((bug) => this.#report(bug));
      return work(this.#cloud);
    });
  }

  /** Every object of every project, in a fixed order, for finding leaks. */
  inventory(): InventoryItem[] {
    const items = this.withState(({ database }) =>
      [...database.tables()]
        .filter(({ spec }) => !spec.internal)
        .flatMap((table) =>
          table.all().map(({ id, project_id, name }: Row & { name?: string | null }) => ({
            kind: table.spec.kind,
            id,
            project: project_id ?? undefined,
            name: name ?? undefined,
          })),
        ),
    );
    return items.sort((a, b) => (`${a.kind} ${a.id}` < `${b.kind} ${b.id}` ? -1 : 1));
  }

  /** Puts a service that runs elsewhere in the catalog. Its URL may hold `%(project_id)s`. */
  register(entry: CatalogEntry): void {
    this.withState((cloud) => registerService(cloud, entry));
  }

  close(): void {
    this.#storage.close();
  }

  #exchange(call: Call): Outcome {
    this.#cloud.baseUrl = call.url.origin;
    try {
      return exchange(this.#cloud, call);
    } catch (error) {
      this.#report(error);
      return { result: refuse(call, new HttpError(500, `The sandbox could not handle ${call.name}: ${error}`)) };
    }
  }

  #report(bug: unknown): void {
    if (this.bugs.length < this.#callsKept) this.bugs.push(bug);
  }

  #log({ name, request, url, json }: Call, status: number): void {
    const path = url.pathname + url.search;
    const body = json ?? request.body;
    this.#calls.push({ name, method: request.method, path, status, time: this.#clock.now(), body });
    if (this.#calls.length >= 2 * this.#callsKept) this.#calls.splice(0, this.#callsKept);
  }
}
