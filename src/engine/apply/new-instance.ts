import { Instance, type InstanceFields } from '../state/instance.ts';
import type { StackNode } from '../state/tree.ts';
import type { StackServices } from '../step/stack-reader.ts';
import type { OperationRun } from './operation-run.ts';

const LONGEST_NAME = 255;
const SUFFIX_LETTERS = 'abcdefghijklmnopqrstuvwxyz234567';

/** The start of a text that fits in so many bytes of UTF-8, cut between characters. */
function firstBytes(text: string, bytes: number): string {
  const buffer = Buffer.allocUnsafe(bytes);
  return buffer.toString('utf8', 0, buffer.write(text));
}

export function shortId({ random }: Pick<StackServices, 'random'>): string {
  const codes: number[] = [];
  while (codes.length < 12) codes.push(SUFFIX_LETTERS.charCodeAt(random.below(SUFFIX_LETTERS.length)));
  return String.fromCharCode(...codes);
}

/** Adds an instance that nothing has been done for yet. */
export function addInstance(
  run: OperationRun,
  node: StackNode,
  fields: Pick<InstanceFields, 'name' | 'type' | 'implementation'> & Partial<InstanceFields>,
): Instance {
  const { random, clock } = run.services;
  const suffix = `-${shortId(run.services)}`;
  const stem = `${node.state.name}-${fields.name}${fields.owner ? `-${fields.owner.key}` : ''}`;
  const instance = new Instance({
    ...fields,
    id: random.uuid(),
    stackId: node.state.id,
    marker: `brazier-${random.hex(32)}`,
    physicalName: firstBytes(stem, LONGEST_NAME - suffix.length) + suffix,
    createdAt: clock.now(),
    createdByOperation: run.operationId,
  });
  run.tree.add(instance);
  return instance;
}
