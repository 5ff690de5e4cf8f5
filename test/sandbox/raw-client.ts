import type { Json } from '../../src/runtime/json.ts';
import { seededRandom } from '../../src/runtime/random.ts';
import type { HttpMethod, HttpReply } from '../../src/runtime/transport.ts';
import { VirtualClock } from '../../src/runtime/virtual-clock.ts';
import { Sandbox } from '../../src/sandbox/sandbox.ts';

export function newSandbox(seed = 1): { sandbox: Sandbox; clock: VirtualClock } {
  const clock = new VirtualClock();
  return { sandbox: new Sandbox({ clock, random: seededRandom(seed) }), clock };
}

export type Send = (
  line: `${HttpMethod} /${string}`,
  body?: Json,
  headers?: Record<string, string>,
) => Promise<HttpReply>;

/** Sends each request exactly once, with none of the real client's retries. */
export function rawClient(sandbox: Sandbox, token?: string): Send {
  return (line, body, headers) => {
    const [method, path] = line.split(' ') as [HttpMethod, string];
    return sandbox.transport({
      method,
      url: sandbox.baseUrl + path,
      headers: { ...(token && { 'x-auth-token': token }), ...headers },
      body: body === undefined ? undefined : JSON.stringify(body),
    });
  };
}

export async function signIn(
  sandbox: Sandbox,
  user: 'demo' | 'other' | 'admin' | 'orchestrator' = 'demo',
): Promise<Send> {
  const { username, password, project_name } = sandbox.credentials(user).auth;
  const domain = { id: 'default' };
  const identity = { methods: ['password'], password: { user: { name: username, domain, password } } };
  const auth = { identity, scope: { project: { name: project_name, domain } } };
  const reply = await rawClient(sandbox)('POST /keystone/v3/auth/tokens', { auth });
  return rawClient(sandbox, reply.headers['x-subject-token']);
}

export const namesOf = (sandbox: Sandbox, kind: string): (string | undefined)[] =>
  sandbox
    .inventory()
    .flatMap((item) => (item.kind === kind ? [item.name] : []))
    .sort();

export const createImage = (send: Send, name: string): Promise<HttpReply> =>
  send('POST /glance/v2/images', { name, disk_format: 'raw', container_format: 'bare' });

export async function importImage(send: Send, name: string): Promise<string> {
  const { id } = JSON.parse((await createImage(send, name)).body);
  await send(`POST /glance/v2/images/${id}/import`, {
    method: { name: 'web-download', uri: 'http://images.invalid/' },
  });
  return id;
}

export const imageStatus = async (send: Send, id: string): Promise<string> =>
  JSON.parse((await send(`GET /glance/v2/images/${id}`)).body).status;
