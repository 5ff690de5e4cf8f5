import { describe, expect } from 'vitest';
import { novaApi } from '../../../src/openstack/nova.ts';
import { hot, type World } from '../../support/world.ts';
import {
  ATTACHED,
  failingAfter,
  floatingIp,
  holdersOf,
  idsOf,
  liveServer,
  port,
  ref,
  sandboxScenario,
  server,
  volume,
} from '../kit.ts';

interface Change {
  readonly from: object;
  readonly to: object;
  /** The change fails, and is rolled back. */
  readonly undone?: boolean;
  readonly interfaces?: number;
}

const booted = (user_data: string) => ({
  volume: volume({ image: 'cirros' }),
  server: server({
    user_data,
    image: undefined,
    block_device_mapping_v2: [{ volume_id: ref('volume'), delete_on_termination: true }],
  }),
});

const holding = (user_data: string) => ({
  volume: volume(),
  port: port(),
  ip: floatingIp(),
  server: server({
    user_data,
    networks: [{ port: ref('port') }, { subnet: 'private-subnet', fixed_ip: '10.0.9.9', floating_ip: ref('ip') }],
    block_device_mapping: [{ device_name: 'vdb', volume_id: ref('volume') }],
  }),
});

const rebuilt = (changes: object) => ({
  ...ATTACHED.OS,
  server: server({ user_data_update_policy: 'REBUILD', ...changes }),
});

const CHANGES: Record<string, Change> = {
  'a resize and a rebuild': {
    from: rebuilt({}),
    to: rebuilt({ flavor: 'm1.small', image: 'fedora', user_data: 'new' }),
  },
  'a change of interfaces': {
    from: rebuilt({ networks: [{ network: 'private', tag: 'old' }] }),
    to: rebuilt({ networks: [{ subnet: 'private-subnet' }] }),
    interfaces: 1,
  },
  'a change that takes a volume off its server': {
    from: ATTACHED.OS,
    to: { ...ATTACHED.OS, volume: volume({ size: 2, read_only: true }) },
  },
  'the handover of a boot volume that would go with its server': { from: booted('one'), to: booted('two') },
  'a handover of ports, addresses and a volume that is rolled back': {
    from: holding('one'),
    to: { ...holding('two'), last: failingAfter('server') },
    undone: true,
    interfaces: 2,
  },
};

/** Returns whether the change had that many requests. */
async function killedAt(world: World, request: number, { from, to, undone, interfaces = 0 }: Change): Promise<boolean> {
  await world.up('s', hot(from));
  const before = await idsOf(world);
  const crash = world.crashAt(/^(POST|PUT|DELETE) /, request);
  await world.start('s', hot(to), { rollback: undone, timeoutMinutes: 10 });
  const stack = await world.command((stacks) => stacks.wait('s'));
  const { fired } = crash;
  world.crashAt(/never/);
  const ids = await idsOf(world);

  const at = `killed after request ${request}: ${stack.stack_status_reason}`;
  expect(stack.stack_status, at).toBe(undone ? 'ROLLBACK_COMPLETE' : 'UPDATE_COMPLETE');
  expect(await world.drift('s'), at).toEqual([]);
  expect(await holdersOf(world, before.volume), at).toEqual([ids.server]);
  expect((await liveServer(world, ids.server)).status, at).toBe('ACTIVE');
  expect(await novaApi(world.cloud).interfaces(ids.server), at).toHaveLength(interfaces);
  await world.down('s');
  return fired;
}

describe('a worker that is killed after any request still finishes', () => {
  for (const [title, change] of Object.entries(CHANGES)) {
    sandboxScenario(title, async (world) => {
      let request = 0;
      while (await killedAt(world, request, change)) request++;
      expect(request).toBeGreaterThan(2);
    });
  }
});
