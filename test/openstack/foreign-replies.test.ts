import { describe, expect, test } from 'vitest';
import type { ServiceName } from '../../src/openstack/cloud.ts';
import { ignoreNotFound, isOutage } from '../../src/openstack/errors.ts';
import { find } from '../../src/openstack/find.ts';
import type { HttpMethod, HttpReply } from '../../src/runtime/transport.ts';
import { clientOnSandbox, reply } from './clouds.ts';

const ID = '0b5f3c0e-1111-4222-8333-444455556666';
const OTHER_ID = '99999999-1111-4222-8333-444455556666';
const REQUEST_ID = { 'x-openstack-request-id': 'req-1' };
const STOCK = 'The resource could not be found.';
const webob = (message: string) => ({ message: `${message}<br /><br />\n`, code: '404 Not Found', title: 'Not Found' });
const pecan = (description: string | null) => ({ code: 404, title: 'Not Found', description });
const fault = (message: string) => ({ itemNotFound: { code: 404, message } });
const neutron = (type: string, message: string) => ({ NeutronError: { type, message, detail: '' } });

function ask(service: ServiceName, answer: HttpReply, method: HttpMethod = 'GET') {
  const { cloud } = clientOnSandbox({}, ({ url }) => (url.includes('/things') ? answer : undefined));
  return ignoreNotFound(cloud.service(service).request(method, `/things/${ID}`));
}

describe('a 404, as the Zed services send it', () => {
  test.each<[ServiceName, object]>([
    ['keystone', { error: { code: 404, message: `Could not find project: ${ID}.`, title: 'Not Found' } }],
    ['nova', fault(`Instance ${ID} could not be found.`)],
    ['cinder', fault(`Volume ${ID} could not be found.`)],
    ['neutron', neutron('NetworkNotFound', `Network ${ID} could not be found.`)],
    ['glance', webob(`No image found with ID ${ID}`)],
    ['octavia', { faultcode: 'Client', faultstring: `Load Balancer ${ID} not found.`, debuginfo: null }],
    ['octavia', { code: 404, title: 'Bad Request', description: `Pool ${ID} not found.` }],
    ['designate', { code: 404, type: 'zone_not_found', message: 'Could not find Zone' }],
    ['barbican', pecan('Secret not found.')],
    ['aodh', { error_message: { faultcode: 'Client', faultstring: `Alarm ${ID} not found`, debuginfo: null } }],
  ])('from %s about the object means that it is gone, also if the cloud strips request ids', async (service, body) => {
    expect(await ask(service, reply(404, body, REQUEST_ID))).toBeUndefined();
    expect(await ask(service, reply(404, body))).toBeUndefined();
  });

  test.each<[ServiceName, object | string]>([
    ['keystone', '<title>404 Not Found</title><h1>Not Found</h1><p>The requested URL was not found on the server.</p>'],
    ['nova', webob(STOCK)],
    ['nova', fault(STOCK)],
    ['cinder', fault(STOCK)],
    ['neutron', neutron('HTTPNotFound', STOCK)],
    ['neutron', pecan(null)],
    ['neutron', neutron('PortNotFound', `Port ${OTHER_ID} could not be found.`)],
    ['glance', webob(STOCK)],
    ['octavia', pecan('')],
    ['designate', { code: 404, type: 'not_found', message: 'resource not found' }],
    ['barbican', pecan('')],
    ['aodh', { error_message: pecan(null) }],
    ['swift', webob(STOCK)],
  ])('from %s about a route or another object is an outage (%#)', async (service, body) => {
    await expect(ask(service, reply(404, body, REQUEST_ID), 'DELETE')).rejects.toSatisfy(isOutage);
  });

  test("Swift's HTML page, and a HEAD, are known by their headers", async () => {
    const page = `<html><h1>Not Found</h1><p>${STOCK}</p></html>`;
    expect(await ask('swift', reply(404, page, { 'x-trans-id': 'tx1' }))).toBeUndefined();
    await expect(ask('swift', reply(404, page))).rejects.toSatisfy(isOutage);

    const head = (type: string, id = {}) => ask('keystone', reply(404, '', { 'content-type': type, ...id }), 'HEAD');
    expect(await head('application/json', REQUEST_ID)).toBeUndefined();
    await expect(head('text/html', REQUEST_ID)).rejects.toSatisfy(isOutage);
    await expect(head('application/json')).rejects.toSatisfy(isOutage);
  });
});

test.each([
  reply(404, { error: { code: 404, message: 'no Route matched with those values' } }),
  reply(404, pecan('No upstream is configured')),
  reply(200, '<h1>Sign in</h1>', REQUEST_ID),
  reply(200, { status: 'ok' }),
  reply(200, { maintenance: { until: 'noon' }, id: 'a1' }),
  reply(200, {}),
  reply(200, []),
  reply(200, 'OK', { 'content-type': 'text/plain' }),
  reply(204, ''),
  reply(300, { choices: [] }),
  reply(302, '', { location: 'http://portal.invalid/' }),
])("a gateway's $status $body is an outage for every service and method", async (answer) => {
  const { cloud } = clientOnSandbox({}, ({ url }) => (url.includes('/things') ? answer : undefined));
  for (const service of ['keystone', 'nova', 'glance', 'octavia', 'barbican', 'designate', 'swift'] as const) {
    for (const method of ['GET', 'POST', 'PUT', 'DELETE'] as const) {
      const request = cloud.service(service).request(method, `/things/${ID}`);
      await expect(request, `${service} ${method}`).rejects.toSatisfy(isOutage);
    }
  }
});

test('a list without its collection is an outage, not an empty list', async () => {
  const { cloud } = clientOnSandbox({}, ({ url }) => (url.includes('/ports') ? reply(200, {}, REQUEST_ID) : undefined));
  await expect(cloud.service('neutron').list('/ports', 'ports')).rejects.toThrow('got 200 without a list of ports');
});

test('a page in place of the version document is not remembered as "no microversions"', async () => {
  const { cloud, sandbox } = clientOnSandbox();
  sandbox.faults.add({ kind: 'proxy-reply', call: 'nova.discover', status: 404 });
  await expect(cloud.service('nova').supports('2.60')).rejects.toSatisfy(isOutage);

  sandbox.faults.clear();
  expect(await cloud.service('nova').supports('2.60')).toBe(true);
});

test('a name that the router cannot take as an id is missing, not an outage', async () => {
  const { cloud, sandbox } = clientOnSandbox();
  sandbox.faults.add({ kind: 'unknown-route', call: 'neutron.getNetwork' });
  const networks = { service: 'neutron', noun: 'network', path: '/networks' } as const;

  await expect(find(cloud, networks, 'lan.example')).rejects.toMatchObject({ problem: 'missing' });
  await expect(find(cloud, networks, ID)).rejects.toSatisfy(isOutage);
});

test("a page in Keystone's place is an outage once signing in has worked", async () => {
  const { cloud, clock, sandbox } = clientOnSandbox();
  const token = await cloud.token();
  await clock.sleep(56 * 60_000);
  sandbox.faults.add({ kind: 'proxy-reply', call: 'keystone.*', status: 200 });

  expect(await cloud.token()).toBe(token);
});
