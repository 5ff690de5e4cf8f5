import { describe, expect, test } from 'vitest';
import { eventually, expectEnd, ref, resource, sandboxScenario, volume } from '../scenarios/kit.ts';
import { createWorld, hot, sourceOf, type World } from '../support/world.ts';

// OS::Heat::Stack on a cloud that has no orchestration service.

const output = (stack: string, key: string) => ({ get_attr: [stack, 'outputs', key] });
const outputs = (values: Record<string, unknown>) => ({
  outputs: Object.fromEntries(Object.entries(values).map(([key, value]) => [key, { value }])),
});

const disk = hot(
  { disk: volume({ size: { get_param: 'size' }, name: { get_file: 'name' } }) },
  { parameters: { size: { type: 'number' } }, ...outputs({ size: { get_attr: ['disk', 'size'] } }) },
);
const files = { name: 'data' };
const remote = (template: object, more: object = {}) =>
  resource('OS::Heat::Stack', { template: JSON.stringify(template), ...more });
const running = (size: number, more: object = {}) =>
  hot({ remote: remote(disk, { parameters: { size }, ...more }) }, outputs({ size: output('remote', 'size') }));

const volumes = (world: World) => world.sandbox.inventory().filter(({ kind }) => kind === 'cinder.volume');
const liveStacks = async (world: World) =>
  (await world.store.listStacks({})).map(({ name, region }) => `${name.replace(/-\w{12}$/, '')} ${region}`).sort();
const warningsOfDelete = async (world: World, stack: string) =>
  (await world.stacks.proposeDelete(stack)).plan.warnings.map(({ message }) => message);

describe('a stack that a resource runs', () => {
  test('is created, updated, suspended and deleted in another region', async () => {
    await using world = await createWorld({ sandbox: true });
    world.sandbox.faults.configure({ regions: ['RegionOne', 'Far'] });
    const far = { context: { region_name: 'Far' } };
    await world.up('s', running(1, far), { files });
    expect(await liveStacks(world)).toEqual(['s RegionOne', 's-remote Far']);
    await world.up('s', running(2, far), { files });
    expect(await world.outputs('s')).toEqual({ size: '2' });
    for (const verb of ['suspend', 'resume']) {
      await world.stacks.perform('s', verb as 'suspend');
      await expectEnd(world, 's', `${verb.toUpperCase()}_COMPLETE`);
    }
    await world.down('s');
    expect([await liveStacks(world), volumes(world)]).toEqual([[], []]);
  });

  test('is made once and removed, wherever the process is killed', async () => {
    for (let point = 0, fired = true; fired; point += 7) {
      await using world = await createWorld({ sandbox: true });
      const crash = world.crashAt(point);
      await world.up('s', running(1), { files });
      expect([await liveStacks(world), volumes(world).length]).toEqual([['s RegionOne', 's-remote RegionOne'], 1]);
      await world.up('s', running(2), { files });
      expect(await world.outputs('s')).toEqual({ size: '2' });
      await world.down('s');
      expect([await liveStacks(world), volumes(world)]).toEqual([[], []]);
      ({ fired } = crash);
    }
  });

  test('stays with Brazier when the catalog gets an orchestration service', async () => {
    await using world = await createWorld({ sandbox: true });
    await world.up('s', running(1), { files });
    world.sandbox.register({ type: 'orchestration', name: 'heat', url: 'http://heat.invalid/v1/%(project_id)s' });
    world.crashAt(0);
    await world.up('s', running(2), { files });
    await world.down('s');
    expect(volumes(world)).toEqual([]);
  });

  sandboxScenario('is checked before anything is created, and its failure fails the resource', async (world) => {
    const start = (template: object, more = {}) => world.start('s', hot({ remote: remote(template, more) }), { files });
    await expect(start(hot({ a: resource('OS::Cinder::Volme') }))).rejects.toThrow('OS::Cinder::Volme');
    await expect(start(disk)).rejects.toThrow('The Parameter (size) was not provided');
    await expect(start(hot({}), { context: { region_name: 'Nowhere' } })).rejects.toThrow('no region "Nowhere"');

    await start(hot({ bad: resource('OS::Heat::TestResource', { fail: true }) }));
    expect(await expectEnd(world, 's', 'CREATE_FAILED')).toMatch(/CREATE_FAILED due to .*resources.bad/);
    await world.down('s');
  });

  sandboxScenario('shows in the plan what an update of it destroys, and whose it is', async (world) => {
    await world.up('s', running(1), { files });
    const { warnings } = await world.plan('s', hot({ remote: remote(hot({})) }), { files });
    expect(warnings).toMatchObject([{ message: expect.stringMatching(/s-remote-\w+, this will delete disk/) }]);
    expect(await warningsOfDelete(world, (await world.ids('s')).remote ?? '')).toEqual([
      expect.stringContaining('belongs to the stack s (resource remote)'),
    ]);
    await world.down('s');
  });

  test('cannot run itself without end', async () => {
    await using world = await createWorld({ sandbox: true, limits: { nestingDepth: 2 } });
    const endless = hot({ again: resource('OS::Heat::Stack', { template: { get_file: 'self' } }) });
    expect((await world.tryUp('s', endless, { files: { self: endless } })).stack_status_reason).toContain(
      'Recursion depth exceeds 2',
    );
    await world.down('s');
    expect(await liveStacks(world)).toEqual([]);
  });

  sandboxScenario('keeps a hidden parameter hidden', async (world) => {
    const inner = hot({}, { parameters: { word: { type: 'string' } } });
    const parameters = { word: { type: 'string', hidden: true, default: 'sesame' } };
    await world.up(
      's',
      hot({ remote: remote(inner, { parameters: { word: { get_param: 'word' } } }) }, { parameters }),
    );
    expect(JSON.stringify(await world.stacks.show((await world.ids('s')).remote ?? ''))).not.toContain('sesame');
    await world.down('s');
  });

  describe('with the credentials in a secret', () => {
    const withSecret = (payload: unknown) =>
      hot({
        secret: resource('OS::Barbican::Secret', { payload: JSON.stringify(payload) }),
        remote: remote(disk, { parameters: { size: 1 }, context: { credential_secret_id: ref('secret') } }),
      });

    sandboxScenario('is made in their project', async (world) => {
      const { auth } = world.sandbox.credentials('admin');
      await world.up('s', withSecret({ auth_type: 'v3password', auth }), { files });
      const { projectId } = await world.cloud.identity();
      expect(volumes(world).map(({ project }) => project === projectId)).toEqual([false]);
    });

    sandboxScenario('fails with the cause if they are wrong, or name a local file', async (world) => {
      const { auth } = world.sandbox.credentials('admin');
      for (const [payload, cause] of [
        [{ auth_type: 'password', auth: { ...auth, password: 'not-this-one' } }, 'password of user admin'],
        [{ auth_type: 'password', auth: { ...auth, cacert: 'ca.pem' } }, '"cacert" is not one of their settings'],
        [{ auth_type: 'password', auth, proxy: 'http://proxy.invalid' }, '"proxy" is not one of their settings'],
        [auth, 'must hold JSON with the keys auth_type and auth'],
      ] as const) {
        const { stack_status, stack_status_reason } = await world.tryUp('s', withSecret(payload), { files });
        expect([stack_status, stack_status_reason]).toEqual(['CREATE_FAILED', expect.stringContaining(cause)]);
        await world.down('s');
      }
    });
  });
});

describe('a stack that external_id names', () => {
  const base = (value: unknown, more: object = {}) => hot(more, outputs({ word: value }));
  const reader = (name = 'base') =>
    hot(
      {
        base: { type: 'OS::Heat::Stack', external_id: name },
        copy: resource('OS::Heat::TestResource', { value: output('base', 'word') }),
      },
      outputs({ word: { get_attr: ['copy', 'output'] } }),
    );
  const planned = async (world: World) =>
    (await world.plan('app', reader())).changes.filter(({ action }) => action !== 'keep');

  sandboxScenario('gives its outputs, and a plan notices when they have changed', async (world) => {
    await world.up('base', base('one'));
    await world.up('app', reader());
    expect([await world.outputs('app'), await planned(world)]).toEqual([{ word: 'one' }, []]);

    await world.up('base', base('two'));
    expect(await planned(world)).toMatchObject([{ path: ['copy'], differences: [{ before: 'one', after: 'two' }] }]);
    await world.up('app', reader());
    expect(await world.outputs('app')).toEqual({ word: 'two' });
  });

  sandboxScenario('is used as a saved plan read it', async (world) => {
    await world.up('base', base('one'));
    await world.up('app', reader());
    await world.up('base', base('planned'));
    const saved = await (await world.stacks.propose('app', sourceOf(reader()))).save();
    await world.up('base', base('later'));
    await (await world.stacks.loadPlan('app', saved)).apply();
    await expectEnd(world, 'app', 'UPDATE_COMPLETE');
    expect(await world.outputs('app')).toEqual({ word: 'planned' });
  });

  sandboxScenario('names its readers when it is deleted, and outlives them', async (world) => {
    const { id } = await world.up('base', base('one'));
    await world.up('app', reader());
    await world.up('job', reader(id));
    expect(await warningsOfDelete(world, 'base')).toEqual([
      'the stack app (resource base) reads the outputs of base',
      'the stack job (resource base) reads the outputs of base',
    ]);
    await world.down('app');
    await world.up('job', hot({}));
    expect(await warningsOfDelete(world, 'base')).toEqual([]);
  });

  sandboxScenario('must exist, and is followed by its name', async (world) => {
    await expect(world.start('app', reader())).rejects.toThrow('The Stack (base) could not be found');
    await world.up('base', base('one'));
    await world.up('app', reader());
    await world.down('base');
    await expect(world.start('app', reader())).rejects.toThrow('The Stack (base) could not be found');
    await world.up('base', base('new'));
    await world.up('app', reader());
    expect(await world.outputs('app')).toEqual({ word: 'new' });
  });

  sandboxScenario('keeps its secret outputs secret', async (world) => {
    await world.up('base', base({ get_attr: ['key', 'value'] }, { key: resource('OS::Heat::RandomString') }));
    await world.up('app', reader());
    const { word } = await world.outputs('base');
    const shown = [
      await world.stacks.events('app'),
      await world.stacks.resource('app', 'base'),
      await world.stacks.resource('app', 'copy'),
    ];
    expect(await world.outputs('app')).toEqual({ word });
    expect(JSON.stringify(shown)).not.toContain(word);
  });

  sandboxScenario('is waited for while it is being created', async (world) => {
    const slow = resource('OS::Heat::TestResource', { value: 'late', wait_secs: 60 });
    await world.start('base', base({ get_attr: ['slow', 'output'] }, { slow }));
    await eventually(world, 'the create to begin', async () => (await world.history('base')).length);
    await world.up('app', reader());
    expect(await world.outputs('app')).toEqual({ word: 'late' });
  });

  sandboxScenario('may not pass its own output round a cycle', async (world) => {
    const echo = (other: string) =>
      base(output('other', 'word'), { other: { type: 'OS::Heat::Stack', external_id: other } });
    await world.up('a', base('one'));
    await world.up('b', echo('a'));
    await world.up('a', echo('b'));
    expect(await world.stacks.outputs('a')).toMatchObject([
      { output_error: expect.stringContaining('depend on themselves') },
    ]);
  });
});
