import { nodeTransport } from '../../src/openstack/http/node-transport.ts';
import type { Json, JsonObject } from '../../src/runtime/json.ts';
import { ON_REAL_CLOUD, type World } from '../support/world.ts';

export interface DeployedConfig {
  readonly id: string;
  readonly name: string;
  readonly group: string;
  readonly config: Json;
  readonly inputs: readonly { readonly name: string; readonly value: Json }[];
}

export const inputsOf = ({ inputs }: DeployedConfig): Record<string, Json> =>
  Object.fromEntries(inputs.map(({ name, value }) => [name, value]));

/** Waits in the world's own time. */
export async function until<T>(world: World, probe: () => Promise<T | false | undefined>): Promise<T> {
  for (let tries = 0; tries < 600; tries++) {
    const found = await probe();
    if (found) return found;
    await world.clock.sleep(100);
  }
  throw new Error(`it never came true: ${probe}`);
}

export async function attribute(world: World, stack: string, resource: string, name: string): Promise<string> {
  const { attributes } = await world.stacks.resource(stack, resource, { attributes: [name] });
  return attributes[name]?.toJSON() as string;
}

export const reaches = (world: World, stack: string, resource: string, status: string): Promise<boolean> =>
  until(
    world,
    async () => (await world.stacks.resource(stack, resource, { attributes: false })).resource_status === status,
  );

/** Uses a temporary URL as a guest does, with no token. */
export async function viaSwift(world: World, method: 'GET' | 'PUT', url: string, payload?: Json): Promise<string> {
  const send = ON_REAL_CLOUD ? nodeTransport({}, process.env) : world.sandbox.transport;
  const reply = await send({
    method,
    url,
    headers: {},
    body: payload === undefined ? undefined : JSON.stringify(payload),
  });
  if (reply.status >= 300) throw new Error(`Swift answered ${reply.status}`);
  return reply.body;
}

export async function deployedTo(world: World, stack: string, server: string): Promise<DeployedConfig[]> {
  const metadata = (await world.stacks.metadata(stack, server)).toJSON() as JsonObject;
  return (metadata.deployments ?? []) as unknown as DeployedConfig[];
}

/** A server's agent: it runs each config once, and answers as the config's inputs tell it to. */
export class Agent {
  readonly ran: DeployedConfig[] = [];
  outputs: JsonObject = { deploy_stdout: 'done', deploy_status_code: 0 };
  readonly #world: World;
  readonly #fetch: () => Promise<DeployedConfig[]>;

  constructor(world: World, fetch: () => Promise<DeployedConfig[]>) {
    this.#world = world;
    this.#fetch = fetch;
  }

  get actions(): Json[] {
    return this.ran.map((config) => inputsOf(config).deploy_action ?? null);
  }

  /** Polls for as long as the work goes on. */
  async during<T>(work: Promise<T>): Promise<T> {
    let working = true;
    const ended = work.finally(() => {
      working = false;
    });
    ended.catch(() => undefined);
    while (working) {
      await this.#world.clock.sleep(500);
      // The server may not exist yet, or the worker may just have been killed.
      await this.#poll().catch(() => undefined);
    }
    return ended;
  }

  async #poll(): Promise<void> {
    for (const config of await this.#fetch()) {
      if (this.ran.some(({ id }) => id === config.id)) continue;
      const inputs = inputsOf(config) as Record<string, string>;
      const {
        deploy_signal_transport: transport,
        deploy_signal_id: url = '',
        deploy_stack_id = '',
        deploy_resource_name = '',
      } = inputs;
      if (transport === 'TEMP_URL_SIGNAL') await viaSwift(this.#world, 'PUT', url, this.outputs);
      if (transport === 'CFN_SIGNAL') {
        const access = new URL(url).searchParams.get('AWSAccessKeyId') ?? '';
        const guest = await this.#world.worker.brazier.guestAuthenticator.byKey(
          access,
          deploy_resource_name,
          () => true,
        );
        if (!guest) throw new Error(`${deploy_stack_id} does not know the URL`);
        await guest.signal(this.outputs);
      }
      this.ran.push(config);
    }
  }
}
