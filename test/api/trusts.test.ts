import { expect, test } from 'vitest';
import { systemClock } from '../../src/runtime/clock.ts';
import type { ACCOUNTS } from '../../src/sandbox/kit/index.ts';
import { type Deployment, deploy, hot } from './server.ts';

/** A server whose time can be put forward. */
async function deployWithClock() {
  let ahead = 0;
  const server = await deploy({}, { clock: { ...systemClock, now: () => Date.now() + ahead } });
  async function sweepAfter(minutes: number): Promise<void> {
    ahead += minutes * 60_000;
    await server.mode.releaseLeakedCredentials?.();
  }
  return { ...server, sweepAfter };
}

const keystoneOf = (server: Deployment, user: keyof typeof ACCOUNTS) =>
  server.cloud(server.sandbox.credentials(user)).service('keystone');
const trustsIn = async (server: Deployment) =>
  (await keystoneOf(server, 'admin').list<{ id: string }>('/OS-TRUST/trusts', 'trusts')).map(({ id }) => id).sort();

test("a trust whose stack was never stored is deleted, and a stack's or another program's is kept", async () => {
  await using server = await deployWithClock();
  const { userId: trustee_user_id } = await server.mode.cloud.identity();
  const { userId: trustor_user_id, projectId: project_id } = await server
    .cloud(server.sandbox.credentials('demo'))
    .identity();
  await keystoneOf(server, 'demo').post('/OS-TRUST/trusts', {
    trust: { trustor_user_id, trustee_user_id, project_id, impersonation: true },
  });
  const path = await server.demo.create('kept', hot());
  const wanted = await trustsIn(server);

  // This is as far as a server gets if it dies before it stores the stack.
  const { caller } = await server.services.authenticator.authenticate(server.demo.headers);
  await caller.credential(undefined, server.services.random.uuid());
  server.sandbox.faults.add({ kind: 'drop-reply', call: 'keystone.createTrust', times: 1 });
  expect((await server.demo.send('POST', 'stacks', { stack_name: 'lost', template: hot() })).status).toBe(503);

  await server.sweepAfter(1);
  expect(await trustsIn(server)).toHaveLength(4);
  await server.sweepAfter(10);
  expect(await trustsIn(server)).toEqual(wanted);
  expect(await server.services.store.countDocuments({ kind: 'unsettled-trust' })).toBe(0);
  expect((await server.demo.change('DELETE', path)).stack_status).toBe('DELETE_COMPLETE');
});

test('a trust that was replaced is deleted even if the request that replaced it could not', async () => {
  await using server = await deployWithClock();
  const path = await server.demo.create('shared', hot());
  const [first] = await trustsIn(server);
  server.sandbox.faults.add({ kind: 'answer', call: 'keystone.deleteTrust', status: 503, times: 1 });
  await (await server.withRole('member')).change('PUT', path, { template: hot({ description: 'theirs' }) });
  const both = await trustsIn(server);
  expect(both).toHaveLength(2);
  await server.sweepAfter(11);
  expect(await trustsIn(server)).toEqual(both.filter((id) => id !== first));
});

test('an entry that cannot be read is reported, deletes no trust, and does not stop the sweep', async () => {
  await using server = await deployWithClock();
  const { store, authenticator, random } = server.services;
  await server.demo.create('kept', hot());
  const wanted = await trustsIn(server);
  const body = { id: wanted[0] as string, process: 'p' };
  await store.putDocument({ kind: 'unsettled-trust', id: 'broken', projectId: '', createdAt: 0, body });
  await (await authenticator.authenticate(server.demo.headers)).caller.credential(undefined, random.uuid());

  await expect(server.sweepAfter(11)).rejects.toThrow('The record of the trust broken in the state cannot be read');
  expect(await trustsIn(server)).toEqual(wanted);
});
