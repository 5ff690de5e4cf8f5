import { readFileSync } from 'node:fs';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { createWorld, type World } from '../support/world.ts';
import { type Case, runCase } from './run-case.ts';

const CASES: Case[] = readFileSync(new URL('data/functions.jsonl', import.meta.url), 'utf8')
  .trim()
  .split('\n')
  .map((line) => JSON.parse(line));

/** The quirks of Heat's that are not copied, and the outputs given instead. `docs/compatibility.md` lists each. */
const DIFFERENT: Record<string, Case['outputs']> = {
  'yaml/keys-one-and-true-collide': { out1: { 1: 'a', true: 'b', '1.0': 'c' }, out2: { 0: 'a', false: 'b' } },
  'yaml/lone-equals-sign': { out: '=' },
  'environment/request-parameter-and-file-parameter': { out: 'request' },
  'nested/list-of-numbers-to-list-parameter': { out: ['80', '443'] },
  'yaql/format-is-gone-since-yaql-3': { out: 'db:3306' },
  'yaql/in-a-property-over-an-attribute': { out: 'y' },
};

test('only quirks differ', () => {
  const quirks = CASES.filter(({ quirk }) => quirk).map(({ id }) => id);
  expect(quirks).toEqual(expect.arrayContaining(Object.keys(DIFFERENT)));
});

let world: World;
beforeAll(async () => {
  world = await createWorld({ sandbox: true });
});
afterAll(() => world[Symbol.asyncDispose]());

test.each(CASES.map((one) => [one.id, one] as const))('%s', async (_, one) => {
  const outcome = await runCase(world, one);
  const { projectId } = await world.cloud.identity();
  const expected = DIFFERENT[one.id] ?? one.outputs;
  if (expected) {
    const outputs = JSON.parse(JSON.stringify(expected).replaceAll('test-project-id', projectId));
    expect(outcome).toEqual({ outputs });
    return;
  }
  expect(outcome).toMatchObject({ phase: one.phase });
  for (const name of one.mentions ?? []) expect(outcome.message?.toLowerCase()).toContain(name.toLowerCase());
});
