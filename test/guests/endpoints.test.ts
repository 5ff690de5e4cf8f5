import { createHmac } from 'node:crypto';
import { afterAll, expect, test } from 'vitest';
import { systemClock as clock } from '../../src/runtime/clock.ts';
import { systemRandom as random } from '../../src/runtime/random.ts';
import type { Transport } from '../../src/runtime/transport.ts';
import { Sandbox } from '../../src/sandbox/sandbox.ts';
import { type Answer, Client, deploy, eventually, hot, type Method } from '../api/server.ts';
import { inputsOf } from './guest.ts';

const ORIGIN = 'http://127.0.0.1:8004';
const sandbox = new Sandbox({ clock, random });
sandbox.register({ type: 'orchestration', name: 'heat', url: `${ORIGIN}/v1/%(project_id)s` });

/** A remote stack finds this very server in the catalog. */
const transport: Transport = async (request) => {
  if (!request.url.startsWith(ORIGIN)) return sandbox.transport(request);
  const { status, headers, text } = await call(request.method as Method, request.url, request.body, request.headers);
  return { status, headers: headers as Record<string, string>, body: text };
};
const domain = {
  stack_domain: 'heat',
  stack_domain_admin: 'stack_domain_admin',
  stack_domain_password: sandbox.credentials().auth.password,
};
const server = await deploy(domain, { sandbox, transport });
const { demo } = server;
afterAll(() => server.close());

function call(method: Method, url: string, body?: unknown, headers: Record<string, string> = {}): Promise<Answer> {
  return new Client(server, '', headers).send(method, url.slice(ORIGIN.length), body);
}

function attribute(stack: string, resource: string, name: string): Promise<Answer['body']> {
  return eventually(async () => {
    const { body } = await demo.send('GET', `${stack}/resources/${resource}?with_attr=${name}`);
    return body.resource?.resource_status.endsWith('COMPLETE') && body.resource.attributes[name];
  });
}

const outputsOf = async (stack: string) =>
  Object.fromEntries(
    (await demo.get(stack)).stack.outputs.map((each: Answer['body']) => [each.output_key, each.output_value]),
  );

/** As os-collect-config asks. */
function describe(keys: Record<string, string>, StackName: string, LogicalResourceId: string): Promise<Answer> {
  const asked = { AWSAccessKeyId: keys.access_key_id ?? '', Action: 'DescribeStackResource', LogicalResourceId };
  const query = new URLSearchParams({ ...asked, SignatureMethod: 'HmacSHA256', SignatureVersion: '2', StackName });
  const signature = createHmac('sha256', keys.secret_access_key ?? '').update(`GET\n127.0.0.1:8004\n/v1/\n${query}`);
  query.set('Signature', signature.digest('base64'));
  return call('GET', `${ORIGIN}/v1/?${query}`, undefined, { host: '127.0.0.1:8004' });
}

const handle = (properties: object = {}) => ({ type: 'OS::Heat::WaitConditionHandle', properties });
const waitFor = (name: string) => ({
  type: 'OS::Heat::WaitCondition',
  properties: { handle: { get_resource: name }, timeout: 60 },
});

test("a handle's token and signed URL open that handle alone, and only while it exists", async () => {
  const resources = { 'a b': handle(), other: handle(), signed: handle({ signal_transport: 'CFN_SIGNAL' }) };
  const stack = await demo.start(
    'handles',
    hot({ resources: { ...resources, first: waitFor('a b'), second: waitFor('signed') } }),
  );
  const [endpoint, token] = [await attribute(stack, 'a%20b', 'endpoint'), await attribute(stack, 'a%20b', 'token')];
  const signed: string = JSON.parse(await attribute(stack, 'signed', 'signal')).alarm_url;
  const { attributes } = (await demo.get(`${stack}/resources/signed`)).resource;
  expect(attributes.signal).toBe('******');
  const headers = { 'x-auth-token': token };

  expect((await call('POST', endpoint.replace('a%20b', 'other'), {}, headers)).status).toBe(401);
  expect((await call('POST', endpoint, {}, { 'x-auth-token': `${token}0` })).status).toBe(401);
  expect((await call('GET', `${ORIGIN}/v1/${demo.projectId}/${stack}`, undefined, headers)).status).toBe(401);
  for (const url of [signed.replace('/signed?', '/other?'), `${signed}0`, signed.split('?')[0] ?? ''])
    expect(await call('PUT', url, {})).toMatchObject({
      status: 403,
      text: expect.stringContaining('<Code>AccessDenied</Code>'),
    });
  for (const body of ['{', '[]', '{"status": 1}']) expect((await call('PUT', signed, body)).status).toBe(400);
  expect((await demo.get(stack)).stack.stack_status).toBe('CREATE_IN_PROGRESS');

  expect((await call('POST', endpoint, undefined, headers)).status).toBe(200);
  expect((await call('PUT', signed, { data: 1 })).status).toBe(200);
  expect((await demo.settled(stack)).stack_status).toBe('CREATE_COMPLETE');
  await demo.change('DELETE', stack);
  expect((await call('PUT', signed, {})).status).toBe(403);
});

test('keys read the metadata of their own resource, or of those that their policies allow', async () => {
  const resources = {
    server: { type: 'OS::Heat::DeployedServer', metadata: { role: '<web>' } },
    other: { type: 'OS::Heat::None', metadata: { open: true } },
    policy: { type: 'OS::Heat::AccessPolicy', properties: { AllowedResources: ['other'] } },
    user: { type: 'AWS::IAM::User', properties: { Policies: [{ get_resource: 'policy' }] } },
    key: { type: 'AWS::IAM::AccessKey', properties: { UserName: { get_resource: 'user' } } },
  };
  const outputs = {
    own: { value: { get_attr: ['server', 'os_collect_config', 'cfn'] } },
    iam: {
      value: { access_key_id: { get_resource: 'key' }, secret_access_key: { get_attr: ['key', 'SecretAccessKey'] } },
    },
  };
  const stack = await demo.create('keys', hot({ resources, outputs }));
  const { own, iam } = await outputsOf(stack);
  expect((await describe(own, 'keys', 'server')).text).toContain(
    '<Metadata>{"role": "&#60;web&#62;", "deployments": []',
  );
  expect((await describe(iam, 'keys', 'other')).text).toContain('<Metadata>{"open": true}</Metadata>');
  const refused = [
    describe(own, 'keys', 'other'),
    describe(own, 'another', 'server'),
    describe(iam, 'keys', 'server'),
    describe({ ...own, secret_access_key: iam.secret_access_key }, 'keys', 'server'),
  ];
  expect((await Promise.all(refused)).map(({ status }) => status)).toEqual([403, 403, 403, 403]);
  await demo.change('POST', stack, { suspend: null }, '/actions');
  expect((await describe(iam, 'keys', 'other')).status).toBe(403);
});

test("a stack domain's users reach their own resource and nothing else, and go with it", async () => {
  const before = sandbox.inventory();
  const resources = {
    server: { type: 'OS::Heat::DeployedServer', properties: { software_config_transport: 'POLL_SERVER_HEAT' } },
    deployment: {
      type: 'OS::Heat::SoftwareDeployment',
      properties: { server: { get_resource: 'server' }, signal_transport: 'HEAT_SIGNAL' },
    },
  };
  const stack = await demo.start('users', hot({ resources }));
  const signIn = ({ auth_url, user_id, password, project_id }: Record<string, unknown>) =>
    server.client({ auth: { auth_url, user_id, password, project_id } });
  const agent = await signIn((await attribute(stack, 'server', 'os_collect_config')).heat);
  const [config] = await eventually(async () => {
    const { deployments } = (await agent.get(`${stack}/resources/server/metadata`)).metadata;
    return deployments.length > 0 && deployments;
  });
  const inputs = inputsOf(config);
  expect((await agent.get(`software_deployments/metadata/${inputs.deploy_server_id}`)).metadata).toEqual([config]);
  const forbidden: [Method, string, object?][] = [
    ['GET', stack],
    ['GET', 'stacks/keys'],
    ['GET', `${stack}/resources/deployment/metadata`],
    ['GET', 'software_deployments/metadata/another'],
    ['POST', `${stack}/resources/deployment/signal`, {}],
    ['POST', `${stack}/resources/server/signal`, { unset_hook: 'pre-create' }],
  ];
  for (const request of forbidden) expect((await agent.send(...request)).status, request[1]).toBe(403);

  const notifier = await signIn(
    Object.fromEntries(Object.entries(inputs).map(([name, value]) => [name.replace('deploy_', ''), value])),
  );
  await notifier.ask('POST', `stacks/${inputs.deploy_stack_id}/resources/deployment/signal`, { deploy_stdout: 'hi' });
  expect(await attribute(stack, 'deployment', 'deploy_stdout')).toBe('hi');
  await demo.settled(stack);
  await demo.change('DELETE', stack);
  await eventually(() => sandbox.inventory().length === before.length);
  expect(sandbox.inventory()).toEqual(before);
});

test('an IAM user with a password signs in to read what its policy allows', async () => {
  const resources = {
    open: { type: 'OS::Heat::None', metadata: { a: 1 } },
    policy: { type: 'OS::Heat::AccessPolicy', properties: { AllowedResources: ['open'] } },
    user: {
      type: 'AWS::IAM::User',
      properties: { Policies: [{ get_resource: 'policy' }], LoginProfile: { Password: 'chosen' } },
    },
  };
  const stack = await demo.create('login', hot({ resources }));
  const username = (await demo.get(`${stack}/resources/user`)).resource.physical_resource_id;
  const { auth_url } = sandbox.credentials().auth;
  const user = await server.client({ auth: { auth_url, username, user_domain_name: 'heat', password: 'chosen' } });
  expect(await user.get(`${stack}/resources/open/metadata`)).toEqual({ metadata: { a: 1 } });
  expect((await user.send('GET', `${stack}/resources/policy/metadata`)).status).toBe(403);
});

test("deployments made through the API are one project's, and their status ends a stack's wait", async () => {
  const other = await server.client('other');
  const resources = { deployment: { type: 'OS::Heat::SoftwareDeployment', properties: { server: 'machine' } } };
  const stack = await demo.start('by-api', hot({ resources }));
  const { id, config_id } = await eventually(
    async () => (await demo.get('software_deployments?server_id=machine')).software_deployments[0],
  );
  expect(await other.get('software_deployments/metadata/machine')).toEqual({ metadata: [] });
  for (const method of ['GET', 'PUT', 'DELETE'] as const)
    expect((await other.send(method, `software_deployments/${id}`)).status).toBe(404);
  expect((await other.send('POST', 'software_deployments', { config_id, server_id: 'machine' })).status).toBe(404);
  expect((await demo.send('DELETE', `software_configs/${config_id}`)).status).toBe(400);
  await demo.ask('PUT', `software_deployments/${id}`, { status: 'FAILED', status_reason: 'by hand' });
  expect((await demo.settled(stack)).stack_status_reason).toContain('Deployment to server failed: by hand');
});

test('the actions of an alarm scale a group, once for each cooldown', async () => {
  const policy = (cooldown: number) => ({
    type: 'OS::Heat::ScalingPolicy',
    properties: {
      auto_scaling_group_id: { get_resource: 'group' },
      adjustment_type: 'change_in_capacity',
      scaling_adjustment: 1,
      cooldown,
    },
  });
  const resources = {
    group: {
      type: 'OS::Heat::AutoScalingGroup',
      properties: { min_size: 0, max_size: 20, resource: { type: 'OS::Heat::RandomString' } },
    },
    eager: policy(0),
    patient: policy(600),
    alarm: { type: 'OS::Aodh::EventAlarm', properties: { alarm_actions: [{ get_attr: ['patient', 'alarm_url'] }] } },
  };
  const stack = await demo.create('scaling', hot({ resources }));
  const size = (wanted: number) => eventually(async () => (await attribute(stack, 'group', 'current_size')) === wanted);
  const eager = await attribute(stack, 'eager', 'alarm_url');
  await Promise.all(Array.from({ length: 5 }, () => call('POST', eager)));
  await size(5);

  const aodh = server.cloud(sandbox.credentials()).service('aodh');
  const url = (await aodh.get<{ alarm_actions: string[] }[]>('/alarms'))[0]?.alarm_actions[0] ?? '';
  const notification = { previous: 'ok', current: 'alarm', reason: 'busy' };
  expect((await call('POST', url, notification)).status).toBe(200);
  await size(6);
  await call('POST', url, notification);
  const { events } = await demo.get(`${stack}/resources/patient/events?sort_dir=asc`);
  expect(events.at(-1).resource_status_reason).toContain('due to cooldown');
  await size(6);
});

test('a remote stack inherits files and environment, and follows a change in them', async () => {
  const remote = (context: object = {}) =>
    hot({
      resources: {
        remote: { type: 'OS::Heat::Stack', properties: { context, template: { get_file: 'remote.yaml' } } },
      },
      outputs: { all: { value: { get_attr: ['remote', 'outputs'] } } },
    });
  const template = hot({
    parameters: { word: { type: 'string' } },
    outputs: { said: { value: [{ get_param: 'word' }, { get_file: 'note' }] } },
  });
  const inheriting = (note: string, text = JSON.stringify(template)) => ({
    files: { 'remote.yaml': text, note },
    environment: { parameter_defaults: { word: 'hello' } },
  });
  const stack = await demo.create('near', remote(), inheriting('one'));
  expect(await outputsOf(stack)).toEqual({ all: { said: ['hello', 'one'] } });
  await demo.change('PUT', stack, { template: remote(), ...inheriting('two') });
  expect(await outputsOf(stack)).toEqual({ all: { said: ['hello', 'two'] } });
  for (const verb of ['suspend', 'resume'])
    expect((await demo.change('POST', stack, { [verb]: null }, '/actions')).stack_status).toBe(
      `${verb.toUpperCase()}_COMPLETE`,
    );
  const name = await attribute(stack, 'remote', 'stack_name');
  expect((await demo.change('DELETE', stack)).stack_status).toBe('DELETE_COMPLETE');
  expect((await demo.get(`stacks?name=${name}`)).stacks).toEqual([]);

  const refusal = async (body: object) =>
    (await demo.send('POST', 'stacks', { stack_name: 'bad', ...body })).body.error.message;
  expect(await refusal({ template: remote({ region_name: 'Far' }), ...inheriting('') })).toMatch(
    /^Cannot establish connection .* "Far" due to "public endpoint for orchestration service in Far region not found"/,
  );
  expect(
    await refusal({ template: remote(), ...inheriting('', 'heat_template_version: 2013-05-23\nresource: {}') }),
  ).toBe(
    'Failed validating stack template using Heat endpoint at region "RegionOne" due to "ERROR: The template section is invalid: resource"',
  );
});

test("showing a handle gives its Zaqar queue unasked, as Heat's clients expect, and keeps other secrets masked", async () => {
  const handle = (signal_transport: string) => ({
    type: 'OS::Heat::WaitConditionHandle',
    properties: { signal_transport },
  });
  const stack = await demo.create('queued', {
    ...hot(),
    resources: { queued: handle('ZAQAR_SIGNAL'), direct: handle('HEAT_SIGNAL') },
  });
  const signalOf = async (name: string) => (await demo.get(`${stack}/resources/${name}`)).resource.attributes.signal;

  expect(JSON.parse(await signalOf('queued'))).toHaveProperty('password');
  expect(await signalOf('direct')).toBe('******');
  expect(JSON.stringify(await demo.get(`${stack}/resources?with_detail=true`))).not.toContain('password');
  await demo.change('DELETE', stack);
});
