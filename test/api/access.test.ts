import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { ROUTES } from '../../src/api/heat/routes/index.ts';
import type { Route } from '../../src/api/http/route.ts';
import { Client, type Deployment, deploy, hot, testResource } from './server.ts';

let server: Deployment;
let path: string;
/** What stands for each parameter of a route: things that exist, and are the demo project's. */
let things: Record<string, string>;

const template = hot({ resources: { r: testResource() }, outputs: { out: { value: 'private' } } });

beforeAll(async () => {
  server = await deploy();
  const { demo } = server;
  path = await demo.create('mine', template);
  const snapshot = await demo.ask('POST', `${path}/snapshots`, {});
  await demo.settled(path);
  const { software_config } = await demo.ask('POST', 'software_configs', { name: 'mine', config: 'private' });
  things = {
    stack_name: 'mine',
    stack_id: path.split('/')[2] as string,
    resource_name: 'r',
    output_key: 'out',
    snapshot_id: snapshot.id,
    config_id: software_config.id,
    event_id: (await demo.get(`${path}/resources/r/events`)).events[0].id,
    type_name: 'OS::Heat::None',
    template_version: 'heat_template_version.2021-04-16',
  };
});
afterAll(() => server.close());

const label = ({ method, path }: Route) => `${method} ${path}`;

function bodyFor({ method, path, rule }: Route): object | undefined {
  if (path.endsWith(':stack_id/actions')) return { suspend: null };
  if (rule === 'resource:mark_unhealthy') return { mark_unhealthy: true };
  return method === 'GET' || method === 'DELETE' ? undefined : { stack_name: 'new', template };
}

/** Each route's status for this client, who addresses the given project. */
async function walk(client: Client, project: string, routes: readonly Route[] = ROUTES): Promise<[string, number][]> {
  const stateOf = async () => [await server.demo.get(`${path}/events`), await server.demo.get('software_configs')];
  const before = await stateOf();
  const statuses: [string, number][] = [];
  for (const route of routes) {
    const url = `/v1/${project}${route.path.replace(/:(\w+)/g, (_, name) => things[name] ?? 'unknown')}`;
    const { status, body } = await client.send(route.method, url, bodyFor(route));
    if (status >= 400) expect(body, label(route)).toMatchObject({ code: status, error: { type: expect.any(String) } });
    statuses.push([label(route), status]);
  }
  expect(await stateOf()).toEqual(before);
  return statuses;
}

const otherThan = (wanted: number, statuses: [string, number][]) => statuses.filter(([, status]) => status !== wanted);

describe('every route', () => {
  test('that is served below a project is among those walked here', async () => {
    const { paths } = await server.demo.get('/openapi.json');
    const served = Object.entries<object>(paths)
      .filter(([url]) => url.startsWith('/v1/{project}'))
      .flatMap(([url, methods]) => Object.keys(methods).map((method) => `${method.toUpperCase()} ${url}`));
    const walked = ROUTES.map(({ method, path }) => `${method} /v1/{project}${path.replace(/:(\w+)/g, '{$1}')}`);
    expect(served.sort()).toEqual(walked.sort());
    expect(served.length).toBeGreaterThan(50);
  });

  test.each([{}, { 'x-auth-token': 'forged' }])('needs a valid token: %o', async (headers) => {
    const { projectId } = server.demo;
    expect(otherThan(401, await walk(new Client(server, projectId, headers as never), projectId))).toEqual([]);
  });

  test.each(['bystander', 'heat_stack_user'])('is closed to a user whose only role is %s', async (role) => {
    expect(otherThan(403, await walk(await server.withRole(role), server.demo.projectId))).toEqual([]);
  });

  test('lets a reader read, and change nothing', async () => {
    const statuses = await walk(await server.withRole('reader'), server.demo.projectId);
    const refused = statuses.filter(([, status]) => status === 403).map(([name]) => name);
    const isHarmless = ({ method, rule }: Route) =>
      method === 'GET' || rule === 'stacks:lookup' || rule === 'stacks:preview';
    const privileged = ['stacks:export', 'stacks:generate_template', 'service:index'];
    expect(refused).toEqual(
      ROUTES.filter((each) => !isHarmless(each) || privileged.includes(String(each.rule))).map(label),
    );
    expect(statuses.filter(([name, status]) => status >= 400 && status !== 403 && !name.includes('deploy'))).toEqual(
      [],
    );
  });

  test('refuses a token of another project', async () => {
    expect(otherThan(403, await walk(await server.client('other'), server.demo.projectId))).toEqual([]);
  });

  test("finds nothing of another project's by its id", async () => {
    const other = await server.client('other');
    const addressed = ROUTES.filter(({ path }) => /:(stack_name|config_id)/.test(path));
    expect(otherThan(404, await walk(other, other.projectId, addressed))).toEqual([]);
  });
});

test("lists show nothing of another project's, whatever is asked", async () => {
  const other = await server.client('other');
  const everything = 'show_deleted=true&show_nested=true&show_hidden=true&with_count=true';
  for (const filter of ['', `tenant=${server.demo.projectId}`, `id=${things.stack_id}`])
    expect(await other.get(`stacks?${everything}&${filter}`)).toEqual({ stacks: [], count: 0 });
  expect(await other.get('stacks/detail')).toEqual({ stacks: [] });
  expect(await other.get('software_configs')).toEqual({ software_configs: [] });
  expect((await other.send('GET', `stacks/${things.stack_id}`)).status).toBe(404);
  for (const list of ['stacks', 'software_configs'])
    expect((await other.send('GET', `${list}?global_tenant=true`)).status).toBe(403);
  // A name is the project's own.
  expect(await other.create('mine', hot())).not.toBe(path);
});

test("an administrator sees every project's stacks", async () => {
  const admin = await server.client('admin');
  const { stacks } = await admin.get(`stacks?tenant=${server.demo.projectId}`);
  expect(stacks).toMatchObject([{ stack_name: 'mine', project: server.demo.projectId }]);
  expect((await admin.get(path)).stack.outputs).toMatchObject([{ output_value: 'private' }]);
});

test("a change by another member runs on that member's trust, and the first one goes", async () => {
  await using own = await deploy();
  const network = (name: string) => hot({ resources: { net: { type: 'OS::Neutron::Net', properties: { name } } } });
  const stack = await own.demo.create('shared', network('first'));
  const changed = await (await own.withRole('member')).change('PUT', stack, { template: network('second') });
  expect(changed.stack_status).toBe('UPDATE_COMPLETE');
  expect(['create', 'delete'].map((verb) => own.sandbox.callsTo(`keystone.${verb}Trust`).length)).toEqual([2, 1]);
});

test('a token is validated once, and an outage of Keystone is not blamed on the caller', async () => {
  await using own = await deploy();
  await Promise.all([1, 2, 3].map(() => own.demo.get('stacks')));
  expect(own.sandbox.callsTo('keystone.validateToken')).toHaveLength(1);
  own.sandbox.faults.add({ kind: 'answer', call: 'keystone.validateToken', status: 403 });
  expect((await (await own.client('other')).send('GET', 'stacks')).status).toBe(503);
});

test('K2: the holder of an application credential works by its token, or by the credential if they offer it', async () => {
  const { sandbox } = server;
  const entry = sandbox.credentials('demo');
  const session = server.cloud(entry);
  const { application_credential: made } = await session
    .service('keystone')
    .post<{ application_credential: { id: string; secret: string } }>(
      `/users/${(await session.identity()).userId}/application_credentials`,
      { application_credential: { name: 'robot' } },
    );
  const auth = {
    auth_url: entry.auth.auth_url,
    application_credential_id: made.id,
    application_credential_secret: made.secret,
  };
  const robot = await server.client({ auth_type: 'v3applicationcredential', auth });
  const offering = (secret: string) =>
    robot.with({ 'x-application-credential-id': made.id, 'x-application-credential-secret': secret });
  const network = hot({ resources: { net: { type: 'OS::Neutron::Net' } } });

  for (const client of [robot, offering(made.secret)]) {
    const stack = await client.change('DELETE', await client.create('robotic', network));
    expect(stack.stack_status).toBe('DELETE_COMPLETE');
  }
  await expect(offering('wrong').start('robotic', network)).rejects.toThrow('not a valid one');
  expect(JSON.stringify(server.lines)).not.toContain(made.secret);
});
