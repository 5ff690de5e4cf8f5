import { StoreError } from '../../store/contracts/store.ts';
import type { BoundStack, ResourceView } from '../../template/model/model.ts';
import { encodeValue } from '../../template/value/plain.ts';
import { pythonText } from '../../template/value/python.ts';
import { hasSecret, NULL, UNKNOWN, type Value } from '../../template/value/value.ts';
import type { StoredOutput } from '../state/stack-state.ts';
import type { StackNode } from '../state/tree.ts';
import { describeError } from '../step/events.ts';
import type { StackReader } from '../step/stack-reader.ts';
import { liveResources, readAttribute } from './attributes.ts';
import { evaluate } from './expression.ts';

export interface Output {
  readonly key: string;
  readonly description?: string;
  readonly value: Value;
  readonly error?: string;
}

/** As in Heat, an output that cannot be worked out has an error of its own and does not fail the stack. */
export function evaluateOutputs(run: StackReader, node: StackNode): Promise<Output[]> {
  const resources = liveResources(run, node);
  const output = async (key: string, read: () => Value | Promise<Value>, description?: string): Promise<Output> => {
    try {
      return { key, description, value: await read() };
    } catch (error) {
      if (error instanceof StoreError) throw error;
      return { key, description, value: NULL, error: describeError(run, error) };
    }
  };
  const declared = Array.from(resources.bound().outputs.values(), ({ name, description, value }) =>
    output(name, () => evaluate(resources, value), description),
  );
  return Promise.all([...declared, ...Array.from(groupOutputs(run, node), ([key, read]) => output(key, read))]);
}

/** The outputs of a group's stack, which are attributes of the group. Each is named by its path, joined with commas. */
function groupOutputs(run: StackReader, node: StackNode): Map<string, () => Value | Promise<Value>> {
  const { parent } = node;
  const group = parent?.named.get(node.state.path.at(-1) ?? '')?.find((each) => run.tree.childOf(each) === node);
  const type = group && run.services.types.of(group);
  if (!parent || !group || type?.kind !== 'composite' || !type.childOutputs) return new Map();
  const paths = type.childOutputs(attributesRead(run.bindings.find(parent)?.stack, group.name));
  const shown = paths.filter((path) => !path.some(hasSecret));
  return new Map(shown.map((path) => [path.map(pythonText).join(', '), () => readAttribute(run, group, path)]));
}

/** The attribute paths of one resource that a template reads, as far as they do not depend on other resources. */
function attributesRead(stack: BoundStack | undefined, resource: string): (readonly Value[])[] {
  if (!stack) return [];
  const paths: (readonly Value[])[] = [];
  const view: ResourceView = {
    reference: () => UNKNOWN,
    attribute(name, path) {
      if (name === resource) paths.push(path);
      return UNKNOWN;
    },
  };
  const readers = [...stack.resources.values()].filter(({ dependsOn }) => dependsOn.includes(resource));
  for (const { properties, metadata } of readers)
    for (const each of [properties, metadata]) stack.tryEvaluate(each, view);
  for (const { value } of stack.outputs.values()) stack.tryEvaluate(value, view);
  return paths;
}

/** The root's outputs for storing, or `undefined` if any of them can change before the next operation. */
export async function lastingOutputs(run: StackReader): Promise<StoredOutput[] | undefined> {
  const liveReads = run.attributes.liveReads;
  const outputs = await evaluateOutputs(run, run.tree.root);
  if (run.attributes.liveReads !== liveReads || outputs.some(({ error }) => error !== undefined)) return undefined;
  return outputs.map(({ key, description, value }) => ({ key, description, value: encodeValue(value) }));
}
