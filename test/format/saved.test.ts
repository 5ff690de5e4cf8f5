import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { gunzipSync } from 'node:zlib';
import { expect, test } from 'vitest';
import { FORMAT } from '../../src/store/sql/migrations.ts';
import { everythingShown, FILES, formatFolder, user } from './saved.ts';

const formats = readdirSync(import.meta.dirname).filter((name) => /^\d+$/.test(name));

test('the current format has a saved state', () => {
  expect(formats).toContain(String(FORMAT));
});

test.each(formats)('a state of format %s opens whole, and its stacks can be carried on and deleted', async (format) => {
  const saved = (name: string) => gunzipSync(readFileSync(new URL(`${name}.gz`, formatFolder(format))));
  using terminal = user();
  const servers = () => terminal.onCloud((cloud) => cloud.service('nova').list('/servers', 'servers'));
  for (const name of FILES) writeFileSync(join(terminal.folder, name), saved(name));
  await terminal.clock.sleep(20 * 60_000);

  expect(await everythingShown(terminal)).toMatchObject(JSON.parse(saved('shown.json').toString()));
  expect((await terminal.ok('plan web --existing')).stdout).toContain('no resource changes');
  await terminal.ok('drift web');
  expect(await servers()).toHaveLength(1);
  expect(await terminal.json('continue interrupted')).toMatchObject({ stack_status: 'CREATE_COMPLETE' });
  await terminal.ok('snapshot restore web first --yes');
  expect(await terminal.json('history web')).toContainEqual(expect.objectContaining({ revision: 1 }));
  await terminal.ok('rollback web --to 1 --yes');
  if (format !== '1') {
    expect(await terminal.json('history taker')).toMatchObject([{}, { message: 'renamed' }, { operation: 'protect' }]);
    expect((await terminal.run('down taker --yes')).stderr).toContain('lan is protected');
    expect((await terminal.run('up giver --existing')).stderr).toContain('it was moved to taker:net');
  }
  for (const name of ['web', 'interrupted']) await terminal.ok(`down ${name} --yes`);
  expect(await servers()).toEqual([]);
});
