import { describe, expect } from 'vitest';
import { novaApi } from '../../../src/openstack/nova.ts';
import { volumes } from '../../../src/sandbox/cinder/tables.ts';
import { servers, type VmState } from '../../../src/sandbox/nova/tables.ts';
import { hot, type World } from '../../support/world.ts';
import {
  ATTACHED,
  accepted,
  actOn,
  attachment,
  expectEnd,
  idsOf,
  liveServer,
  liveVolume,
  port,
  ref,
  sandboxScenario,
  scenario,
  server,
  volume,
  without,
} from '../kit.ts';

const shelve = (world: World, id: string) => actOn(world, id, 'shelve', 'SHELVED_OFFLOADED');
const attachedIds = async (world: World, id: string) =>
  (await novaApi(world.cloud).attachments(id)).map(({ volumeId }) => volumeId);

describe('every change in every state either completes or fails at once with a remedy', () => {
  const ON_PORT = [{ port: ref('port') }];
  const NO_PORT = [{ allocate_network: 'none' }];
  const DETACHED = without(ATTACHED.OS, 'attachment');
  const alone = (properties: object = {}) => hot({ server: server(properties) });
  const withPort = (networks: object[]) => hot({ port: port(), server: server({ networks }) });
  const attached = (properties: object = {}) =>
    hot({ ...ATTACHED.OS, port: port(), server: server({ networks: ON_PORT, ...properties }) });
  const up = (template: object) => (world: World, stack: string) => world.tryUp(stack, template);
  const LABELS = 'active stopped paused suspended';
  const PORTS = 'active stopped paused';
  const VOLUMES = 'active stopped paused resized shelved shelved_offloaded';
  const COMMANDS: Partial<Record<VmState, string>> = {
    active: '',
    stopped: 'start',
    paused: 'unpause',
    suspended: 'resume',
    rescued: 'unrescue',
    resized: 'resize confirm',
    shelved: 'unshelve',
    error: 'reboot --hard',
    shelved_offloaded: 'unshelve',
  };
  const ANY = Object.keys(COMMANDS).join(' ');

  /** The stack before each change, the change, and the states in which Nova's compute API allows it. */
  const CHANGES: Record<string, [object, (world: World, stack: string) => Promise<unknown>, string]> = {
    name: [alone(), up(alone({ name: 'new' })), ANY],
    metadata: [alone(), up(alone({ metadata: { a: 'b' } })), LABELS],
    tags: [alone(), up(alone({ tags: ['a'] })), LABELS],
    password: [alone(), up(alone({ admin_pass: 'new' })), 'active'],
    flavor: [alone(), up(alone({ flavor: 'm1.small' })), 'active stopped resized'],
    image: [alone(), up(alone({ image: 'fedora' })), 'active stopped error'],
    'port attach': [withPort(NO_PORT), up(withPort(ON_PORT)), PORTS],
    'port detach': [withPort(ON_PORT), up(withPort(NO_PORT)), PORTS],
    'volume attach': [hot(DETACHED), up(hot(ATTACHED.OS)), VOLUMES],
    'volume detach': [hot(ATTACHED.OS), up(hot(DETACHED)), VOLUMES],
    replace: [attached(), up(attached({ user_data: 'new' })), 'active stopped paused suspended rescued resized error'],
    suspend: [
      hot(ATTACHED.OS),
      (world, stack) => world.stacks.perform(stack, 'suspend'),
      'active stopped suspended shelved shelved_offloaded',
    ],
    down: [attached(), (world, stack) => world.tryDown(stack), ANY],
  };

  async function putInState(world: World, id: string, vm_state: VmState): Promise<void> {
    const offloaded = vm_state === 'shelved_offloaded';
    world.sandbox.withState((cloud) => {
      const { flavor } = servers(cloud).require(id);
      const beforeResize = vm_state === 'resized' ? ({ flavor, vm_state: 'active' } as const) : undefined;
      servers(cloud).update(id, { vm_state: offloaded ? 'active' : vm_state, beforeResize });
    });
    if (offloaded) await shelve(world, id);
  }

  for (const [name, [before, change, allowed]] of Object.entries(CHANGES)) {
    sandboxScenario(name, async (world) => {
      async function create(stack: string) {
        const { id: stackId } = await world.up(stack, before);
        return { stack, stackId, id: (await idsOf(world, stack)).server };
      }
      // A refused change leaves the server as it was, so the states that refuse it share one stack.
      const shared = allowed === ANY ? undefined : await create('refused');
      for (const [vm_state, command] of Object.entries(COMMANDS) as [VmState, string][]) {
        const isAllowed = allowed.split(' ').includes(vm_state);
        const { stack, stackId, id } = shared && !isAllowed ? shared : await create(vm_state);
        await putInState(world, id, vm_state);
        const start = world.clock.now();
        await change(world, stack);
        const { stack_status, stack_status_reason: reason } = await world.stacks.wait(stackId);

        if (isAllowed) expect(stack_status, `${vm_state}: ${reason}`).toMatch(/_COMPLETE/);
        else expect(reason, vm_state).toContain(`run "openstack server ${command} ${id}"`);
        const mayBeBrief = vm_state === 'error' || vm_state === 'resized';
        expect(world.clock.now() - start, vm_state).toBeLessThan(mayBeBrief ? 60_000 : 10_000);
      }
      if (shared) await world.down(shared.stack);
    });
  }
});

describe('a shelved server', () => {
  scenario('goes down with its volume attachment', async (world) => {
    await world.up('s', hot(ATTACHED.OS), { timeoutMinutes: 3 });
    const ids = await idsOf(world);
    await shelve(world, ids.server);
    expect((await liveVolume(world, ids.volume)).status).toBe('reserved');
    expect(await world.drift('s')).toEqual([]);
    await world.down('s');
  });

  scenario('refuses new metadata at once, and takes it once it is unshelved', async (world) => {
    const labelled = hot({ server: server({ metadata: { role: 'web' } }) });
    await world.up('s', hot({ server: server() }), { timeoutMinutes: 3 });
    const { server: id } = await idsOf(world);
    await shelve(world, id);
    expect((await world.tryUp('s', labelled)).stack_status_reason).toContain(`openstack server unshelve ${id}`);

    await actOn(world, id, 'unshelve', 'ACTIVE');
    await world.up('s', labelled);
    expect((await liveServer(world, id)).metadata).toMatchObject({ role: 'web' });
  });

  scenario('keeps a volume with delete_on_termination that is detached to grow', async (world) => {
    const disks = [{ volume_id: ref('volume'), boot_index: -1, delete_on_termination: true }];
    const sized = (size: number) =>
      hot({ volume: volume({ size, name: `v${size}` }), server: server({ block_device_mapping_v2: disks }) });
    await world.up('s', sized(1), { timeoutMinutes: 3 });
    const ids = await idsOf(world);
    await shelve(world, ids.server);
    await world.up('s', sized(2));

    expect(await liveVolume(world, ids.volume)).toMatchObject({ size: 2, name: 'v2' });
    expect((await liveServer(world, ids.server))['os-extended-volumes:volumes_attached']).toEqual([
      { id: ids.volume, delete_on_termination: true },
    ]);
  });

  sandboxScenario('does not lose such a volume on a Nova that cannot clear the flag', async (world) => {
    world.sandbox.faults.configure({ microversions: { nova: '2.79' } });
    const disks = [{ volume_id: ref('volume'), boot_index: -1, delete_on_termination: true }];
    const sized = (size: number) =>
      hot({ volume: volume({ size }), server: server({ block_device_mapping_v2: disks }) });
    await world.up('s', sized(1));
    const ids = await idsOf(world);
    await shelve(world, ids.server);

    expect((await world.tryUp('s', sized(2))).stack_status_reason).toContain('would be lost');
    expect(await attachedIds(world, ids.server)).toEqual([ids.volume]);
  });

  sandboxScenario('has a root volume that cannot grow, which is said at once', async (world) => {
    const disks = [{ volume_id: ref('volume'), delete_on_termination: true }];
    const sized = (size: number) =>
      hot({
        volume: volume({ size, image: 'cirros' }),
        server: server({ image: undefined, block_device_mapping_v2: disks }),
      });
    await world.up('s', sized(1));
    await shelve(world, (await idsOf(world)).server);
    expect((await world.tryUp('s', sized(2))).stack_status_reason).toContain('root disk');
    expect(accepted(world, 'nova.updateVolumeAttachment')).toEqual([]);
  });

  sandboxScenario('cannot be snapshotted, and neither can its volume', async (world) => {
    await world.up('s', hot(ATTACHED.OS));
    await shelve(world, (await idsOf(world)).server);
    await world.stacks.snapshot('s', 'nightly');
    expect(await expectEnd(world, 's', 'SNAPSHOT_FAILED')).toContain('openstack server unshelve');
  });

  sandboxScenario("of another stack blocks its volume's delete and a second attachment by name", async (world) => {
    await world.up('data', hot({ volume: volume() }));
    const { volume: volume_id } = await idsOf(world, 'data');
    const user = hot({ server: server(), attachment: attachment('server', '', { volume_id }) });
    await world.up('s', user);
    const { server: id } = await idsOf(world);
    await shelve(world, id);

    expect((await world.tryUp('second', user)).stack_status_reason).toMatch(`already attached to instances: ${id}`);
    expect((await world.tryDown('data')).stack_status_reason).toMatch(`it is attached to server s-server`);
  });
});

sandboxScenario(
  'a password cannot be changed without a guest agent, and the change can be taken back',
  async (world) => {
    world.sandbox.faults.configure({ guestAgent: false });
    const withPassword = (admin_pass: string) => hot({ server: server({ admin_pass }) });
    await world.up('s', withPassword('first-secret'));
    const start = world.clock.now();

    expect((await world.tryUp('s', withPassword('second-secret'))).stack_status_reason).toContain(
      'hw_qemu_guest_agent',
    );
    expect(world.clock.now() - start).toBeLessThan(5_000);
    await world.up('s', withPassword('first-secret'));
  },
);

sandboxScenario(
  'a 409 that nothing explains ends after half a minute, but a host that is down is waited for',
  async (world) => {
    await world.up('s', hot(ATTACHED.OS));
    const refuse = (call: string, message: string) =>
      world.sandbox.faults.add({ kind: 'answer', call, status: 409, message, for: '90s' });
    refuse('nova.detachVolume', 'Service is unavailable at this time.');
    await world.up('s', hot(without(ATTACHED.OS, 'attachment')));

    refuse('nova.rebuildServer', "Operation 'rebuild' not supported for vTPM-enabled instance.");
    const stack = await world.tryUp('s', hot({ volume: volume(), server: server({ image: 'fedora' }) }));
    expect(stack.stack_status_reason).toMatch(/Nova refuses rebuilding.*vTPM/);
  },
);

sandboxScenario('a volume that is offered to another project is not waited for', async (world) => {
  await world.up('s', hot({ volume: volume() }));
  const { volume: id } = await idsOf(world);
  const setStatus = (status: string) => world.sandbox.withState((cloud) => volumes(cloud).update(id, { status }));
  setStatus('awaiting-transfer');
  expect((await world.tryUp('s', hot({ volume: volume({ size: 2 }) }))).stack_status_reason).toContain('transfer');
  expect((await world.tryDown('s')).stack_status_reason).toContain('delete its transfer request');
  setStatus('available');
});
