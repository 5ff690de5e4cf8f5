import { describe, expect, test } from 'vitest';
import { keepingObjects, objectsIn, sandboxWorld, volume } from '../reorganise/support.ts';
import { hot, sourceOf, type World } from '../support/world.ts';
import { actionsIn, network, thing, value } from './support.ts';

const slow = (text = 'a', rest: object = {}) => thing({ value: text, wait_secs: 100 }, rest);
const STALE = { kind: 'stale' };

async function perform(world: World, verb: 'suspend' | 'resume' | 'check'): Promise<string> {
  return (await world.stacks.wait((await world.stacks.perform('s', verb)).id)).stack_status;
}

describe('an approval', () => {
  const meanwhile: Record<string, (world: World) => Promise<unknown>> = {
    'an update': (world) => world.up('s', hot({ data: volume(), added: volume() })),
    'a delete that has begun': async (world) => (await world.stacks.proposeDelete('s')).apply(),
    'a finished delete': (world) => world.down('s'),
    'a suspend': (world) => perform(world, 'suspend'),
    'a mark': (world) => world.stacks.markUnhealthy('s', 'data', true),
    'another stack of that name': (world) => world.down('s').then(() => world.up('s', hot({ data: volume() }))),
  };

  test.each(Object.keys(meanwhile))('is refused after %s', async (what) => {
    await using world = await sandboxWorld();
    const { id } = await world.up('s', hot({ data: volume() }));
    const proposals = [
      await world.stacks.propose('s', sourceOf(hot({ data: volume(), v: value(1) }))),
      await world.stacks.proposeDelete('s'),
    ];
    await meanwhile[what]?.(world);
    const { revision } = await world.stacks.get(id);

    for (const { apply } of proposals) await expect(apply()).rejects.toMatchObject(STALE);

    expect(await world.stacks.wait(id)).toMatchObject({ revision });
  });

  test('survives a check and a signal', async () => {
    await using world = await sandboxWorld();
    await world.up('s', hot({ data: volume(), handle: { type: 'OS::Heat::WaitConditionHandle' } }));
    const proposal = await world.stacks.proposeDelete('s');
    await perform(world, 'check');
    await world.stacks.signal('s', 'handle', null);

    expect(await world.stacks.wait((await proposal.apply()).id)).toMatchObject({
      stack_status: 'DELETE_COMPLETE',
      revision: 2,
    });
  });

  test('of two made for one revision, counts for one, and the other stops nothing', async () => {
    await using world = await sandboxWorld();
    await world.up('s', hot({}));
    const workers = [world.worker, world.addWorker()];
    const proposals = await Promise.all(
      workers.map(({ stacks }, at) => stacks.propose('s', sourceOf(hot({ r: slow(`v${at}`) })))),
    );

    const outcomes = await Promise.allSettled(proposals.map(({ apply }) => apply()));

    expect(outcomes.map(({ status }) => status).sort()).toEqual(['fulfilled', 'rejected']);
    await world.stacks.wait('s');
    expect((await world.stacks.history('s')).map(({ result }) => result)).toEqual(['complete', 'complete']);
  });

  test('for a delete is refused once the running update has made a volume', async () => {
    await using world = await sandboxWorld();
    await world.up('s', hot({}));
    await world.start(
      's',
      hot({ first: slow(), data: volume(1, { depends_on: 'first' }), last: slow('b', { depends_on: 'data' }) }),
    );
    const proposal = await world.stacks.proposeDelete('s');
    await world.clock.sleep(150_000);

    await expect(proposal.apply()).rejects.toThrow('the running operation has created data');
  });
});

test('a busy stack is taken over, waited for or left alone, and each caller learns its own result', async () => {
  await using world = await sandboxWorld();
  await world.up('s', hot({}));
  const first = await (await world.stacks.propose('s', sourceOf(hot({ r: slow('a') })))).apply();

  await expect(world.start('s', hot({ r: slow('b') }), { ifBusy: 'fail' })).rejects.toMatchObject({
    kind: 'in-progress',
  });
  const second = await world.stacks.propose('s', sourceOf(hot({ r: slow('b') })));
  expect(second.supersedes).toMatchObject({ id: first.operation_id, user: 'demo' });
  const { operation_id } = await second.apply();
  await world.up('s', hot({ r: slow('c') }), { ifBusy: 'wait' });

  expect(await world.stacks.operation('s', first.operation_id)).toMatchObject({
    result: 'superseded',
    ended_by: { user: 'demo', operation: 'update' },
  });
  expect(await world.stacks.operation('s', operation_id)).toMatchObject({ result: 'complete' });
});

test('a repair does not carry out a cancelled update', async () => {
  await using world = await sandboxWorld();
  await world.up('s', hot({ net: network({ name: 'a' }), data: volume() }));
  await world.start('s', hot({ net: network({ name: 'a' }), wait: slow() }));
  await world.stacks.cancel('s', { rollback: false });
  await world.cloud.service('neutron').put(`/networks/${(await world.ids('s')).net}`, { network: { name: 'drifted' } });

  await expect(world.stacks.propose('s', await world.stacks.source('s'), { repair: true })).rejects.toThrow(
    /is unfinished.*continue.*rollback/,
  );
});

describe('nothing that the new template names is deleted', () => {
  test.each([false, true])('by external_id (through a door with no plan: %s)', async (unbounded) => {
    await using world = await sandboxWorld();
    await world.up('s', hot({ data: volume() }));
    const { data } = await world.ids('s');
    const proposal = await world.stacks.propose('s', sourceOf(hot({ other: volume(1, { external_id: data }) })));

    expect(actionsIn(proposal.plan)).toEqual({ data: 'will forget' });
    await keepingObjects(world, async () => world.stacks.wait((await proposal.apply({ unbounded })).id));
    expect(await world.ids('s')).toEqual({ other: data });
  });

  test.each(['id', 'name'])('by its %s in a property', async (how) => {
    await using world = await sandboxWorld();
    const port = (net: unknown, rest = {}) => ({ type: 'OS::Neutron::Port', properties: { network: net }, ...rest });
    await world.up('s', hot({ net: network({ name: 'lan' }), port: port({ get_resource: 'net' }) }));
    const { net } = await world.ids('s');

    await expect(world.start('s', hot({ port: port(how === 'id' ? net : 'lan') }))).rejects.toThrow(
      'but port still uses it',
    );
  });
});

test('an adoption is refused for an object that has an owner, and shows how the others differ', async () => {
  await using world = await sandboxWorld();
  await world.up('owner', hot({ data: volume() }));
  const adopt = { resources: { data: { resource_id: (await world.ids('owner')).data as string } } };
  const template = hot({ data: volume(9) });

  await expect(world.start('s', template, { adopt })).rejects.toThrow(
    'belongs to the resource data of the stack owner',
  );
  await world.stacks.abandon('owner');
  const difference = { property: 'size', expected: 9, actual: 1 };
  expect((await world.plan('s', template, { adopt })).changes).toMatchObject([{ action: 'keep', drift: [difference] }]);
  await world.up('s', template, { adopt });
  expect(await world.drift('s')).toMatchObject([{ differences: [difference] }]);
});

test('a plan that reads the cloud first sees a deleted volume, and one that does not says nothing', async () => {
  await using world = await sandboxWorld();
  const template = hot({ data: volume() });
  await world.up('s', template);
  await world.cloud.service('cinder').delete(`/volumes/${(await world.ids('s')).data}`);
  await world.clock.sleep(60_000);

  expect(actionsIn(await world.plan('s', template))).toEqual({});
  expect(actionsIn(await world.plan('s', template, { refresh: true }))).toEqual({ data: 'will create' });
  await world.up('s', template, { refresh: true });
  expect(await world.drift('s')).toEqual([]);
});

test('an object that is wrongly recorded as gone is looked at again, and kept', async () => {
  await using world = await sandboxWorld();
  const template = hot({ net: network() });
  await world.up('s', template);
  const { net } = await world.ids('s');
  world.sandbox.faults.add({
    kind: 'answer',
    type: 'NetworkNotFound',
    message: `Network ${net} could not be found.`,
    call: 'neutron.getNetwork',
    status: 404,
  });
  expect(await perform(world, 'check')).toBe('CHECK_FAILED');
  world.sandbox.faults.clear();

  expect(actionsIn((await world.stacks.proposeDelete('s')).plan)).toEqual({ net: 'will delete' });
  await keepingObjects(world, () => world.up('s', template));
  expect(objectsIn(world)).toContain(net);
});

test('suspend and resume do not hide a create that was rolled back', async () => {
  await using world = await sandboxWorld();
  await world.tryUp('s', hot({ bad: thing({ fail: true }) }), { rollback: true });

  for (const verb of ['suspend', 'resume'] as const)
    await expect(perform(world, verb)).rejects.toThrow('whose create has failed');
});

test('a generated name is not cut through a character', async () => {
  await using world = await sandboxWorld();
  for (const padding of ['', 'x', 'xx', 'xxx']) {
    await world.up('s', hot({ [padding + '🔥'.repeat(125)]: { type: 'OS::Swift::Container' } }));
    await world.down('s');
  }
  expect(world.sandbox.inventory().filter(({ kind }) => kind === 'swift.container')).toEqual([]);
});

test('an event shows no hidden value as an id, or in the reason for a release', async () => {
  await using world = await sandboxWorld();
  const parameters = { name: { type: 'string', hidden: true }, address: { type: 'string', hidden: true } };
  const template = (port: string) =>
    hot(
      {
        key: { type: 'OS::Nova::KeyPair', properties: { name: { get_param: 'name' } } },
        [port]: {
          type: 'OS::Neutron::Port',
          properties: { network: 'private', fixed_ips: [{ ip_address: { get_param: 'address' } }] },
        },
      },
      { parameters },
    );
  for (const port of ['a', 'b'])
    await world.up('s', template(port), { parameters: { name: 'hunter2', address: '10.0.0.77' } });

  expect(JSON.stringify(await world.stacks.events('s'))).not.toMatch(/hunter2|10\.0\.0\.77/);
});

test('a worker refuses a request that it does not know, and goes on', async () => {
  await using world = await sandboxWorld();
  const { id } = await world.up('s', hot({}));
  const messageId = await world.store.post(id, { kind: 'teleport' });

  await world.up('s', hot({ v: value(1) }));

  expect((await world.store.getDocument('refusal', `${id} ${messageId}`))?.body).toMatchObject({
    kind: 'not-supported',
  });
});
