import { expect, test } from 'vitest';
import type { Target } from '../../src/engine/evaluate/target.ts';
import { decide } from '../../src/engine/plan/decide.ts';
import { Instance, type InstanceFields } from '../../src/engine/state/instance.ts';
import { defineResource } from '../../src/provider/resource-type.ts';
import { prop } from '../../src/provider/schema-builders.ts';
import { fromPlain } from '../../src/template/value/plain.ts';
import { type MapValue, map, NULL, UNKNOWN, type Value } from '../../src/template/value/value.ts';

const type = defineResource({
  type: 'Test::Disk',
  doc: '',
  properties: { size: prop.integer({ updatable: true }), zone: prop.string(), owner: prop.string({ immutable: true }) },
  create: () => 'id',
  update: async () => undefined,
  assess: ({ before, after }) => ((after.size ?? 9) < (before.size ?? 0) ? { replace: 'it cannot shrink' } : {}),
});

type Given = Record<string, string | number | Value>;
const BASE = { size: 2, zone: 'a', owner: 'me' };
const NEW_ID: Value = { kind: 'unknown', fresh: true };

const valuesOf = (given: Given): MapValue =>
  map(
    Object.entries({ ...BASE, ...given }).map(([key, value]) => [
      key,
      typeof value === 'object' ? value : fromPlain(value),
    ]),
  );

const properties = (given: Given) => ({ given: valuesOf(given), resolved: valuesOf(given) });

function instance(id: string, given: Given = {}, fields: Partial<InstanceFields> = {}): Instance {
  const names = { id, physicalId: id, physicalName: id, marker: id, stackId: 's', name: 'disk' };
  const history = { createdAt: 0, createdByOperation: 'earlier', phase: 'ready' } as const;
  return new Instance({
    ...names,
    ...history,
    type: type.type,
    implementation: type.type,
    applied: properties(given),
    ...fields,
  });
}

const OUTGOING = { current: false };
const FAILED = { phase: 'creating', lastStep: { action: 'CREATE', outcome: 'failed', reason: '' } } as const;

// Each row: the situation, the resource's instances (oldest first), the wanted properties, and the decision.
test.each<[string, Instance[], Given, string | undefined]>([
  ['no instance', [], {}, undefined],
  ['only an external one', [instance('a', {}, { ownership: 'external' })], {}, undefined],
  ['nothing differs', [instance('a')], {}, 'will keep a'],
  ['an updatable property differs', [instance('a')], { size: 3 }, 'will update a'],
  ['an updatable property is not known yet', [instance('a')], { size: UNKNOWN }, 'may update a'],
  ['another property differs', [instance('a')], { zone: 'b' }, 'will replace a'],
  ['another property is not known yet', [instance('a')], { zone: UNKNOWN }, 'may replace a'],
  ["another property is a new object's id", [instance('a')], { zone: NEW_ID }, 'will replace a'],
  ['the type cannot make this update', [instance('a')], { size: 1 }, 'will replace a'],
  ['an immutable property differs', [instance('a')], { owner: 'you' }, 'refuse a'],
  ['only the metadata differs', [instance('a', {}, { metadata: fromPlain({ k: 1 }) })], {}, 'will update a'],
  [
    'an update was interrupted',
    [instance('a', {}, { pendingUpdates: [properties({ size: 3 })] })],
    {},
    'will update a',
  ],
  ['the type has changed', [instance('a', {}, { implementation: 'Test::Tape' })], {}, 'will replace a'],
  ['it is tainted', [instance('a', {}, { taintReason: 'unhealthy' })], {}, 'will replace a'],
  ['its delete has begun', [instance('a', {}, { phase: 'deleting' })], {}, 'will replace a'],
  ['its create was interrupted', [instance('a', {}, { phase: 'creating' })], {}, 'will keep a'],
  ['its create failed with other properties', [instance('a', {}, FAILED)], { size: 3 }, 'will replace a'],
  ['its predecessor fits', [instance('a', {}, OUTGOING), instance('b', { zone: 'b' })], {}, 'will keep a'],
  ['its predecessor fits better', [instance('a', { size: 3 }, OUTGOING), instance('b')], { size: 3 }, 'will keep a'],
  [
    'its predecessor can be updated to fit',
    [instance('a', {}, OUTGOING), instance('b', { zone: 'b' })],
    { size: 3 },
    'will update a',
  ],
  ['both fit', [instance('a', {}, OUTGOING), instance('b')], {}, 'will keep b'],
  ['neither can be used', [instance('a', {}, OUTGOING), instance('b', { zone: 'b' })], { zone: 'c' }, 'will replace b'],
  ['it was removed and is wanted again', [instance('a', {}, OUTGOING)], {}, 'will keep a'],
  [
    'this operation created it',
    [instance('a', { size: 3 }, OUTGOING), instance('b', {}, { createdByOperation: 'now' })],
    { size: 3 },
    'will update b',
  ],
  [
    'this operation moved it here',
    [instance('a', { size: 3 }, OUTGOING), instance('b', {}, { movedByOperation: 'now' })],
    { size: 3 },
    'will update b',
  ],
])('%s', async (_, instances, wanted, expected) => {
  const target = {
    type,
    given: valuesOf(wanted),
    metadata: NULL,
    updatePolicy: NULL,
    resolve: async (same) => same,
  } as Target;

  const found = await decide(instances, target, { operationId: 'now', rollback: false });

  const decision = found && (found.assessment.refuse ? 'refuse' : `${found.certain ? 'will' : 'may'} ${found.action}`);
  expect(found && `${decision} ${found.instance.id}`).toBe(expected);
});
