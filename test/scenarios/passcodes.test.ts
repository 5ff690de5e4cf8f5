import { expect, test } from 'vitest';
import type { Auth } from '../../src/openstack/auth.ts';
import { PASSCODE_PERIOD, passcodeAt } from '../../src/sandbox/keystone/totp.ts';
import { createWorld, ON_REAL_CLOUD } from '../support/world.ts';

const SECRET = 'GEZDGNBVGY3TQOJQGEZDGNBVGY3TQOJQ';

test('the passcode is the one of RFC 6238', () => {
  expect(passcodeAt(SECRET, 59_000)).toBe('287082');
});

test.skipIf(ON_REAL_CLOUD && !process.env.BRAZIER_TEST_ADMIN_CLOUD)(
  'an account with a second factor signs in only with both',
  async ({ onTestFinished }) => {
    const world = await createWorld({ user: 'admin' });
    const keystone = world.cloud.service('keystone');
    const { projectId } = await world.cloud.identity();
    const password = 'A-long-password-1';
    const options = { multi_factor_auth_enabled: true, multi_factor_auth_rules: [['password', 'totp']] };
    const made = { name: `brazier-test-${world.clock.now()}`, domain_id: 'default', password, options };
    const { id } = (await keystone.post<{ user: { id: string } }>('/users', { user: made })).user;
    onTestFinished(() => keystone.delete(`/users/${id}`).then(() => world[Symbol.asyncDispose]()));
    const [role] = await keystone.list<{ id: string }>('/roles', 'roles', { query: { name: 'member' } });
    await keystone.put(`/projects/${projectId}/users/${id}/roles/${role?.id}`);
    await keystone.post('/credentials', { credential: { type: 'totp', user_id: id, blob: SECRET } });

    const [user, scope] = [{ id }, { project: { id: projectId } }];
    const first: Auth = { kind: 'password', user, password, scope };
    const both = (time: number): Auth => ({
      kind: 'totp',
      user,
      others: [first],
      passcode: passcodeAt(SECRET, time),
      scope,
    });

    await expect(world.connectAs(first).identity()).rejects.toThrow(/the account needs .*totp.*v3multifactor/);
    await expect(world.connectAs(both(world.clock.now() - 10 * PASSCODE_PERIOD)).identity()).rejects.toThrow(
      /refused the password and passcode of user/,
    );
    expect(await world.connectAs(both(world.clock.now())).identity()).toMatchObject({ userId: id, projectId });
  },
);
