import type { JsonObject } from '../../runtime/json.ts';
import { Instance, type InstanceFields } from '../state/instance.ts';
import type { StackNode } from '../state/tree.ts';
import type { StackServices } from '../step/stack-reader.ts';
import type { StackReader } from './stack-reader.ts';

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

type NewFields = Pick<InstanceFields, 'name' | 'type' | 'implementation'> & Partial<InstanceFields>;

/** An instance for this stack, which is not in the tree yet. */
export function newInstance(run: StackReader, node: StackNode, fields: NewFields): Instance {
  const { random, clock } = run.services;
  const suffix = `-${shortId(run.services)}`;
  const stem = `${node.state.name}-${fields.name}${fields.owner ? `-${fields.owner.key}` : ''}`;
  return new Instance({
    createdByOperation: run.operationId,
    ...fields,
    id: random.uuid(),
    stackId: node.state.id,
    marker: `brazier-${random.hex(32)}`,
    physicalName: firstBytes(stem, LONGEST_NAME - suffix.length) + suffix,
    createdAt: clock.now(),
  });
}

/** Adds an instance that nothing has been done for yet. */
export function addInstance(run: StackReader, node: StackNode, fields: NewFields): Instance {
  const instance = newInstance(run, node, fields);
  run.tree.add(instance);
  return instance;
}

/** Adds the nested stack of a composite. An adopted one can keep the id and name that it had. */
export function addChildStack({ tree, services }: StackReader, instance: Instance, kept: JsonObject = {}): StackNode {
  const { id = services.random.uuid(), stack_name: name = instance.physicalName } = kept;
  const parent = tree.stackOf(instance);
  const { rootId, cloud, region, projectId, userName, tags, timeoutMinutes, path } = parent.state;
  const child = tree.addStack(
    {
      rootId,
      cloud,
      region,
      projectId,
      userName,
      tags,
      timeoutMinutes,
      id: String(id),
      name: String(name),
      createdAt: services.clock.now(),
      parentId: parent.state.id,
      ownerId: instance.id,
      path: [...path, instance.name],
      action: 'CREATE',
      status: 'IN_PROGRESS',
      reason: '',
    },
    parent,
  );
  instance.markCreated(child.state.id);
  return child;
}
