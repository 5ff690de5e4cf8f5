import { map, NULL } from '../template/value.ts';
import type { Instance } from './instance.ts';
import type { Run } from './run.ts';
import type { StackNode } from './tree.ts';

const LONGEST_NAME = 255;
const SUFFIX_LETTERS = 'abcdefghijklmnopqrstuvwxyz234567';
const NOTHING = map();

export function shortId(run: Pick<Run['world'], 'random'>): string {
  return Array.from({ length: 12 }, () => SUFFIX_LETTERS[run.random.below(SUFFIX_LETTERS.length)]).join('');
}

export const newMarker = ({ world }: Run): string => `brazier-${world.random.hex(32)}`;

/** Adds an instance that nothing has been done for yet. */
export function addInstance(
  run: Run,
  node: StackNode,
  fields: Pick<Instance, 'name' | 'type' | 'implementation'> & Partial<Instance>,
): Instance {
  const { random, clock } = run.world;
  const suffix = `-${shortId(run.world)}`;
  const stem = [node.state.name, fields.name, ...(fields.owner ? [fields.owner.key] : [])].join('-');
  const instance: Instance = {
    id: random.uuid(),
    stackId: node.state.id,
    marker: newMarker(run),
    physicalName: stem.slice(0, LONGEST_NAME - suffix.length) + suffix,
    createdAt: clock.now(),
    bornIn: run.operationId,
    ownership: 'owned',
    current: true,
    phase: 'creating',
    applied: { given: NOTHING, resolved: NOTHING },
    attempts: [],
    metadata: NULL,
    deletionPolicy: 'Delete',
    requires: [],
    memo: {},
    action: 'INIT',
    status: 'COMPLETE',
    reason: '',
    ...fields,
  };
  run.tree.add(instance);
  return instance;
}
