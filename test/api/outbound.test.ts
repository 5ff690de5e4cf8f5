import { describe, expect, test } from 'vitest';
import { AddressPolicy } from '../../src/api/outbound/addresses.ts';
import { Outbound, type OutboundOptions } from '../../src/api/outbound/outbound.ts';
import { listMessages } from '../../src/openstack/zaqar.ts';
import { deploy, eventually, hot, serveOnLoopback, testResource } from './server.ts';

// Every name leads to loopback, so even a broken guard could reach nothing but these tests' own servers.
const resolve = async (): Promise<string[]> => ['127.0.0.1'];

const outbound = (options: Partial<OutboundOptions> = {}): Outbound =>
  new Outbound({ allow: ['allowed.test'], maxBytes: 1000, timeoutMilliseconds: 20_000, resolve, ...options });

describe('which addresses are permitted', () => {
  const policy = new AddressPolicy([]);

  test.each([
    ...['127.0.0.1', '0.0.0.0', '10.1.2.3', '172.16.0.1', '192.168.1.1', '169.254.0.1', '100.64.0.1', '198.18.0.1'],
    ...['224.0.0.1', '255.255.255.255', '::1', '::', 'fe80::1', 'fd00::1', '::ffff:10.0.0.1', '::ffff:7f00:1'],
    ...['64:ff9b::a00:1', '2002:a00:1::', '::10.0.0.1', 'fec0::1'],
  ])('%s is not', (address) => expect(policy.permits('host.test', address)).toBe(false));

  test.each(['93.184.216.34', '2606:2800:220:1::1'])('%s is', (address) =>
    expect(policy.permits('host.test', address)).toBe(true),
  );

  test('the operator can allow a name, an address or a network', () => {
    const wider = new AddressPolicy(['Git.Internal', '10.0.0.5', 'fd00::/8']);
    expect(wider.permits('git.internal', '192.168.0.9')).toBe(true);
    expect(['10.0.0.5', '10.0.0.6', 'fd12::1'].map((address) => wider.permits('x', address))).toEqual([
      true,
      false,
      true,
    ]);
  });
});

describe('requests to the URLs of tenants', () => {
  test('loopback is not reached, however it is spelled or arrived at', async () => {
    const seen: (string | undefined)[] = [];
    await using web = await serveOnLoopback(({ url }, reply) => {
      seen.push(url);
      reply.writeHead(302, { location: `http://other.test:${web.port}/secret` }).end();
    });
    for (const host of [
      '127.0.0.1',
      '2130706433',
      '0x7f.1',
      '[::ffff:127.0.0.1]',
      'other.test',
      'allowed.test@other.test',
    ])
      await expect(outbound().get(`http://${host}:${web.port}/secret`)).rejects.toThrow('not a public address');
    await expect(outbound().get(`http://allowed.test:${web.port}/start`)).rejects.toThrow('not a public address');
    expect(seen).toEqual(['/start']);
  });

  test('every address of a name must be permitted, and the name is resolved only once', async () => {
    await using web = await serveOnLoopback((_, reply) => reply.end('hello'));
    const url = `http://host.test:${web.port}/`;
    const mixed = outbound({ allow: ['127.0.0.1'], resolve: async () => ['127.0.0.1', '127.0.0.2'] });
    await expect(mixed.get(url)).rejects.toThrow('not a public address');

    const answers = [['127.0.0.1'], ['127.0.0.2']];
    const rebinding = outbound({ allow: ['127.0.0.1'], resolve: async () => answers.shift() ?? [] });
    expect(String(await rebinding.get(url))).toBe('hello');
    expect(answers).toHaveLength(1);
  });

  test('size, time, redirects and schemes are bounded', async () => {
    await using web = await serveOnLoopback(({ url }, reply) => {
      if (url === '/big') reply.end('x'.repeat(1001));
      else if (url === '/slow') reply.write('x');
      else if (url === '/gone') reply.writeHead(404).end();
      else reply.writeHead(302, { location: url === '/loop' ? '/loop' : 'file:///nowhere' }).end();
    });
    const base = `http://allowed.test:${web.port}`;
    await expect(outbound().get(`${base}/big`)).rejects.toThrow('exceeds maximum allowed size');
    await expect(outbound({ timeoutMilliseconds: 30 }).get(`${base}/slow`)).rejects.toThrow('no complete answer');
    await expect(outbound().get(`${base}/gone`)).rejects.toThrow('404');
    await expect(outbound().get(`${base}/loop`)).rejects.toThrow('redirects more than');
    await expect(outbound().get(`${base}/file`)).rejects.toThrow('Invalid URL scheme file');
  });
});

describe('through the API', () => {
  test('templates are fetched from allowed hosts only, and never from files', async () => {
    await using web = await serveOnLoopback(({ url }, reply) => {
      const type = url === '/root.yaml' ? `http://allowed.test:${web.port}/inner.yaml` : 'OS::Heat::None';
      reply.end(JSON.stringify(hot({ resources: { r: { type } } })));
    });
    await using server = await deploy({ outbound_allow: 'allowed.test' }, { resolve });
    const { demo } = server;
    const path = await demo.create('remote', undefined, { template_url: `http://allowed.test:${web.port}/root.yaml` });
    expect((await demo.get(`${path}/resources?nested_depth=1`)).resources).toHaveLength(2);

    const [forbidden, ownFile] = [`http://other.test:${web.port}/inner.yaml`, import.meta.url];
    const config = { type: 'OS::Heat::SoftwareConfig', properties: { config: { get_file: ownFile } } };
    const nested = { type: 'AWS::CloudFormation::Stack', properties: { TemplateURL: forbidden.slice(0, -5) } };
    for (const [body, complaint] of [
      [{ template_url: forbidden }, 'not a public address'],
      [{ template: hot({ resources: { r: { type: forbidden } } }) }, 'not a public address'],
      [{ template: hot({ resources: { nested } }) }, 'not a public address'],
      [{ template_url: ownFile }, 'Invalid URL scheme'],
      [{ template: hot({ resources: { r: { type: `${ownFile}.yaml` } } }) }, 'no such file was given'],
      [{ template: hot({ resources: { config } }) }, ownFile],
    ] as const) {
      const { status, text } = await demo.send('POST', 'stacks', { stack_name: 'no', ...body });
      expect([status, text]).toEqual([400, expect.stringContaining(complaint)]);
    }
  });

  test("a stack's events reach its webhook in order, and a sink that cannot work is refused", async () => {
    const received: string[] = [];
    await using web = await serveOnLoopback(async (request, reply) => {
      const { type, payload } = JSON.parse((await request.toArray()).join(''));
      received.push(`${type} ${payload.resource_name} ${payload.resource_action} ${payload.resource_status}`);
      reply.end();
    });
    await using server = await deploy({ outbound_allow: 'allowed.test' }, { resolve });
    const template = hot({ resources: { r: testResource() } });
    const sink = (type: string, host: string): object => ({
      environment: { event_sinks: [{ type, target: `http://${host}:${web.port}/` }] },
    });
    await server.demo.create('told', template, sink('webhook', 'allowed.test'));
    await eventually(() => received.length === 4);
    expect(received).toEqual([
      'os.heat.event told CREATE IN_PROGRESS',
      'os.heat.event r CREATE IN_PROGRESS',
      'os.heat.event r CREATE COMPLETE',
      'os.heat.event told CREATE COMPLETE',
    ]);
    await expect(server.demo.start('no', template, sink('webhook', 'other.test'))).rejects.toThrow('not a public');
    await expect(server.demo.start('no', template, sink('zaqar-queue', 'allowed.test'))).rejects.toThrow(
      'a queue name',
    );
    await expect(server.demo.start('no', template, sink('pigeon', 'allowed.test'))).rejects.toThrow('pigeon');
  });

  test("a stack's events reach its Zaqar queue, up to the last of its delete", async () => {
    await using server = await deploy();
    const environment = { event_sinks: [{ type: 'zaqar-queue', target: 'events', ttl: 120 }] };
    const path = await server.demo.create('told', hot({ resources: { r: testResource() } }), { environment });
    await server.demo.change('DELETE', path);

    const bodies = async () =>
      (await listMessages(server.cloud(server.sandbox.credentials()), 'events')).map(({ body }) => body);
    await eventually(async () => (await bodies()).length === 8);
    expect((await bodies()).at(-1)).toMatchObject({
      payload: { resource_action: 'DELETE', resource_status: 'COMPLETE' },
    });
  });
});
