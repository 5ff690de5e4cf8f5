// What a resource's failure, or a cancel, does to the steps beside it.

import { expect } from 'vitest';
import { eventually, resource } from '../scenarios/kit.ts';
import { createWorld, hot, sandboxTest, type World } from '../support/world.ts';

const slow = (rest?: object) => resource('OS::Heat::Delay', { min_wait: 60 }, rest);
const after = (name: string) => resource('OS::Heat::Value', { value: 1 }, { depends_on: name });
const failing = {
  pause: resource('OS::Heat::Delay', { min_wait: 1 }),
  bad: resource('OS::Heat::TestResource', { fail: true }, { depends_on: 'pause' }),
};
const files = {
  'healthy.yaml': hot({ slow: slow(), next: after('slow') }),
  'broken.yaml': hot({ ...failing, slow: slow(), next: after('slow') }),
};
const HEALTHY = { slow: slow(), next: after('slow'), healthy: resource('healthy.yaml') };
const MIXED = hot({ ...HEALTHY, broken: resource('broken.yaml') });

async function statuses(world: World): Promise<Record<string, string>> {
  const resources = await world.stacks.resources('s', { nestedDepth: 5 });
  return Object.fromEntries(resources.map(({ path, resource_status }) => [path.join('.'), resource_status]));
}

const untilFailed = (world: World) =>
  eventually(world, 'the failure', async () => (await world.stacks.get('s')).stack_status === 'CREATE_FAILED');

const SPARED = {
  slow: 'CREATE_COMPLETE',
  healthy: 'CREATE_COMPLETE',
  'healthy.next': 'CREATE_COMPLETE',
  next: 'INIT_COMPLETE',
};

sandboxTest.each([false, true])(
  'a failure shows at once, and what has begun runs to its end (crash: %s)',
  async (crash) => {
    await using world = await createWorld();
    await world.start('s', MIXED, { files });
    await untilFailed(world);
    expect(await statuses(world)).toMatchObject({
      broken: 'CREATE_FAILED',
      slow: 'CREATE_IN_PROGRESS',
      'broken.slow': 'CREATE_IN_PROGRESS',
    });

    const killed = world.crashAt(crash ? 0 : -1);
    const stack = await world.command((stacks) => stacks.wait('s'));
    expect(killed.fired).toBe(crash);
    expect(stack).toMatchObject({ stack_status: 'CREATE_FAILED', failure: { path: ['broken', 'bad'] } });
    expect(await statuses(world)).toMatchObject({
      ...SPARED,
      'broken.slow': 'CREATE_COMPLETE',
      'broken.next': 'INIT_COMPLETE',
    });
    const failures = (await world.stacks.events('s', { nestedDepth: 5 })).filter(({ resource_status }) =>
      resource_status.endsWith('FAILED'),
    );
    expect(failures.map(({ path }) => path.join('.'))).toEqual(['broken.bad', 'broken', 'broken', '']);
  },
);

sandboxTest('the same source, asked for while the steps are finishing, begins a new operation', async () => {
  await using world = await createWorld();
  await world.start('s', MIXED, { files });
  await untilFailed(world);

  expect((await world.start('s', MIXED, { files })).stack_status).toBe('UPDATE_IN_PROGRESS');
});

sandboxTest('a rollback does not wait for the siblings', async () => {
  await using world = await createWorld();
  const start = world.clock.now();

  expect((await world.tryUp('s', MIXED, { files, rollback: true })).stack_status).toBe('ROLLBACK_COMPLETE');
  expect(world.clock.now() - start).toBeLessThan(30_000);
});

sandboxTest('a step that is paused on a hook does not keep a failed operation going', async () => {
  await using world = await createWorld();
  const environment = { resource_registry: { resources: { slow: { hooks: 'pre-create' } } } };
  const start = world.clock.now();

  expect((await world.tryUp('s', hot({ ...failing, slow: slow() }), { environment })).stack_status).toBe(
    'CREATE_FAILED',
  );
  expect(world.clock.now() - start).toBeLessThan(30_000);
});

sandboxTest.each([
  [true, SPARED],
  [false, { slow: 'CREATE_FAILED', healthy: 'CREATE_FAILED', 'healthy.slow': 'CREATE_FAILED' }],
])('a cancel with finishSteps: %s', async (finishSteps, expected) => {
  await using world = await createWorld();
  const { id } = await world.start('s', hot(HEALTHY), { files, rollback: true });
  await world.clock.sleep(5_000);

  const cancelled = await world.stacks.cancel(id, { rollback: false, finishSteps });
  expect(cancelled).toMatchObject({ stack_status: 'CREATE_FAILED', stack_status_reason: 'Stack CREATE cancelled' });
  expect((await world.stacks.wait(id)).stack_status_reason).toBe('Stack CREATE cancelled');
  expect(await statuses(world)).toMatchObject(expected);
  expect((await world.stacks.operation(id, cancelled.operation_id)).result).toBe('cancelled');
});
