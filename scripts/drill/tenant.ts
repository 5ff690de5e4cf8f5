import { setTimeout as sleep } from 'node:timers/promises';

export const SIGNALS = 3;

const ref = (name: string) => ({ get_resource: name });

const TEMPLATE = {
  heat_template_version: '2021-04-16',
  resources: {
    network: { type: 'OS::Neutron::Net', properties: { name: 'drill' } },
    subnet: { type: 'OS::Neutron::Subnet', properties: { network: ref('network'), cidr: '10.0.0.0/24' } },
    handle: { type: 'OS::Heat::WaitConditionHandle' },
    ready: { type: 'OS::Heat::WaitCondition', properties: { handle: ref('handle'), count: SIGNALS, timeout: 900 } },
    server: {
      type: 'OS::Nova::Server',
      properties: { name: 'drill', image: 'cirros', flavor: 'm1.tiny', networks: [{ subnet: ref('subnet') }] },
    },
    volume: { type: 'OS::Cinder::Volume', depends_on: 'ready', properties: { name: 'drill', size: 1 } },
    attachment: {
      type: 'OS::Cinder::VolumeAttachment',
      properties: { instance_uuid: ref('server'), volume_id: ref('volume') },
    },
  },
};

/** What each finished stack has in the cloud. */
export const OBJECTS = ['neutron.network', 'neutron.subnet', 'nova.server', 'cinder.volume'];

/** A client of Heat's API that sends each request to the next server, and again if it got no clear answer. */
export class Tenant {
  readonly #roots: readonly string[];
  readonly #token: string;
  #turn = 0;

  constructor(servers: readonly string[], projectId: string, token: string) {
    this.#roots = servers.map((url) => `${url}/v1/${projectId}`);
    this.#token = token;
  }

  /** Sends a request once. */
  send(method: string, path: string, body?: object): Promise<Response> {
    const headers = { 'x-auth-token': this.#token, ...(body && { 'content-type': 'application/json' }) };
    const root = this.#roots[this.#turn++ % this.#roots.length];
    return fetch(root + path, { method, headers, body: body && JSON.stringify(body) });
  }

  async request(method: string, path: string, body?: object, until = (status: number) => status < 300) {
    for (;;) {
      const reply = await this.send(method, path, body).catch(() => undefined);
      const text = (await reply?.text().catch(() => '')) ?? '';
      if (reply && until(reply.status)) return text ? JSON.parse(text) : undefined;
      if (reply && reply.status < 500 && ![404, 429].includes(reply.status))
        throw new Error(`${method} ${path}: ${text}`);
      await sleep(500);
    }
  }

  async #settled(path: string): Promise<string> {
    for (;;) {
      const { stack } = await this.request('GET', `${path}?resolve_outputs=false`);
      if (!stack.stack_status.endsWith('IN_PROGRESS')) return `${stack.stack_status}: ${stack.stack_status_reason}`;
      await sleep(2_000);
    }
  }

  async #expect(path: string, status: string): Promise<void> {
    const outcome = await this.#settled(path);
    if (!outcome.startsWith(status)) throw new Error(`${path} is ${outcome}`);
  }

  async #begin(stack_name: string): Promise<string> {
    // A 409 means that an earlier try, whose answer was lost, went through.
    await this.request('POST', '/stacks', { stack_name, template: TEMPLATE }, (status) => [201, 409].includes(status));
    const { stacks } = await this.request('GET', `/stacks?name=${stack_name}`);
    return `/stacks/${stack_name}/${stacks[0].id}`;
  }

  /** A signal that was acknowledged is never sent again, so the stack completes only if none of them is lost. */
  async create(name: string, pause: () => number): Promise<string> {
    const path = await this.#begin(name);
    for (let id = 1; id <= SIGNALS; id++) {
      await sleep(pause());
      await this.request('POST', `${path}/resources/handle/signal`, { id: String(id), status: 'SUCCESS' });
    }
    await this.#expect(path, 'CREATE_COMPLETE');
    return path;
  }

  /** This stack is never signalled, so only the cancel can end it. */
  async createAndCancel(name: string, pause: () => number): Promise<string> {
    const path = await this.#begin(name);
    await sleep(pause());
    await this.request('POST', `${path}/actions`, { cancel_without_rollback: null }, (status) =>
      [200, 400].includes(status),
    );
    await this.#expect(path, 'CREATE_FAILED');
    return path;
  }

  async delete(path: string): Promise<void> {
    await this.request('DELETE', path, undefined, (status) => [204, 404].includes(status));
    await this.#expect(path, 'DELETE_COMPLETE');
  }
}
