import { expect, test } from 'vitest';
import type { EventView } from '../../src/app/views.ts';
import { renderDiff } from '../../src/cli/render/differences.ts';
import { ProgressTable } from '../../src/cli/render/progress-table.ts';
import { displayable, duration } from '../../src/cli/render/text.ts';
import { truncate, width } from '../../src/cli/render/width.ts';
import { commandLine } from '../../src/cli/settings.ts';
import { diffValues } from '../../src/engine/plan/value-diff.ts';
import type { Json } from '../../src/runtime/json.ts';
import { fromPlain } from '../../src/template/value/plain.ts';
import { UNKNOWN, type Value } from '../../src/template/value/value.ts';
import { Terminal, template } from './terminal.ts';

const renderDifference = (name: string, before: Json | undefined, after: Json | Value): string =>
  renderDiff(
    diffValues(
      name,
      before === undefined ? undefined : fromPlain(before),
      after === UNKNOWN ? UNKNOWN : fromPlain(after as Json),
    ),
  );
const plain = (text: string): string => displayable(text, false);

function event(name: string, status: string, time: number, reason = 'state changed'): EventView {
  const fields = { path: [name], of_stack: false, resource_type: 'OS::Nova::Server', time_ms: time };
  return { ...fields, resource_status: status, resource_status_reason: reason } as unknown as EventView;
}

test('with thousands of resources the live view fits the screen, and shows failures first', () => {
  const table = new ProgressTable('big', 0, []);
  for (let number = 0; number < 5_000; number++) table.record(event(`r${number}`, 'CREATE_IN_PROGRESS', 0));
  for (let number = 1; number < 4_999; number++) table.record(event(`r${number}`, 'CREATE_COMPLETE', 1_000));
  table.record(event('r4999', 'CREATE_FAILED', 2_000, `No valid host.\n${'More. '.repeat(50)}`));

  const lines = table.render(65_000, 60, 5).map(plain);

  expect(lines).toEqual([
    '✗ r4999  create    2.0s  No valid host. More. More. More. M…',
    '⠋ r0     create   1m05s',
    '✓ r4998  create    1.0s',
    '  … and 4997 more',
    'big  1m05s  1 failed, 1 running, 4998 done',
  ]);
});

test('on a terminal the view is redrawn in place, and says what a resource waits for', async () => {
  const slow = { type: 'OS::Heat::TestResource', properties: { wait_secs: 2 } };
  using user = new Terminal({ 'slow.json': template({ slow, after: { type: 'OS::Heat::None', depends_on: 'slow' } }) });

  const { stderr } = await user.ok('up s -t slow.json', { typed: '', env: { NO_COLOR: '1' } });

  const frames = stderr.split('\x1b[3A').map((frame) => frame.replace(/\p{Cc}\[[\d?]*[A-Za-z]|\r/gu, ''));
  expect(frames[5]).toMatch(
    /^. slow +OS::Heat::TestResource +CREATE_IN_PROGRESS +0\.\ds +waiting for .*\n· after .*to create\n/,
  );
  expect(frames.at(-1)).toMatch(/^✓ slow .* 2\.0s\n✓ after .*\ns {2}CREATE_COMPLETE {2}2\.\ds {2}2 done\n$/);
});

test('a difference shows the changed part of a long value', () => {
  const rule = (port: number) => ({ protocol: 'tcp', remote_ip_prefix: '192.0.2.0/24', port_range_min: port });
  const script = (line: string): string => ['#!/bin/sh', 'set -eu', line, 'systemctl restart nginx'].join('\n');

  expect(plain(renderDifference('rules', [rule(22), rule(80)], [rule(22), rule(443)]))).toBe(
    'rules[1]:\n  port_range_min: 80 → 443',
  );
  expect(plain(renderDifference('rules', [rule(22)], [rule(22), rule(80)]))).toBe(
    `rules:\n  + ${JSON.stringify(rule(80))}`,
  );
  expect(plain(renderDifference('user_data', script('apt install a'), script('apt install b')))).toBe(
    'user_data:\n  - apt install a\n  + apt install b',
  );
  expect(plain(renderDifference('name', undefined, UNKNOWN))).toBe('name: (unset) → (known later)');
});

test('widths are counted in cells, and durations round up into the next unit', () => {
  expect([width('日本'), width('e\u0301'), plain(truncate('日本語です', 6))]).toEqual([4, 1, '日本…']);
  expect([40, 9_960, 59_600, 3_725_000].map(duration)).toEqual(['0.0s', '10s', '1m00s', '1h02m']);
});

test('a suggested command is quoted for the shell and holds no password', () => {
  expect(commandLine(['continue', "it's"], { state: 'postgres://me:p@ss@db/state', osCloud: 'my cloud' })).toBe(
    "brazier continue 'it'\\''s' --os-cloud 'my cloud' --state postgres://me:PASSWORD@db/state",
  );
});
