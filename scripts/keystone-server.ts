import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Cloud } from '../src/openstack/cloud.ts';
import { cloudConfigFromEntry } from '../src/openstack/config.ts';
import { connect } from '../src/openstack/connect.ts';
import { systemClock as clock } from '../src/runtime/clock.ts';
import { systemRandom as random } from '../src/runtime/random.ts';
import { listenSandbox } from '../src/sandbox/listen.ts';
import { Sandbox } from '../src/sandbox/sandbox.ts';
import { Fleet, type Member } from './drill/fleet.ts';
import { Tenant } from './drill/tenant.ts';

type User = 'demo' | 'other' | 'admin';

/** A real `brazier serve` in Keystone mode on SQLite, with its sandbox in this process. */
export class KeystoneServer {
  readonly sandbox = new Sandbox({ clock, random, callsKept: 1_000 });
  readonly state: string;
  readonly fleet: Fleet;
  readonly #config: string;
  #cloud: { url: string; close(): Promise<void> } | undefined;
  #member: Member | undefined;

  /** `command` is a build of `brazier.js`. */
  constructor(command: string, folder: string) {
    this.state = join(folder, 'state.db');
    this.#config = join(folder, 'brazier.yaml');
    // One malloc arena, as the files in deploy/ have it.
    this.fleet = new Fleet(command, { HOME: folder, BRAZIER_CONFIG: this.#config, MALLOC_ARENA_MAX: '1' });
  }

  get url(): string {
    return this.#member?.url ?? '';
  }

  get pid(): number | undefined {
    return this.#member?.process.pid;
  }

  /** Starts a server process. Another call starts another on the same state. */
  async start(settings: object = {}): Promise<Member> {
    this.#cloud ??= await listenSandbox(this.sandbox);
    const service_user = this.sandbox.credentials('orchestrator', this.#cloud.url);
    const config = { auth: 'keystone', state: this.state, service_user, listen: '127.0.0.1:0', ...settings };
    writeFileSync(this.#config, JSON.stringify(config));
    this.#member = await this.fleet.start('serve');
    return this.#member;
  }

  cloud(user: User): Cloud {
    return connect(cloudConfigFromEntry(this.sandbox.credentials(user, this.#cloud?.url)), { clock, random });
  }

  async tenant(user: User): Promise<Tenant> {
    const cloud = this.cloud(user);
    return new Tenant([this.url], (await cloud.identity()).projectId, await cloud.token());
  }

  async stop(): Promise<void> {
    await this.fleet.stop();
    await this.#cloud?.close();
  }
}
