import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { type Client, type Deployment, deploy, eventually, hot, testResource } from './server.ts';

let server: Deployment;
let demo: Client;
beforeAll(async () => {
  server = await deploy();
  demo = server.demo;
});
afterAll(() => server.close());

const namesOf = (items: Record<string, string>[], key = 'resource_name') => items.map((item) => item[key]);
const errorOf = async (...request: Parameters<Client['send']>) => {
  const { status, body } = await demo.send(...request);
  return `${status} ${body.error?.type}: ${body.error?.message}`;
};

const valued = (more: object = {}) =>
  hot({
    description: 'One value',
    parameters: { value: { type: 'string', default: 'first' }, key: { type: 'string', hidden: true, default: 'k' } },
    resources: { r: testResource({ value: { get_param: 'value' }, ...more }) },
    outputs: { out: { value: { get_attr: ['r', 'output'] } } },
  });

describe("a stack's life", () => {
  test('objects are made in the cloud by a trust, and both go with the stack', async () => {
    const before = server.sandbox.inventory();
    const template = hot({ resources: { net: { type: 'OS::Neutron::Net', properties: { name: 'made' } } } });
    const path = await demo.create('net', template);
    const { resource } = await demo.get(`${path}/resources/net`);
    expect(resource.attributes).toMatchObject({ name: 'made', id: resource.physical_resource_id });
    expect(server.sandbox.callsTo('keystone.createTrust')).toHaveLength(1);

    expect(await demo.change('DELETE', path)).toMatchObject({ stack_status: 'DELETE_COMPLETE' });
    expect(await errorOf('GET', 'stacks/net')).toBe('404 EntityNotFound: The Stack (net) could not be found.');
    await eventually(() => server.sandbox.callsTo('keystone.deleteTrust').length === 1);
    expect(server.sandbox.inventory()).toEqual(before);
  });

  test('a PUT replaces parameters and tags, and a PATCH keeps them', async () => {
    const path = await demo.create('life', valued(), { parameters: { value: 'given', key: 'hush' }, tags: 'a,b' });
    const shown = await demo.send('GET', path);
    expect(shown.body.stack).toMatchObject({
      description: 'One value',
      tags: ['a', 'b'],
      parameters: { value: 'given', key: '******', 'OS::stack_name': 'life' },
      outputs: [{ output_key: 'out', output_value: 'given' }],
    });
    expect(shown.text + (await demo.send('GET', `${path}/environment`)).text).not.toContain('hush');
    expect(await demo.get(`${path}/template`)).toEqual(valued());

    const kept = await demo.change('PATCH', path, { timeout_mins: 7 });
    expect(kept).toMatchObject({ timeout_mins: 7, tags: ['a', 'b'], parameters: { value: 'given' } });
    const cleared = await demo.change('PATCH', path, { clear_parameters: ['value'] });
    expect(cleared.outputs[0].output_value).toBe('first');
    const put = await demo.change('PUT', path, { template: valued(), parameters: { value: 'put' } });
    expect(put).toMatchObject({ stack_status: 'UPDATE_COMPLETE', tags: [] });
    expect((await demo.get(`${path}/outputs/out`)).output.output_value).toBe('put');
    expect(await errorOf('POST', 'stacks', { stack_name: 'life', template: hot() })).toMatch(/^409 StackExists/);

    for (const action of ['suspend', 'resume', 'check']) {
      const { stack_status } = await demo.change('POST', path, { [action]: null }, '/actions');
      expect(stack_status).toBe(`${action.toUpperCase()}_COMPLETE`);
    }
  });

  test('short addresses redirect, keeping a query that the client may then repeat', async () => {
    const path = await demo.create('short', hot());
    for (const name of ['short', path.split('/')[2]]) {
      const { status, headers } = await demo.send('GET', `stacks/${name}/events?limit=1`);
      expect([status, headers.location]).toEqual([302, expect.stringMatching(`/${path}/events\\?limit=1$`)]);
    }
    expect((await demo.get(`${path}/events?limit=1&limit=1`)).events).toHaveLength(1);
    const arn = `arn:openstack:heat::${demo.projectId}:${path}`;
    for (const spelled of [arn, encodeURIComponent(arn)]) {
      expect((await demo.send('GET', `stacks/${spelled}`)).headers.location).toMatch(new RegExp(`/${path}$`));
      expect((await demo.get(`stacks/${spelled}/events`)).events).toHaveLength(2);
    }
    expect((await demo.send('GET', path.replace('short', 'other'))).status).toBe(404);
  });

  test('an update that hangs is cancelled and rolled back', async () => {
    const path = await demo.create('hang', valued());
    expect(await errorOf('POST', `${path}/actions`, { cancel_update: null })).toMatch(/^400 NotSupported/);
    await demo.ask('PUT', path, { template: valued({ value: 'new', action_wait_secs: { update: -1 } }) });
    const stack = await demo.change('POST', path, { cancel_update: null }, '/actions');
    expect(stack).toMatchObject({ stack_status: 'ROLLBACK_COMPLETE', outputs: [{ output_value: 'first' }] });
  });

  test('an update overtakes a create that was going to fail', async () => {
    const path = await demo.start('overtaken', valued({ fail: true, action_wait_secs: { create: 0.3 } }));
    await eventually(async () => (await demo.send('GET', `${path}/resources/r`)).text.includes('CREATE_IN_PROGRESS'));
    expect((await demo.change('PUT', path, { template: valued() })).stack_status).toBe('UPDATE_COMPLETE');
  });

  test("a group that moves from its type's old name to the new one stays", async () => {
    const named = (name: string) =>
      hot({ resources: { g: { type: `OS::Heat::${name}`, properties: { servers: {} } } } });
    const path = await demo.create('renamed', named('SoftwareDeployments'));
    const { physical_resource_id } = (await demo.get(`${path}/resources/g`)).resource;
    await demo.change('PUT', path, { template: named('SoftwareDeploymentGroup') });
    const { resource } = await demo.get(`${path}/resources/g`);
    expect(resource).toMatchObject({ physical_resource_id, resource_type: 'OS::Heat::SoftwareDeploymentGroup' });
  });

  test('previews change nothing', async () => {
    const { stack } = await demo.ask('POST', 'stacks/preview', { stack_name: 'seen', template: valued() });
    expect(stack.resources).toMatchObject([{ resource_name: 'r', properties: { value: 'first' } }]);
    const path = await demo.create('seen', valued());
    const template = valued({ update_replace_value: 'x' });
    const { resource_changes } = await demo.ask('PUT', `${path}/preview`, { template });
    expect(resource_changes).toMatchObject({ replaced: [{ resource_name: 'r' }], unchanged: [], added: [] });
    expect((await demo.get(path)).stack.stack_status).toBe('CREATE_COMPLETE');
  });

  test('what is abandoned can be adopted', async () => {
    const template = hot({ resources: { net: { type: 'OS::Neutron::Net' } } });
    const data = await demo.ask('DELETE', `${await demo.create('giver', template)}/abandon`);
    const path = await demo.create('taker', undefined, { adopt_stack_data: JSON.stringify(data) });
    const { resource } = await demo.get(`${path}/resources/net`);
    expect(resource).toMatchObject({
      resource_status: 'ADOPT_COMPLETE',
      physical_resource_id: data.resources.net.resource_id,
    });
  });

  test('a generated secret that the adopt data lacks is not made up', async () => {
    const template = hot({ resources: { key: { type: 'OS::Heat::RandomString' } } });
    const path = await demo.start('lacking', undefined, { adopt_stack_data: { template, resources: {} } });
    expect((await demo.settled(path)).stack_status).toBe('ADOPT_FAILED');
  });

  test('a snapshot brings an earlier state back', async () => {
    const path = await demo.create('snap', valued());
    const { id } = await demo.ask('POST', `${path}/snapshots`, { name: 'then' });
    await demo.settled(path);
    expect((await demo.get(`${path}/snapshots/${id}`)).snapshot).toMatchObject({ name: 'then', status: 'COMPLETE' });
    await demo.change('PATCH', path, { parameters: { value: 'later' } });
    const restored = await demo.change('POST', path, undefined, `/snapshots/${id}/restore`);
    expect(restored).toMatchObject({ stack_status: 'RESTORE_COMPLETE', outputs: [{ output_value: 'first' }] });
    await demo.ask('DELETE', `${path}/snapshots/${id}`);
    await eventually(async () => (await demo.get(`${path}/snapshots`)).snapshots.length === 0);
  });
});

describe('resources and events', () => {
  test('they are listed through nested stacks, filtered and paged', async () => {
    const files = { 'inner.yaml': hot({ resources: { leaf: testResource() } }) };
    const resources = {
      inner: { type: 'inner.yaml' },
      after: { ...testResource(), depends_on: 'inner', metadata: { a: 1 } },
    };
    const path = await demo.create('tree', hot({ resources }), { files });
    const list = async (query: string) => (await demo.get(`${path}/resources?${query}`)).resources;
    expect(namesOf(await list('nested_depth=1')).sort()).toEqual(['after', 'inner', 'leaf']);
    expect(await list('nested_depth=1&name=leaf')).toMatchObject([{ parent_resource: 'inner' }]);
    expect(await list('type=TestRes&with_detail=true')).toMatchObject([{ attributes: { output: 'test_string' } }]);
    expect(await list('status=FAILED')).toEqual([]);
    expect(await errorOf('GET', `${path}/resources?colour=red`)).toContain('Invalid filter parameters colour');
    expect(await errorOf('GET', `${path}/resources/none`)).toMatch(/^404 ResourceNotFound/);
    expect(await demo.get(`${path}/resources/after/metadata`)).toEqual({ metadata: { a: 1 } });

    const [{ links, required_by }] = await list('name=inner');
    expect(required_by).toEqual(['after']);
    const nested = await demo.get(new URL(links.at(-1).href).pathname);
    expect(nested.stack.parent).toBe(path.split('/')[2]);

    const { events } = await demo.get(`${path}/events?sort_dir=asc`);
    expect(namesOf(events)).toEqual(['tree', 'inner', 'inner', 'after', 'after', 'tree']);
    expect(events[1].physical_resource_id).toBe(nested.stack.stack_name);
    const page = await demo.get(`${path}/events?sort_dir=asc&limit=2&marker=${events[1].id}`);
    expect(page.events).toEqual(events.slice(2, 4));
    expect(namesOf((await demo.get(`${path}/events?nested_depth=1`)).events)).toContain('leaf');
    const { event } = await demo.get(new URL(events[4].links[0].href).pathname);
    expect(event.resource_properties.value).toBe('test_string');
  });

  test('a hook holds a resource until it is cleared', async () => {
    const environment = { resource_registry: { resources: { r: { hooks: 'pre-create' } } } };
    const path = await demo.start('hooked', valued(), { environment });
    await eventually(async () => (await demo.send('GET', `${path}/events`)).text.includes('paused until Hook'));
    for (const unset_hook of ['pre-update', 'nonsense'])
      expect(await errorOf('POST', `${path}/resources/r/signal`, { unset_hook })).toMatch(/^400 InvalidBreakPointHook/);
    const stack = await demo.change('POST', path, { unset_hook: 'pre-create' }, '/resources/r/signal');
    expect(stack.stack_status).toBe('CREATE_COMPLETE');
  });

  test('a pre-update hook also holds a replacement', async () => {
    const environment = { resource_registry: { resources: { r: { hooks: 'pre-update' } } } };
    const path = await demo.create('held', valued());
    const idOf = async () => (await demo.get(`${path}/resources/r`)).resource.physical_resource_id;
    const before = await idOf();
    await demo.ask('PUT', path, { template: valued({ update_replace_value: 'x' }), environment });
    await eventually(async () => (await demo.send('GET', `${path}/events`)).text.includes('paused until Hook'));
    expect(await idOf()).toBe(before);
    await demo.change('POST', path, { unset_hook: 'pre-update' }, '/resources/r/signal');
    expect(await idOf()).not.toBe(before);
  });

  test("metadata that lists a group's members follows its scaling", async () => {
    const adjustment = { adjustment_type: 'change_in_capacity', scaling_adjustment: 1 };
    const resources = {
      g: { type: 'OS::Heat::AutoScalingGroup', properties: { min_size: 1, max_size: 3, resource: testResource() } },
      up: {
        type: 'OS::Heat::ScalingPolicy',
        properties: { ...adjustment, auto_scaling_group_id: { get_resource: 'g' } },
      },
      front: { ...testResource(), metadata: { all: { get_attr: ['g', 'outputs_list', 'output'] } } },
    };
    const path = await demo.create('scaled', hot({ resources }));
    await demo.ask('POST', `${path}/resources/up/signal`);
    await eventually(async () => (await demo.get(`${path}/resources/front/metadata`)).metadata.all.length === 2);
    await demo.change('POST', path, { suspend: null }, '/actions');
    expect(await errorOf('POST', `${path}/resources/up/signal`)).toContain('Signal resource during SUSPEND');
    expect((await demo.send('GET', `${path}/events`)).text).toContain('Cannot signal resource during SUSPEND');
  });

  test('a resource that is marked unhealthy is replaced by the next update', async () => {
    const path = await demo.create('sick', valued());
    await demo.ask('PATCH', `${path}/resources/r`, { mark_unhealthy: true, resource_status_reason: 'ill' });
    const { resource } = await demo.get(`${path}/resources/r`);
    expect(resource).toMatchObject({ resource_status: 'CHECK_FAILED', resource_status_reason: 'ill' });
    await demo.change('PATCH', path, {});
    expect((await demo.get(`${path}/resources/r`)).resource.physical_resource_id).not.toBe(
      resource.physical_resource_id,
    );
  });
});

test('stacks are listed by tag, sorted and paged', async () => {
  for (const [name, tags] of Object.entries({ pb: 'page,x', pa: 'page', pc: 'page,data-processing-cluster' }))
    await demo.create(name, hot(), { tags });
  const list = async (query: string) => namesOf((await demo.get(`stacks?tags=page&${query}`)).stacks, 'stack_name');
  expect(await list('')).toEqual(['pa', 'pb']);
  expect(await list('not_tags=x&show_hidden=True&sort_keys=stack_name&sort_dir=desc')).toEqual(['pc', 'pa']);
  const first = await demo.get('stacks?tags=page&limit=1&with_count=true');
  expect(first.count).toBe(2);
  const next = new URL(first.links[0].href);
  expect(namesOf((await demo.get(next.pathname + next.search)).stacks, 'stack_name')).toEqual(['pb']);
});

test.each([
  [{ heat_template_version: '1999-01-01' }, '400 InvalidTemplateVersion'],
  [hot({ colours: {} }), '400 StackValidationFailed: The template section is invalid'],
  [hot({ parameters: { p: { type: 'string' } } }), '400 UserParameterMissing'],
  [hot({ resources: { r: { type: 'OS::Nova::Sever' } } }), '400 StackValidationFailed'],
  [hot({ resources: { r: testResource({ valu: 1 }) } }), 'Unknown Property valu'],
  [hot({ resources: { r: testResource({ value: { get_resource: 'q' } }) } }), '400 InvalidTemplateReference'],
  [hot({ resources: { r: { type: 'OS::Keystone::Role' } } }), '403 Forbidden'],
])("a faulty template is refused in Heat's terms (%#)", async (template, complaint) => {
  expect(await errorOf('POST', 'stacks', { stack_name: 'faulty', template })).toContain(complaint);
  expect((await demo.send('GET', 'stacks/faulty')).status).toBe(404);
});

test('a misspelt section is reported without the faults that follow from it', async () => {
  const template = hot({ resource: { r: testResource() }, outputs: { o: { value: { get_resource: 'r' } } } });
  expect(await errorOf('POST', 'validate', { template })).toBe(
    '400 HTTPBadRequest: The template section is invalid: resource',
  );
});

test("a template that is mapped to one resource has to fit its type's usual one", async () => {
  const files = { 'usual.yaml': hot({ outputs: { o: { value: 1 } } }), 'own.yaml': hot() };
  const environment = { resource_registry: { 'My::Type': 'usual.yaml', resources: { r: { 'My::Type': 'own.yaml' } } } };
  const request = {
    stack_name: 'misfit',
    template: hot({ resources: { r: { type: 'My::Type' } } }),
    files,
    environment,
  };
  expect(await errorOf('POST', 'stacks', request)).toContain('Attribute o for facade My::Type missing in provider');
  await demo.ask('POST', 'stacks', { ...request, files: { ...files, 'own.yaml': files['usual.yaml'] } });
});

test('templates, types and versions are described', async () => {
  const report = await demo.ask('POST', 'validate', { template: valued(), parameters: { key: 'hush' } });
  expect(report.Parameters).toMatchObject({ value: { Type: 'String', Default: 'first' }, key: { NoEcho: 'true' } });
  expect(JSON.stringify(report)).not.toContain('hush');
  expect((await demo.get('resource_types?name=OS::Nova::Serv')).resource_types).toContain('OS::Nova::Server');
  expect((await demo.get('resource_types/OS::Nova::Server')).properties.flavor.required).toBe(true);
  const template = await demo.get('resource_types/OS::Heat::RandomString/template?template_type=hot');
  expect((await demo.ask('POST', 'validate', { template })).Parameters).toHaveProperty('length');
  for (const { version } of (await demo.get('template_versions')).template_versions) {
    const { template_functions } = await demo.get(`template_versions/${version}/functions?with_condition_func=true`);
    expect(namesOf(template_functions, 'description')).not.toContain(undefined);
  }
});
