import { expect, test } from 'vitest';
import { ServiceUser } from '../../src/app/credentials/service-user.ts';
import { volumePolls } from '../../src/openstack/cinder.ts';
import type { Cloud } from '../../src/openstack/cloud.ts';
import { cloudConfigFromEntry } from '../../src/openstack/config.ts';
import { CredentialError } from '../../src/openstack/errors.ts';
import { seededRandom } from '../../src/runtime/random.ts';
import { clientOnSandbox } from '../openstack/clouds.ts';
import { createWorld, hot } from '../support/world.ts';

const volume = { type: 'OS::Cinder::Volume', properties: { size: 1 } };

test('an object whose create is answered with its final state is not read again', async () => {
  await using world = await createWorld({ sandbox: true });
  await world.up('s', hot({ net: { type: 'OS::Neutron::Net' } }));
  expect(world.sandbox.callsTo('neutron.getNetwork')).toEqual([]);
});

test('the end of a long wait is noticed within a sixteenth of its length', async () => {
  await using world = await createWorld({ sandbox: true });
  world.sandbox.faults.add({ kind: 'slow-transition', target: 'cinder.*', by: '32s', times: 1 });
  const start = world.clock.now();
  await world.up('s', hot({ volume }));
  expect(world.clock.now() - start).toBeLessThan(34_200);
});

/** Opens sessions as a server does for its stacks: each by a trust of its own, and with a volume to wait for. */
function serverOnSandbox() {
  const { sandbox, clock, withEntry } = clientOnSandbox();
  const options = { clock, random: seededRandom(1), transport: sandbox.transport };
  const service = new ServiceUser(cloudConfigFromEntry(sandbox.credentials('orchestrator')), options);
  async function stackOf(user: 'demo' | 'other') {
    const owner = withEntry(sandbox.credentials(user));
    const { userId, projectId } = await owner.identity();
    const { trust } = await owner.service('keystone').post<{ trust: { id: string } }>('/OS-TRUST/trusts', {
      trust: {
        trustor_user_id: userId,
        trustee_user_id: (await service.cloud.identity()).userId,
        project_id: projectId,
        impersonation: true,
        roles: [{ name: 'member' }],
      },
    });
    const cloud: Cloud = service.connectByTrust(trust.id);
    const made = await cloud.service('cinder').post<{ volume: { id: string } }>('/volumes', { volume: { size: 1 } });
    return {
      poll: async () => (await cloud.poll(volumePolls, made.volume.id))?.id === made.volume.id,
      revoke: () => owner.service('keystone').delete(`/OS-TRUST/trusts/${trust.id}`),
    };
  }
  return { sandbox, stackOf };
}

test("one user's stacks share a poll, which another project's do not join", async () => {
  const { sandbox, stackOf } = serverOnSandbox();
  const stacks = await Promise.all((['demo', 'demo', 'demo', 'other'] as const).map(stackOf));

  expect(await Promise.all(stacks.map(({ poll }) => poll()))).toEqual([true, true, true, true]);
  expect(sandbox.callsTo('cinder.listVolumes')).toHaveLength(1);
  expect(sandbox.callsTo('cinder.getVolume')).toHaveLength(1);
});

test('a revoked trust does not fail those that share its poll', async () => {
  const { stackOf } = serverOnSandbox();
  const [revoked, working] = [await stackOf('demo'), await stackOf('demo')];
  await revoked.revoke();

  expect(await Promise.allSettled([revoked.poll(), working.poll()])).toEqual([
    { status: 'rejected', reason: expect.any(CredentialError) },
    { status: 'fulfilled', value: true },
  ]);
});
