import { type CloudConfig, cloudConfigFromEntry } from '../../src/openstack/config.ts';
import { type ConnectOptions, connect } from '../../src/openstack/connect.ts';
import { seededRandom } from '../../src/runtime/random.ts';
import type { HttpReply, HttpRequest } from '../../src/runtime/transport.ts';
import { newSandbox } from '../sandbox/raw-client.ts';

type Stand = (request: HttpRequest) => HttpReply | undefined;

/** The real client on a sandbox. `stand` answers in the sandbox's place, for what only other clouds say. */
export function clientOnSandbox(options: Partial<ConnectOptions> = {}, stand?: Stand) {
  const { sandbox, clock } = newSandbox();
  const sent: (HttpRequest & { time: number })[] = [];
  const transport = async (request: HttpRequest) => {
    sent.push({ ...request, time: clock.now() });
    return stand?.(request) ?? sandbox.transport(request);
  };
  const using = (config: CloudConfig) => connect(config, { clock, random: seededRandom(2), transport, ...options });
  const withEntry = (changes: object) => using(cloudConfigFromEntry({ ...sandbox.credentials(), ...changes }));
  const withAuth = (auth: object) => withEntry({ auth: { auth_url: sandbox.credentials().auth.auth_url, ...auth } });
  const admin = withEntry(sandbox.credentials('admin'));
  return { sandbox, clock, sent, withEntry, withAuth, admin, cloud: withEntry({}) };
}

export const reply = (status: number, body: unknown, headers: Record<string, string> = {}): HttpReply => ({
  status,
  headers: { 'content-type': typeof body === 'string' ? 'text/html' : 'application/json', ...headers },
  body: typeof body === 'string' ? body : JSON.stringify(body),
});
