import { expect, test } from 'vitest';
import * as library from '../src/index.ts';
import { VirtualClock } from '../src/runtime/virtual-clock.ts';

test('the library exports these names, none of which may go', () => {
  expect(Object.keys(library).sort()).toEqual(
    expect.arrayContaining([
      'CloudError',
      'CredentialError',
      'LookupError',
      'Refusal',
      'ResourceFailure',
      'StoreError',
      'TemplateError',
      'defineComposite',
      'defineResource',
      'ignoreNotFound',
      'isConflict',
      'isDestructive',
      'loadSource',
      'must',
      'openStacks',
      'pending',
      'prop',
      'validate',
    ]),
  );
});

test('a program takes a stack through its life with those alone', async () => {
  const source = await library.loadSource({
    template: 'examples/server-with-volume.yaml',
    parameters: { image: 'fedora' },
  });
  expect((await library.validate(source)).diagnostics).toEqual([]);
  const { stacks, close } = await library.openStacks({
    cloud: 'sandbox',
    state: ':memory:',
    env: {},
    clock: new VirtualClock(),
  });
  const { id } = await (await stacks.propose('web', source)).apply();
  expect((await stacks.wait(id)).stack_status).toBe('CREATE_COMPLETE');
  await expect(stacks.get('other')).rejects.toBeInstanceOf(library.Refusal);

  const deletion = await stacks.proposeDelete('web');
  expect(deletion.plan.changes.filter(library.isDestructive).map(({ type }) => type)).toContain('OS::Cinder::Volume');
  await deletion.apply();
  expect((await stacks.wait(id)).stack_status).toBe('DELETE_COMPLETE');
  await close();
});
