import { createHmac } from 'node:crypto';
import { afterAll, expect, test } from 'vitest';
import { ACCOUNTS } from '../../src/sandbox/kit/index.ts';
import { type Client, deploy, eventually, hot, testResource } from './server.ts';

const server = await deploy();
afterAll(() => server.close());
const { demo } = server;

type Params = Record<string, string>;
const post = (client: Client, params: Params) => client.send('POST', '/v1/', new URLSearchParams(params).toString());

async function call(Action: string, params: Params = {}, client = demo) {
  const { body } = await post(client, { Action, ContentType: 'JSON', ...params });
  return body[`${Action}Response`]?.[`${Action}Result`] ?? body.ErrorResponse.Error;
}

const settled = (StackName: string) =>
  eventually(async () => {
    const [stack] = (await call('DescribeStacks', { StackName })).Stacks;
    return !stack.StackStatus.endsWith('IN_PROGRESS') && stack;
  });

const parameter = (index: number, member: Params): Params =>
  Object.fromEntries(Object.entries(member).map(([key, value]) => [`Parameters.member.${index}.${key}`, value]));

const TemplateBody = JSON.stringify(
  hot({
    parameters: {
      a: { type: 'string', default: 'A', description: 'The first.' },
      b: { type: 'string', default: 'B' },
      key: { type: 'string', hidden: true, default: 'K' },
    },
    resources: { net: { type: 'OS::Neutron::Net', metadata: { 'a:b': 1 } } },
    outputs: { both: { value: [{ get_param: 'a' }, { get_param: 'b' }] } },
  }),
);

test('a stack is created, read, updated and deleted', async () => {
  const { StackId } = await call('CreateStack', {
    StackName: 'web',
    TemplateBody,
    ...parameter(1, { ParameterKey: 'a', ParameterValue: '<&é' }),
    ...parameter(2, { ParameterKey: 'b', ParameterValue: '' }),
    ...parameter(10, { ParameterKey: 'key', ParameterValue: 'hunter2' }),
    'Tags.member.1.Key': 'team',
    'Tags.member.1.Value': 'x=y',
    OnFailure: 'ROLLBACK',
  });
  expect(await settled(StackId)).toMatchObject({
    StackStatus: 'CREATE_COMPLETE',
    DisableRollback: false,
    Outputs: [{ OutputKey: 'both', OutputValue: ['<&é', ''] }],
    Tags: [{ Key: 'team', Value: 'x=y' }],
  });
  const { text } = await demo.send('GET', '/v1/?Action=DescribeStacks');
  expect(text).toContain('<member><ParameterKey>a</ParameterKey><ParameterValue>&#60;&#38;é</ParameterValue></member>');
  expect(text).not.toMatch(/hunter2|TimeoutInMinutes/);

  const StackName = 'web';
  const [{ PhysicalResourceId }] = (await call('ListStackResources', { StackName })).StackResourceSummaries;
  expect((await call('DescribeStackResources', { PhysicalResourceId })).StackResources).toMatchObject([{ StackId }]);
  expect(await call('DescribeStackResource', { StackName, LogicalResourceId: 'net' })).toMatchObject({
    StackResourceDetail: { PhysicalResourceId, Metadata: { 'a:b': 1 } },
  });
  expect((await call('DescribeStackEvents')).StackEvents[0]).toMatchObject({
    LogicalResourceId: 'web',
    ResourceStatus: 'CREATE_COMPLETE',
  });
  expect((await call('GetTemplate', { StackName })).TemplateBody).toEqual(JSON.parse(TemplateBody));

  const other = await server.client('other');
  for (const params of [{ StackName: StackId }, { PhysicalResourceId }] as Params[])
    expect((await call('DescribeStackResources', params, other)).Message).toContain('could not be found');

  const kept = parameter(1, { ParameterKey: 'a', UsePreviousValue: 'true' });
  await call('UpdateStack', { StackName, UsePreviousTemplate: 'true', ...kept });
  expect(await settled(StackName)).toMatchObject({ Outputs: [{ OutputValue: ['<&é', 'B'] }], Tags: [{ Key: 'team' }] });
  await call('UpdateStack', { StackName, TemplateBody });
  expect((await settled(StackName)).Outputs[0].OutputValue).toEqual(['A', 'B']);

  await call('DeleteStack', { StackName });
  expect((await settled(StackId)).StackStatus).toBe('DELETE_COMPLETE');
  expect((await call('ListStacks')).StackSummaries).toEqual([]);
  expect((await call('ListStacks', { 'StackStatusFilter.member.1': 'DELETE_COMPLETE' })).StackSummaries).toHaveLength(
    1,
  );
});

test('an update is cancelled, and a template is validated', async () => {
  await demo.create('busy', hot());
  const hanging = hot({ resources: { slow: testResource({ action_wait_secs: { create: -1 } }) } });
  await call('UpdateStack', { StackName: 'busy', TemplateBody: JSON.stringify(hanging) });
  expect(await call('CancelUpdateStack', { StackName: 'busy' })).toEqual({});
  expect((await settled('busy')).StackStatus).toBe('ROLLBACK_COMPLETE');
  expect((await call('ValidateTemplate', { TemplateBody })).Parameters[0]).toEqual({
    ParameterKey: 'a',
    DefaultValue: 'A',
    Description: 'The first.',
    NoEcho: 'false',
  });
});

test.each<[string, Params, string]>([
  ['Explode', {}, 'InvalidAction'],
  ['', {}, 'MissingAction'],
  ['CreateStack', { StackName: 'x' }, 'MissingParameter'],
  ['CreateStack', { StackName: 'busy', TemplateBody }, 'AlreadyExists'],
  ['CreateStack', { StackName: 'x', TemplateBody: '{' }, 'InvalidParameterValue'],
  ['CreateStack', { StackName: 'x', TemplateURL: 'file:///template.yaml' }, 'InvalidParameterValue'],
  ['CreateStack', { StackName: 'x', TemplateBody, StackPolicyBody: '{}' }, 'InvalidParameterValue'],
  [
    'CreateStack',
    { StackName: 'x', TemplateBody, DisableRollback: 'true', OnFailure: 'DELETE' },
    'InvalidParameterCombination',
  ],
  ['DescribeStacks', { StackName: 'none' }, 'InvalidParameterValue'],
  ['DescribeStackResources', { StackName: 'busy', PhysicalResourceId: 'x' }, 'InvalidParameterCombination'],
])('%s %j is refused', async (action, params, Code) => expect(await call(action, params)).toMatchObject({ Code }));

test('the policy applies', async () => {
  const reader = await server.withRole('reader');
  expect(await call('ListStacks', {}, reader)).toHaveProperty('StackSummaries');
  expect(await call('DeleteStack', { StackName: 'busy' }, reader)).toMatchObject({ Code: 'AccessDenied' });
});

test("a request is signed with one of Keystone's EC2 credentials, and is good for 15 minutes", async () => {
  const cloud = server.cloud(server.sandbox.credentials('demo'));
  const { credential } = await cloud
    .service('keystone')
    .post<{ credential: { access: string; secret: string } }>(
      `/users/${(await cloud.identity()).userId}/credentials/OS-EC2`,
      {
        tenant_id: ACCOUNTS.demo.projectId,
      },
    );
  async function codeOf(secret: string, time: number) {
    const query = new URLSearchParams({
      AWSAccessKeyId: credential.access,
      Action: 'ListStacks',
      SignatureMethod: 'HmacSHA256',
      SignatureVersion: '2',
      Timestamp: new Date(time).toISOString(),
    });
    query.set('Signature', createHmac('sha256', secret).update(`GET\nlocalhost\n/v1/\n${query}`).digest('base64'));
    const { text } = await demo.with({ 'x-auth-token': '' }).send('GET', `/v1/?${query}`);
    return /<(?:Code|StackName)>(\w+)/.exec(text)?.[1];
  }
  expect(await codeOf(credential.secret, Date.now())).toBe('busy');
  expect(await codeOf('wrong', Date.now())).toBe('AccessDenied');
  expect(await codeOf(credential.secret, Date.now() - 16 * 60_000)).toBe('RequestExpired');
  expect(await call('ListStacks', {}, demo.with({ 'x-auth-token': '' }))).toMatchObject({
    Code: 'IncompleteSignature',
  });
});
