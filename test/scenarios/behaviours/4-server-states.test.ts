import { describe, expect } from 'vitest';
import { hot } from '../../support/world.ts';
import { accepted, awsInstance, expectEnd, port, sandboxScenario, server, untilWaiting } from '../kit.ts';

const PASSING =
  'BUILD HARD_REBOOT PASSWORD REBOOT RESCUE RESIZE REVERT_RESIZE SHUTOFF SUSPENDED VERIFY_RESIZE REBUILD MIGRATING UNKNOWN';

const SERVERS = {
  OS: (flavor = 'm1.tiny') => hot({ server: server({ flavor }) }),
  AWS: (InstanceType = 'm1.tiny') => hot({ port: port(), server: awsInstance({ InstanceType }) }),
};

describe.each(Object.entries(SERVERS))('N1: passing server states are not failures: %s', (_, template) => {
  sandboxScenario('each means wait, and is shown', async (world) => {
    for (const status of PASSING.split(' ')) {
      world.sandbox.faults.add({ kind: 'hold-server', status, by: '5s', times: 1 });
      await world.start(status, template());
      await untilWaiting(world, status, 'server', new RegExp(`to boot: it is ${status}$`));
      await expectEnd(world, status, 'CREATE_COMPLETE');
    }
    expect(accepted(world, 'nova.deleteServer')).toEqual([]);
  });

  sandboxScenario('also after a resize', async (world) => {
    await world.up('s', template());
    world.sandbox.faults.add({ kind: 'hold-server', status: 'MIGRATING', by: '1m' });
    await world.start('s', template('m1.small'));
    await untilWaiting(world, 's', 'server', /it is MIGRATING/);
    await expectEnd(world, 's', 'UPDATE_COMPLETE');
  });

  sandboxScenario('one that never ends is named by the time-out, and the next run keeps the server', async (world) => {
    world.sandbox.faults.add({ kind: 'hold-server', status: 'RESCUE', by: '3m' });
    const stack = await world.tryUp('s', template(), { timeoutMinutes: 2 });
    expect(stack.stack_status_reason).toMatch(/timed out.*it is RESCUE/i);

    await world.up('s', template());
    expect(accepted(world, 'nova.createServer')).toHaveLength(1);
  });

  sandboxScenario("ERROR fails with Nova's fault text", async (world) => {
    world.sandbox.faults.add({ kind: 'fail-boot', message: 'The host ran out of huge pages.' });
    const stack = await world.tryUp('s', template());

    expect(stack.stack_status).toBe('CREATE_FAILED');
    expect(stack.stack_status_reason).toContain('The host ran out of huge pages.');
  });
});

describe('N1: passing server states are not failures', () => {
  sandboxScenario('after a rebuild', async (world) => {
    await world.up('s', hot({ server: server() }));
    world.sandbox.faults.add({ kind: 'hold-server', status: 'HARD_REBOOT', by: '1m' });
    await world.start('s', hot({ server: server({ image: 'fedora' }) }));
    await untilWaiting(world, 's', 'server', /to be rebuilt: it is HARD_REBOOT/);
    await expectEnd(world, 's', 'UPDATE_COMPLETE');
  });
});
