import { ParsedSource, type TypeRegistry } from '../../engine/index.ts';
import { Exact } from '../../provider/resource-type.ts';
import type { Limits } from '../../template/limits.ts';
import type { BoundStack, ResourceDefinition, ResourceView, StackSource } from '../../template/model/model.ts';
import { hasUnknown, map, NULL, string, type Value } from '../../template/value/value.ts';
import type { OutputView, StackView } from '../views.ts';

// What is shown of resources and outputs that do not exist yet.

/** As in Heat, a resource that does not exist yet is referred to by its name, and its attributes are null. */
const NOTHING_CREATED: ResourceView = { reference: (name) => string(name), attribute: () => NULL };

/** What an expression gives before any resource exists, or null if it cannot be worked out then. */
function valueBeforeCreation(stack: BoundStack, expression: Value): Value {
  const { value } = stack.tryEvaluate(expression, NOTHING_CREATED);
  return hasUnknown(value) ? NULL : value;
}

export function metadataBeforeCreation(stack: BoundStack, { metadata }: ResourceDefinition): Exact {
  const value = valueBeforeCreation(stack, metadata);
  return new Exact(value.kind === 'null' ? map() : value);
}

export interface UncreatedStack {
  readonly outputs: readonly OutputView[];
  /** By the names of the root stack's resources. */
  readonly metadata: ReadonlyMap<string, Exact>;
}

/** The outputs and metadata that a source has before its stack is created. */
export function uncreatedStack(
  { types, limits }: { types: TypeRegistry; limits: Limits },
  source: StackSource,
  { id, stack_name, project }: Pick<StackView, 'id' | 'stack_name' | 'project'>,
  region: string,
): UncreatedStack {
  const identity = { id: string(id), name: string(stack_name), projectId: string(project), region: string(region) };
  const stack = new ParsedSource(source, types, limits).bindRoot(identity).value?.stack;
  if (!stack) return { outputs: [], metadata: new Map() };
  return {
    outputs: Array.from(stack.outputs.values(), ({ name, description = 'No description given', value }) => ({
      output_key: name,
      description,
      output_value: new Exact(valueBeforeCreation(stack, value)),
    })),
    metadata: new Map(Array.from(stack.resources, ([name, each]) => [name, metadataBeforeCreation(stack, each)])),
  };
}
