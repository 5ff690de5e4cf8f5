import { expect, test } from 'vitest';
import { Terminal, template } from './terminal.ts';

const shop = template(
  {
    network: { type: 'OS::Neutron::Net', properties: { name: { get_param: 'name' } } },
    data: { type: 'OS::Cinder::Volume', properties: { size: 1 } },
    password: { type: 'OS::Heat::RandomString', properties: { length: { get_param: 'length' } } },
  },
  {
    parameters: { name: { type: 'string', default: 'shop' }, length: { type: 'number', default: 12 } },
    outputs: {
      name: { value: { get_attr: ['network', 'name'] } },
      password: { value: { get_attr: ['password', 'value'] } },
    },
  },
);

test('the starter template is valid, comes up, changes and goes down', async () => {
  using user = new Terminal();
  await user.ok('init');
  expect((await user.ok('validate --strict stack.yaml')).stdout).toBe('✓ stack.yaml is valid: 10 resources\n');

  const up = await user.ok('up web -t stack.yaml');
  expect(up.stdout).toMatch(/^address {2}\d+\.\d+\.\d+\.\d+\n$/);
  expect(up.stderr).toMatch(/^Plan for web: 10 to create\.\n/);
  expect(up.stderr).toMatch(/Z \[server\] CREATE_IN_PROGRESS\n[\s\S]*Z \[server\] CREATE_COMPLETE\n/);
  const before = await user.ids('web');

  const resize = await user.ok('up web -t stack.yaml --parameter flavor=m1.small');
  expect(resize.stderr).toMatch(/flavor: "m1.tiny" → "m1.small"\n.*downtime/);
  expect(await user.ids('web')).toEqual(before);
  expect(await user.json('list')).toMatchObject([{ stack_name: 'web', stack_status: 'UPDATE_COMPLETE' }]);

  expect((await user.ok('down web --yes')).stdout).toBe('');
  expect(await user.json('list')).toEqual([]);
  expect((await user.ok('down web --yes')).stderr).toContain('deleted already');
  expect(await user.run('init')).toMatchObject({ status: 2, stderr: expect.stringContaining('already exists') });
});

test('reading commands give tables, or JSON with the field names of Heat', async () => {
  using user = new Terminal({ 'shop.json': shop });
  const up = await user.ok('up shop -t shop.json --tags a,b --timeout 5');
  const outputs = await user.json<{ password: string }>('outputs shop');

  expect(outputs).toEqual({ name: 'shop', password: expect.stringMatching(/^\w{12}$/) });
  expect(up.stdout).toBe('name      shop\npassword  ******\n');
  expect((await user.ok('outputs shop password')).stdout).toBe(`${outputs.password}\n`);
  expect(await user.json('show shop')).toMatchObject({ tags: ['a', 'b'], timeout_mins: 5, parameters: { length: 12 } });
  expect(await user.json('show shop network')).toMatchObject({ attributes: { name: 'shop' } });
  expect((await user.ok('show shop')).stdout).toMatch(/status +CREATE_COMPLETE\n[\s\S]*Parameters\n {2}name +shop/);
  expect((await user.ok('show shop data')).stdout).toMatch(/defined at +shop.json:\d+:\d+\n[\s\S]*size +1\n/);
  expect((await user.ok('resources shop')).stdout).toMatch(/^NAME +TYPE +STATUS +ID\n[\s\S]*data +OS::Cinder::Volume/);
  expect((await user.ok('list --tags a')).stdout).toMatch(/\nshop +CREATE_COMPLETE .* a,b /);
  expect(await user.json('list --tags a,c')).toEqual([]);
  expect(await user.json('events shop --resource data --last 1')).toMatchObject([
    { resource_name: 'data', resource_status: 'CREATE_COMPLETE' },
  ]);
  expect((await user.ok('events shop --follow')).stdout).toBe((await user.ok('events shop')).stdout);
  expect((await user.ok('why shop')).stdout).toBe('shop is CREATE_COMPLETE. Nothing is waiting.\n');
});

test('nothing is destroyed without approval', async () => {
  using user = new Terminal({ 'shop.json': shop });
  await user.ok('up shop -t shop.json');
  const before = await user.ids('shop');
  const replace = 'up shop -t shop.json --parameter length=20';

  for (const command of [replace, 'down shop']) {
    expect(await user.run(command)).toMatchObject({ status: 2, stderr: expect.stringContaining('--yes') });
    for (const typed of ['n\n', '\n', '', 'yesterday\n']) {
      expect(await user.run(command, { typed })).toMatchObject({
        status: 1,
        stderr: expect.stringContaining('Nothing was changed'),
      });
    }
  }
  expect(await user.ids('shop')).toEqual(before);

  await user.ok(replace, { typed: 'y\n' });
  expect((await user.ok('outputs shop password')).stdout).toHaveLength(21);
});

test('a plan shows each change with its cause, and makes none', async () => {
  const smaller = structuredClone(shop) as { resources: { data?: object } };
  delete smaller.resources.data;
  using user = new Terminal({ 'shop.json': shop, 'smaller.json': smaller });
  expect((await user.ok('plan shop -t shop.json --properties')).stdout).toMatch(/\+ data .*will be created\n +size: 1/);
  expect(await user.json('list')).toEqual([]);
  await user.ok('up shop -t shop.json');
  const events = await user.json('events shop');

  const { stdout } = await user.ok('plan shop -t smaller.json --parameter name=store;length=20');

  expect(stdout).toMatch(/~ network +OS::Neutron::Net +will be updated in place\n +name: "shop" → "store"\n/);
  expect(stdout).toMatch(/± password .*will be replaced\n +length: 12 → 20 {2}forces replacement\n/);
  expect(stdout).toMatch(/- data .*will be deleted\n +! data loss: /);
  expect(stdout).toContain('Plan for shop: 1 to update, 1 to replace, 1 to delete. Data loss in 1 resource.');
  expect(await user.json('plan shop -t shop.json')).toMatchObject({
    action: 'update',
    changes: [{ action: 'keep' }, { action: 'keep' }, { action: 'keep' }],
  });
  expect(await user.json('events shop')).toEqual(events);
});

test('--existing keeps what is not given again, and a new environment beats an old value', async () => {
  using user = new Terminal({ 'shop.json': shop, 'env.yaml': 'parameters: {name: from-file}' });
  await user.ok('up shop -t shop.json --parameter name=first --parameter length=9');
  await user.ok('up shop --existing -e env.yaml');
  expect(await user.json('show shop')).toMatchObject({ parameters: { name: 'from-file', length: 9 } });
});

test('a failure gives status 1, the reason and its line, and a later command finishes the stack', async () => {
  using user = new Terminal({ 'faults.yaml': 'faults: [{kind: fail-boot, message: No valid host was found}]' });
  await user.ok('init');

  const failed = await user.run('up web -t stack.yaml --faults faults.yaml -f json');

  const cause = /✗ server: .*No valid host was found.*\n {2}at stack.yaml:\d+:3\n {2}\d+ \| {3}server:/;
  expect(failed).toMatchObject({ status: 1, stderr: expect.stringMatching(cause) });
  expect(JSON.parse(failed.stdout)).toMatchObject({ stack_status: 'CREATE_FAILED' });
  expect((await user.ok('why web')).stdout).toMatch(cause);
  const { network } = await user.ids('web');
  await user.ok('up web -t stack.yaml --yes');
  expect(await user.ids('web')).toMatchObject({ network });
});

test('an update that is rolled back counts as failed, and a rollback on demand as done', async () => {
  const value = (text: string, fail: boolean) =>
    template({ thing: { type: 'OS::Heat::TestResource', properties: { value: text, fail } } });
  using user = new Terminal({ 'good.json': value('good', false), 'bad.json': value('bad', true) });
  await user.ok('up s -t good.json');

  expect(await user.run('up s -t bad.json --rollback')).toMatchObject({
    status: 1,
    stderr: expect.stringMatching(/s is ROLLBACK_COMPLETE\.\n\n✗ thing: .*Test Resource failed/),
  });
  expect((await user.run('up s -t bad.json --no-rollback --yes')).stderr).toContain('s is UPDATE_FAILED');
  expect(await user.json('rollback s --yes')).toMatchObject({ stack_status: 'ROLLBACK_COMPLETE' });
  expect(await user.json('show s thing')).toMatchObject({ attributes: { output: 'good' } });
});

test('drift gives status 3 until it is repaired', async () => {
  using user = new Terminal({ 'shop.json': shop });
  await user.ok('up shop -t shop.json');
  expect((await user.ok('drift shop')).stdout).toBe('✓ shop has not drifted.\n');
  const { network } = await user.ids('shop');
  await user.onCloud((cloud) => cloud.service('neutron').put(`/networks/${network}`, { network: { name: 'oops' } }));

  const found = await user.run('drift shop');

  expect(found.status).toBe(3);
  expect(found.stdout).toMatch(/~ network .*was changed\n +name: "shop" → "oops"\n/);
  expect(JSON.parse((await user.run('drift shop -f json')).stdout)).toMatchObject([{ path: ['network'] }]);
  await user.ok('drift shop --repair');
  expect(await user.json('drift shop')).toEqual([]);
});
