import { createHmac } from 'node:crypto';
import { expect, test } from 'vitest';
import type { Json } from '../../src/runtime/json.ts';
import type { HttpReply } from '../../src/runtime/transport.ts';
import { ACCOUNTS, PASSWORD } from '../../src/sandbox/kit/index.ts';
import type { Sandbox } from '../../src/sandbox/sandbox.ts';
import { newSandbox, rawClient, type Send, signIn } from './raw-client.ts';

const { demo, other } = ACCOUNTS;

const password = (id: string, text = PASSWORD): Json => ({
  methods: ['password'],
  password: { user: { id, password: text } },
});

const authenticate = (sandbox: Sandbox, identity: Json, scope?: Json): Promise<HttpReply> =>
  rawClient(sandbox)('POST /keystone/v3/auth/tokens', { auth: { identity, scope } });

const holderOf = (sandbox: Sandbox, { headers }: HttpReply): Send => rawClient(sandbox, headers['x-subject-token']);

const createTrust = (send: Send): Promise<HttpReply> =>
  send('POST /keystone/v3/OS-TRUST/trusts', {
    trust: {
      trustor_user_id: demo.userId,
      trustee_user_id: other.userId,
      project_id: demo.projectId,
      impersonation: true,
      roles: [{ name: 'member' }],
    },
  });

test.each<[string, Json, Json | undefined, number]>([
  ['its own project', password(demo.userId), { project: { id: demo.projectId } }, 201],
  ['a wrong password', password(demo.userId, 'wrong'), undefined, 401],
  ["another's project", password(demo.userId), { project: { id: other.projectId } }, 401],
  ['a domain without a role on it', password(demo.userId), { domain: { id: 'default' } }, 401],
  ['no method', {}, undefined, 400],
])('signing in with %s', async (_, identity, scope, status) => {
  expect((await authenticate(newSandbox().sandbox, identity, scope)).status).toBe(status);
});

test('a token can be scoped again, validated by a service, and revoked', async () => {
  const { sandbox } = newSandbox();
  const id = (await authenticate(sandbox, password(demo.userId))).headers['x-subject-token'] ?? '';
  const scoped = await authenticate(
    sandbox,
    { methods: ['token'], token: { id } },
    { project: { id: demo.projectId } },
  );
  const subject = { 'x-subject-token': scoped.headers['x-subject-token'] ?? '' };
  const validate = async (user: 'orchestrator' | 'other'): Promise<HttpReply> =>
    (await signIn(sandbox, user))('GET /keystone/v3/auth/tokens', undefined, subject);

  expect(JSON.parse((await validate('orchestrator')).body).token).toMatchObject({
    user: { name: 'demo' },
    project: { id: demo.projectId },
    roles: [{ name: 'member' }, { name: 'reader' }],
  });
  expect((await validate('other')).status).toBe(403);
  await holderOf(sandbox, scoped)('DELETE /keystone/v3/auth/tokens', undefined, subject);
  expect((await validate('orchestrator')).status).toBe(404);
});

test('a trust lets its trustee, and nobody else, act as the trustor until it is deleted', async () => {
  const { sandbox } = newSandbox();
  const send = await signIn(sandbox);
  const { id } = JSON.parse((await createTrust(send)).body).trust;
  const scope = { 'OS-TRUST:trust': { id } };
  expect((await authenticate(sandbox, password(ACCOUNTS.admin.userId), scope)).status).toBe(403);
  const trusted = await authenticate(sandbox, password(other.userId), scope);
  expect(JSON.parse(trusted.body).token).toMatchObject({ user: { id: demo.userId }, project: { id: demo.projectId } });
  expect((await holderOf(sandbox, trusted)('GET /glance/v2/images')).status).toBe(200);
  await send(`DELETE /keystone/v3/OS-TRUST/trusts/${id}`);
  expect((await holderOf(sandbox, trusted)('GET /glance/v2/images')).status).toBe(401);
});

test('an application credential signs in but cannot make a trust, even if unrestricted', async () => {
  const { sandbox } = newSandbox();
  const send = await signIn(sandbox);
  const application_credential = { name: 'ci', unrestricted: true };
  const made = await send(`POST /keystone/v3/users/${demo.userId}/application_credentials`, { application_credential });
  const { id, secret } = JSON.parse(made.body).application_credential;
  const using = (text: string): Promise<HttpReply> =>
    authenticate(sandbox, { methods: ['application_credential'], application_credential: { id, secret: text } });
  expect((await using('wrong')).status).toBe(401);
  const signedIn = await using(secret);
  expect(JSON.parse(signedIn.body).token.project.id).toBe(demo.projectId);
  expect((await createTrust(holderOf(sandbox, signedIn))).status).toBe(403);
});

test('a request signed with EC2 keys is exchanged for a token', async () => {
  const { sandbox } = newSandbox();
  const made = await (await signIn(sandbox))(`POST /keystone/v3/users/${demo.userId}/credentials/OS-EC2`, {
    tenant_id: demo.projectId,
  });
  const { access, secret } = JSON.parse(made.body).credential;
  const text = 'POST\nheat.invalid:8000\n/v1/signal\nNote=a%20b%2A&SignatureMethod=HmacSHA256&SignatureVersion=2';
  const signature = createHmac('sha256', secret).update(text).digest('base64');
  const params = { SignatureVersion: '2', SignatureMethod: 'HmacSHA256', Note: 'a b*' };
  const service = await signIn(sandbox, 'orchestrator');
  const exchange = (path: string): Promise<HttpReply> =>
    service('POST /keystone/v3/ec2tokens', {
      ec2Credentials: { access, signature, verb: 'POST', host: 'heat.invalid:8000', path, params },
    });
  expect(JSON.parse((await exchange('/v1/signal')).body).token.user.id).toBe(demo.userId);
  expect((await exchange('/v1/other')).status).toBe(401);
});
