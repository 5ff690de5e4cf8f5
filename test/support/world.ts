import { expect, test, vi } from 'vitest';
import { Brazier } from '../../src/app/brazier.ts';
import type { ChangeOptions, Stacks } from '../../src/app/stacks.ts';
import type { StackView } from '../../src/app/views.ts';
import { TypeRegistry } from '../../src/engine/index.ts';
import type { Drift, Plan } from '../../src/engine/plan/plan.ts';
import type { Cloud } from '../../src/openstack/cloud.ts';
import { type CloudConfig, cloudConfigFromEntry, loadCloudConfig } from '../../src/openstack/config.ts';
import { connect } from '../../src/openstack/connect.ts';
import { nodeTransport } from '../../src/openstack/http/node-transport.ts';
import type { StackDomain } from '../../src/provider/host.ts';
import type { ResourceModule } from '../../src/provider/resource-type.ts';
import { builtInModules } from '../../src/resources/index.ts';
import { type Clock, systemClock } from '../../src/runtime/clock.ts';
import type { Json } from '../../src/runtime/json.ts';
import { type Random, seededRandom, systemRandom } from '../../src/runtime/random.ts';
import type { Transport } from '../../src/runtime/transport.ts';
import { VirtualClock } from '../../src/runtime/virtual-clock.ts';
import { Sandbox } from '../../src/sandbox/sandbox.ts';
import type { Store } from '../../src/store/contracts/store.ts';
import type { Limits } from '../../src/template/limits.ts';
import type { StackSource } from '../../src/template/model/model.ts';
import { fromPlain } from '../../src/template/value/plain.ts';
import { type CrashPoint, KillableWorker } from './process.ts';
import { openTestStore } from './store.ts';

/** The scenarios are running on the cloud that `OS_CLOUD` names, in real time. */
const BUILT_IN = await builtInModules();

export const ON_REAL_CLOUD = process.env.BRAZIER_TEST_CLOUD === 'real';

/** A test that needs scripted faults, virtual time or a look inside the sandbox. */
export const sandboxTest = test.runIf(!ON_REAL_CLOUD);

/** Text, or an object to be written as JSON. */
type Document = string | object;

export interface UpOptions extends ChangeOptions {
  readonly parameters?: Readonly<Record<string, Json>>;
  readonly environment?: Document;
  readonly files?: Readonly<Record<string, Document>>;
}

export interface WorldOptions {
  readonly seed?: number;
  /** On a real cloud, `admin` is the one that `BRAZIER_TEST_ADMIN_CLOUD` names. */
  readonly user?: 'demo' | 'admin';
  readonly modules?: readonly ResourceModule[];
  readonly limits?: Partial<Limits>;
  /** Gets the workers' lines of `--debug`. */
  readonly debug?: (line: string) => void;
  /** Use the sandbox even when the other tests run on a real cloud. */
  readonly sandbox?: boolean;
  /** False for a command without `--signal-url`. Otherwise guests are given an address, which no test contacts. */
  readonly listening?: boolean;
  /** Guests can be given Keystone users, in the sandbox's domain for them. */
  readonly stackDomain?: boolean;
}

export const hot = (resources: object, rest: object = {}): object => ({
  heat_template_version: '2021-04-16',
  resources,
  ...rest,
});

const textOf = (document: Document): string =>
  typeof document === 'string' ? document : JSON.stringify(document, undefined, 1);

export function sourceOf(
  template: Document,
  { parameters = {}, environment, files = {} }: UpOptions = {},
): StackSource {
  return {
    template: { name: 'stack.yaml', text: textOf(template) },
    environments: environment ? [{ name: 'environment.yaml', text: textOf(environment) }] : [],
    files: new Map(Object.entries(files).map(([name, document]) => [name, textOf(document)])),
    parameters: new Map(Object.entries(parameters).map(([name, value]) => [name, fromPlain(value)])),
  };
}

export interface Worker {
  readonly brazier: Brazier;
  readonly stacks: Stacks;
  readonly life: KillableWorker;
}

interface WorldDeps {
  readonly clock: Clock;
  readonly random: Random;
  readonly config: CloudConfig;
  readonly transport: Transport;
  readonly sandbox?: Sandbox;
}

/** The real engine and store, on the sandbox in virtual time or on a real cloud. */
export class World implements AsyncDisposable {
  readonly clock: Clock;
  readonly store: Store;
  /** A client for changing the cloud without Brazier knowing. */
  readonly cloud: Cloud;
  /** Every point at which a worker could have been killed so far. */
  readonly crashPoints: CrashPoint[] = [];
  readonly #deps: WorldDeps;
  readonly #options: WorldOptions;
  readonly #workers: Worker[] = [];
  #worker: Worker;
  #crash: ((point: CrashPoint) => boolean) | undefined;

  constructor(deps: WorldDeps, store: Store, options: WorldOptions) {
    this.#deps = deps;
    this.#options = options;
    this.clock = deps.clock;
    this.store = store;
    this.cloud = connect(deps.config, deps);
    this.#worker = this.addWorker();
  }

  get sandbox(): Sandbox {
    if (!this.#deps.sandbox) throw new Error('this test needs the sandbox: declare it with sandboxTest');
    return this.#deps.sandbox;
  }

  /** The main worker's stacks. That worker is restarted if it has been killed. */
  get stacks(): Stacks {
    return this.worker.stacks;
  }

  get worker(): Worker {
    if (this.#worker.life.dead) this.#worker = this.addWorker();
    return this.#worker;
  }

  /** A client for the same cloud with other credentials. */
  connectAs(auth: CloudConfig['auth']): Cloud {
    return connect({ ...this.#deps.config, auth }, this.#deps);
  }

  #stackDomain(): StackDomain | undefined {
    if (!this.#options.stackDomain) return undefined;
    const { auth_url, password } = this.sandbox.credentials().auth;
    const auth = { auth_url, password, username: 'stack_domain_admin', user_domain_name: 'heat', domain_name: 'heat' };
    return {
      cloud: connect(cloudConfigFromEntry({ auth }), this.#deps),
      role: 'heat_stack_user',
      connectAs: ({ userId: id, password, projectId }) =>
        this.connectAs({ kind: 'password', user: { id }, password, scope: { project: { id: projectId } } }),
    };
  }

  /** Another process on the same state. */
  addWorker(): Worker {
    const { random, config, transport } = this.#deps;
    const life = new KillableWorker((point) => {
      this.crashPoints.push(point);
      return this.#crash?.(point) ?? false;
    });
    const clock = life.clock(this.clock);
    const cloud = connect(config, { clock, random, transport: life.transport(transport), debug: this.#options.debug });
    const { modules = [], limits, listening = true } = this.#options;
    const brazier = new Brazier({
      store: life.store(this.store),
      connect: async () => cloud,
      clock,
      random,
      types: new TypeRegistry([...BUILT_IN, ...modules]),
      limits,
      guests: { url: () => (listening ? 'http://127.0.0.1:8000' : undefined), stackDomain: this.#stackDomain() },
    });
    const worker = { brazier, life, stacks: brazier.as({ cloud, credential: async () => ({ kind: 'cloud' }) }) };
    this.#workers.push(worker);
    return worker;
  }

  /** Runs `work` while the store denies that any object has an owner, so that a second stack can adopt the first's. */
  async withOwnersHidden<T>(work: () => Promise<T>): Promise<T> {
    const list = this.store.listInstances.bind(this.store);
    const spy = vi
      .spyOn(this.store, 'listInstances')
      .mockImplementation(async (query) => (query.physicalIds ? [] : list(query)));
    return work().finally(() => spy.mockRestore());
  }

  /** Kills a worker once: after `where` more crash points, or at the first point that matches `where` after `skip` matches. */
  crashAt(where: number | RegExp, skip = 0): { fired: boolean } {
    const crash = { fired: false };
    let passed = 0;
    this.#crash = (point) => {
      crash.fired = typeof where === 'number' ? passed++ === where : where.test(point) && passed++ === skip;
      if (crash.fired) this.#crash = undefined;
      return crash.fired;
    };
    return crash;
  }

  /** Runs a command, and runs it again if its worker was killed, as a user would. */
  async command<T>(run: (stacks: Stacks) => Promise<T>): Promise<T> {
    for (;;) {
      const { stacks, life, brazier } = this.worker;
      const outcome = run(stacks);
      await outcome.catch(() => undefined);
      if (!life.dead) return outcome;
      await brazier.close();
    }
  }

  /** Starts a create or an update, and does not wait for it. */
  async start(name: string, template: Document, options: UpOptions = {}): Promise<StackView> {
    return (await this.stacks.propose(name, sourceOf(template, options), options)).apply();
  }

  /** Returns the stack however the operation ended. */
  tryUp(name: string, template: Document, options: UpOptions = {}): Promise<StackView> {
    return this.command(async (stacks) => stacks.wait((await this.start(name, template, options)).id));
  }

  /** Fails the test unless the operation completes. */
  async up(name: string, template: Document, options: UpOptions = {}): Promise<StackView> {
    const stack = await this.tryUp(name, template, options);
    expect(stack.stack_status, stack.stack_status_reason).toMatch(/^(CREATE|UPDATE|ADOPT)_COMPLETE$/);
    return stack;
  }

  async tryDown(name: string): Promise<StackView> {
    const { id } = await this.command((stacks) => stacks.get(name));
    return this.command(async (stacks) => {
      if (!(await stacks.get(id)).deletion_time) await (await stacks.proposeDelete(id)).apply();
      return stacks.wait(id);
    });
  }

  async down(name: string): Promise<StackView> {
    const stack = await this.tryDown(name);
    expect(stack.stack_status, stack.stack_status_reason).toBe('DELETE_COMPLETE');
    return stack;
  }

  async plan(name: string, template: Document, options: UpOptions = {}): Promise<Plan> {
    return (await this.stacks.propose(name, sourceOf(template, options), { quotas: true, failLate: true, ...options }))
      .plan;
  }

  drift(name: string): Promise<Drift[]> {
    return this.stacks.drift(name);
  }

  /** Physical ids by path: `server`, `group.0.volume`. */
  async ids(name: string): Promise<Record<string, string>> {
    const resources = await this.stacks.resources(name, { nestedDepth: 10 });
    return Object.fromEntries(
      resources.map(({ path, physical_resource_id }) => [path.join('.'), physical_resource_id]),
    );
  }

  /** Fails the test if an output has an error. */
  async outputs(name: string): Promise<Record<string, Json>> {
    const outputs = await this.stacks.outputs(name);
    expect(outputs.flatMap(({ output_error }) => output_error ?? [])).toEqual([]);
    return Object.fromEntries(outputs.map(({ output_key, output_value }) => [output_key, output_value.toJSON()]));
  }

  /** The events of the whole tree, each as `path STATUS`. */
  async history(name: string): Promise<string[]> {
    const events = await this.stacks.events(name, { nestedDepth: 10 });
    return events
      .filter(({ of_stack }) => !of_stack)
      .map(({ path, resource_status }) => `${path.join('.')} ${resource_status}`);
  }

  async [Symbol.asyncDispose](): Promise<void> {
    this.#crash = undefined;
    // A test that failed halfway must not leave its stacks on a real cloud.
    for (const { id } of this.#deps.sandbox ? [] : await this.stacks.list()) await this.tryDown(id);
    for (const { brazier } of this.#workers) await brazier.close();
    await this.store.close();
    expect(this.#deps.sandbox?.bugs ?? []).toEqual([]);
  }
}

function realDeps(cloud: string): WorldDeps {
  const config = loadCloudConfig({ cloud, env: process.env }) as CloudConfig;
  return { clock: systemClock, random: systemRandom, config, transport: nodeTransport(config.tls ?? {}, process.env) };
}

function createDeps({ seed = 1, user = 'demo', sandbox: forced }: WorldOptions): WorldDeps {
  if (ON_REAL_CLOUD && !forced) {
    const cloud = user === 'admin' ? process.env.BRAZIER_TEST_ADMIN_CLOUD : process.env.OS_CLOUD;
    if (!cloud)
      throw new Error(`set ${user === 'admin' ? 'BRAZIER_TEST_ADMIN_CLOUD' : 'OS_CLOUD'} to a name in clouds.yaml`);
    return realDeps(cloud);
  }
  const clock = new VirtualClock();
  const sandbox = new Sandbox({ clock, random: seededRandom(seed + 1_000_000) });
  const config = cloudConfigFromEntry(sandbox.credentials(user));
  return { clock, random: seededRandom(seed), config, transport: sandbox.transport, sandbox };
}

export async function createWorld(options: WorldOptions = {}): Promise<World> {
  const deps = createDeps(options);
  return new World(deps, await openTestStore(deps.clock), options);
}

/** A world on the cloud that has this name in `clouds.yaml`. */
export async function createRealWorld(cloud: string): Promise<World> {
  return new World(realDeps(cloud), await openTestStore(systemClock), {});
}
