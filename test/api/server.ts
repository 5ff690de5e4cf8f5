import { once } from 'node:events';
import { createServer, type RequestListener } from 'node:http';
import type { AddressInfo } from 'node:net';
import { openServer, type Server, type ServerOptions } from '../../src/api/server.ts';
import { loadSettings, type SettingSources } from '../../src/api/settings.ts';
import type { Cloud } from '../../src/openstack/cloud.ts';
import { cloudConfigFromEntry } from '../../src/openstack/config.ts';
import { connect } from '../../src/openstack/connect.ts';
import { systemClock as clock } from '../../src/runtime/clock.ts';
import { systemRandom as random } from '../../src/runtime/random.ts';
import { ACCOUNTS } from '../../src/sandbox/kit/index.ts';
import { Sandbox } from '../../src/sandbox/sandbox.ts';

export type Method = 'GET' | 'POST' | 'PUT' | 'PATCH' | 'DELETE' | 'OPTIONS';

export interface Answer {
  readonly status: number;
  readonly headers: Readonly<Record<string, unknown>>;
  readonly text: string;
  readonly body: ReturnType<typeof JSON.parse>;
}

/** One holder of a token. */
export class Client {
  readonly server: Server;
  readonly projectId: string;
  readonly headers: Readonly<Record<string, string>>;

  constructor(server: Server, projectId: string, headers: Record<string, string>) {
    this.server = server;
    this.projectId = projectId;
    this.headers = headers;
  }

  with(headers: Record<string, string>): Client {
    return new Client(this.server, this.projectId, { ...this.headers, ...headers });
  }

  /** A path is below the project unless it starts with a slash. A string is sent as it is. */
  async send(method: Method, path: string, body?: unknown): Promise<Answer> {
    const url = path.startsWith('/') ? path : `/v1/${this.projectId}/${path}`;
    const payload = typeof body === 'string' || Buffer.isBuffer(body) ? body : JSON.stringify(body);
    const headers = { ...(payload !== undefined && { 'content-type': 'application/json' }), ...this.headers };
    const reply = await this.server.app.inject({ method, url, payload, headers });
    const isJson = reply.body !== '' && reply.headers['content-type'] === 'application/json';
    return { status: reply.statusCode, headers: reply.headers, text: reply.body, body: isJson && reply.json() };
  }

  /** The body of an answer that has to be a success. */
  async ask(method: Method, path: string, body?: unknown): Promise<Answer['body']> {
    const answer = await this.send(method, path, body);
    if (answer.status >= 300) throw new Error(`${method} ${path}: ${answer.status} ${answer.text}`);
    return answer.body;
  }

  get(path: string): Promise<Answer['body']> {
    return this.ask('GET', path);
  }

  /** Starts a stack and returns its path. */
  async start(stack_name: string, template: unknown, more: object = {}): Promise<string> {
    const { stack } = await this.ask('POST', 'stacks', { stack_name, template, ...more });
    return `stacks/${stack_name}/${stack.id}`;
  }

  async create(name: string, template: unknown, more: object = {}): Promise<string> {
    const path = await this.start(name, template, more);
    const { stack_status, stack_status_reason } = await this.settled(path);
    if (!stack_status.endsWith('COMPLETE')) throw new Error(`${name} is ${stack_status}: ${stack_status_reason}`);
    return path;
  }

  /** Sends a change, and returns the stack as it is once that has ended. */
  async change(method: Method, path: string, body?: unknown, below = ''): Promise<Answer['body']> {
    await this.ask(method, path + below, body);
    return this.settled(path);
  }

  settled(path: string): Promise<Answer['body']> {
    return eventually(async () => {
      const { stack } = await this.get(path);
      return !stack.stack_status.endsWith('IN_PROGRESS') && stack;
    });
  }
}

export async function eventually<T>(probe: () => Promise<T | false | undefined> | T | false | undefined): Promise<T> {
  for (let tries = 0; tries < 6000; tries++) {
    const found = await probe();
    if (found) return found;
    await clock.sleep(5);
  }
  throw new Error(`it never came true: ${probe}`);
}

export interface TestServer extends Server, AsyncDisposable {
  /** The log so far. */
  readonly lines: Record<string, unknown>[];
}

export async function startServer(
  flags: SettingSources['flags'],
  options: Partial<ServerOptions>,
): Promise<TestServer> {
  const lines: Record<string, unknown>[] = [];
  const env = options.env ?? {};
  const settings = await loadSettings({ env, flags: { state: ':memory:', worker_threads: '0', ...flags } });
  const logTo = { write: (line: string) => lines.push(JSON.parse(line)) };
  const server = await openServer(settings, { ...options, env, logTo });
  let closed: Promise<void> | undefined;
  const close = (): Promise<void> => {
    closed ??= server.close();
    return closed;
  };
  return { ...server, lines, close, [Symbol.asyncDispose]: close };
}

export interface Deployment extends TestServer {
  readonly sandbox: Sandbox;
  readonly demo: Client;
  cloud(entry: object): Cloud;
  client(user: keyof typeof ACCOUNTS | object): Promise<Client>;
  /** A new user of the demo project, with just this role. */
  withRole(role: string): Promise<Client>;
}

/** A server in Keystone mode, in a sandbox. */
export async function deploy(
  flags: SettingSources['flags'] = {},
  { sandbox = new Sandbox({ clock, random }), ...options }: Partial<ServerOptions> & { sandbox?: Sandbox } = {},
): Promise<Deployment> {
  const { transport = sandbox.transport } = options;
  const service = Object.entries(sandbox.credentials('orchestrator').auth);
  const env = Object.fromEntries(service.map(([name, value]) => [`OS_${name.toUpperCase()}`, value]));
  const server = await startServer({ auth: 'keystone', ...flags }, { ...options, env, transport });
  const cloud = (entry: object): Cloud => connect(cloudConfigFromEntry(entry), { clock, random, transport });

  async function client(user: keyof typeof ACCOUNTS | object): Promise<Client> {
    const session = cloud(typeof user === 'string' ? sandbox.credentials(user) : user);
    return new Client(server, (await session.identity()).projectId, { 'x-auth-token': await session.token() });
  }

  async function withRole(role: string): Promise<Client> {
    type Made = Record<string, { id: string }>;
    const keystone = cloud(sandbox.credentials('admin')).service('keystone');
    const entry = sandbox.credentials('demo');
    const username = `${role}-${random.hex(6)}`;
    const { user } = await keystone.post<Made>('/users', { user: { name: username, password: entry.auth.password } });
    const [known] = await keystone.list<{ id: string }>('/roles', 'roles', { query: { name: role } });
    const granted = known ?? (await keystone.post<Made>('/roles', { role: { name: role } })).role;
    await keystone.put(`/projects/${ACCOUNTS.demo.projectId}/users/${user?.id}/roles/${granted?.id}`);
    return client({ ...entry, auth: { ...entry.auth, username } });
  }

  return { ...server, sandbox, demo: await client('demo'), cloud, client, withRole };
}

/** A web server on loopback, standing for one that a tenant names. */
export async function serveOnLoopback(listener: RequestListener): Promise<{ port: number } & AsyncDisposable> {
  const server = createServer(listener);
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return {
    port: (server.address() as AddressInfo).port,
    async [Symbol.asyncDispose]() {
      server.closeAllConnections();
      await once(server.close(), 'close');
    },
  };
}

export const hot = (sections: object = {}): object => ({ heat_template_version: '2021-04-16', ...sections });

export const testResource = (properties: object = {}): object => ({ type: 'OS::Heat::TestResource', properties });
