import { blankInstance, type Instance } from '../state/instance.ts';
import type { StackNode } from '../state/tree.ts';
import type { Run } from '../step/run.ts';

const LONGEST_NAME = 255;
const SUFFIX_LETTERS = 'abcdefghijklmnopqrstuvwxyz234567';

export function shortId({ random }: Pick<Run['services'], 'random'>): string {
  const codes: number[] = [];
  while (codes.length < 12) codes.push(SUFFIX_LETTERS.charCodeAt(random.below(SUFFIX_LETTERS.length)));
  return String.fromCharCode(...codes);
}

/** Adds an instance that nothing has been done for yet. */
export function addInstance(
  run: Run,
  node: StackNode,
  fields: Pick<Instance, 'name' | 'type' | 'implementation'> & Partial<Instance>,
): Instance {
  const { random, clock } = run.services;
  const suffix = `-${shortId(run.services)}`;
  const stem = `${node.state.name}-${fields.name}${fields.owner ? `-${fields.owner.key}` : ''}`;
  const instance = Object.assign(blankInstance(fields), {
    id: random.uuid(),
    stackId: node.state.id,
    marker: `brazier-${random.hex(32)}`,
    physicalName: stem.slice(0, LONGEST_NAME - suffix.length) + suffix,
    createdAt: clock.now(),
    bornIn: run.operationId,
  });
  run.tree.add(instance);
  return instance;
}
