import { once } from 'node:events';
import { createServer } from 'node:https';
import type { AddressInfo } from 'node:net';
import { afterAll, expect, test } from 'vitest';
import { systemClock as clock } from '../../src/runtime/clock.ts';
import { systemRandom as random } from '../../src/runtime/random.ts';
import type { HttpMethod } from '../../src/runtime/transport.ts';
import { Sandbox } from '../../src/sandbox/sandbox.ts';
import { selfSigned } from '../support/certificate.ts';
import { Client, deploy, hot } from './server.ts';

// OS::Heat::Stack on a server, where tenants must be kept apart and away from the operator's network.

const server = await deploy({ outbound_allow: '127.0.0.1' });
const { demo } = server;

/** A second cloud with an orchestration service of its own, behind a certificate that nobody has signed. */
const far = await deploy({}, { sandbox: new Sandbox({ clock, random }) });
const tls = selfSigned();
const door = createServer(tls, async (request, response) => {
  const body = Buffer.concat(await request.toArray()).toString() || undefined;
  const [method, path] = [request.method as HttpMethod, request.url ?? ''];
  const headers = request.headers as Record<string, string>;
  if (path.startsWith('/v1/')) {
    const reply = await new Client(far, '', headers).send(method as 'GET', path, body);
    response.writeHead(reply.status, reply.headers as Record<string, string>).end(reply.text);
  } else {
    const reply = await far.sandbox.receive({ method, url: farUrl + path, headers, body });
    response.writeHead(reply.status, reply.headers).end(reply.body);
  }
});
await once(door.listen(0, '127.0.0.1'), 'listening');
const farUrl = `https://127.0.0.1:${(door.address() as AddressInfo).port}`;

afterAll(async () => {
  door.close();
  await Promise.all([server.close(), far.close()]);
});

const inner = hot({ outputs: { word: { value: 'hello' } } });
const word = { word: { value: { get_attr: ['remote', 'outputs', 'word'] } } };
const running = (template: object, context: object = {}) =>
  hot({
    resources: { remote: { type: 'OS::Heat::Stack', properties: { template: JSON.stringify(template), context } } },
    outputs: word,
  });
const reading = (external_id: string) =>
  hot({ resources: { remote: { type: 'OS::Heat::Stack', external_id } }, outputs: word });

async function refusal(client: Client, template: object): Promise<string> {
  const { status, body } = await client.send('POST', 'stacks', { stack_name: 'refused', template });
  return `${status} ${body.error?.message}`;
}

async function farContext(url = farUrl): Promise<object> {
  const payload = JSON.stringify({ auth_type: 'password', auth: far.sandbox.credentials('demo', url).auth });
  const barbican = server.cloud(server.sandbox.credentials()).service('barbican');
  const made = await barbican.post<{ secret_ref: string }>('/secrets', { payload, payload_content_type: 'text/plain' });
  return { credential_secret_id: made.secret_ref.split('/').at(-1) };
}

const wordOf = async (path: string, client = demo) => (await client.get(path)).stack.outputs[0].output_value;

test("a stack that Brazier runs uses its parent's trust, and is held to the policy for types", async () => {
  const trusts = server.sandbox.callsTo('keystone.createTrust').length;
  const path = await demo.create(
    'parent',
    running(hot({ resources: { net: { type: 'OS::Neutron::Net' } }, outputs: { word: { value: 'hi' } } })),
  );
  expect([await wordOf(path), server.sandbox.callsTo('keystone.createTrust').length]).toEqual(['hi', trusts + 1]);
  expect((await demo.change('DELETE', path)).stack_status).toBe('DELETE_COMPLETE');

  const flavor = { type: 'OS::Nova::Flavor', properties: { ram: 1, vcpus: 1 } };
  expect(await refusal(demo, running(hot({ resources: { flavor } })))).toMatch(/^403 .*OS::Nova::Flavor/);
});

test("another project's stack is not found, by name or by id", async () => {
  const admin = await server.client('admin');
  const path = await demo.create('base', inner);
  expect(await wordOf(await demo.create('app', reading('base')))).toBe('hello');
  for (const name of ['base', path.split('/').at(-1) ?? ''])
    expect(await refusal(admin, reading(name))).toBe(`404 The Stack (${name}) could not be found.`);
});

test('another cloud is reached only at permitted addresses, and with a certificate that is trusted', async () => {
  const context = await farContext();
  const trusting = { ...context, ca_cert: tls.cert };
  // A server runs no stacks of its own on a cloud that a tenant names.
  expect(await refusal(demo, running(inner, trusting))).toMatch(
    /^400 Cannot establish .* remote cloud .*orchestration service/,
  );
  expect(await refusal(demo, running(inner, await farContext('https://127.0.0.2:1')))).toMatch(
    /127.0.0.2 is not a public address/,
  );

  const heatAt = (url: string) =>
    far.sandbox.register({ type: 'orchestration', name: 'heat', url: `${url}/v1/%(project_id)s` });
  heatAt('https://127.0.0.2:1');
  expect(await refusal(demo, running(inner, { ...trusting, insecure: true }))).toMatch(
    /127.0.0.2 is not a public address/,
  );
  expect(await refusal(demo, running(inner, context))).toMatch(/no trusted TLS connection/);

  heatAt(farUrl);
  for (const [index, more] of [{ ca_cert: `${tls.cert}\n` }, { insecure: true }].entries()) {
    const path = await demo.create(`near${index}`, running(inner, { ...context, ...more }));
    const [{ stack_name }] = (await far.demo.get('stacks')).stacks;
    const external = {
      type: 'OS::Heat::Stack',
      external_id: stack_name,
      properties: { context: { ...context, ...more } },
    };
    const reader = await demo.create(`reader${index}`, hot({ resources: { remote: external }, outputs: word }));
    expect([await wordOf(path), await wordOf(reader)]).toEqual(['hello', 'hello']);
    await demo.change('DELETE', path);
    expect((await far.demo.get('stacks')).stacks).toEqual([]);
  }
});
