import { sameValue, type Value } from '../../template/value/value.ts';
import { liveResources } from '../evaluate/attributes.ts';
import { evaluate } from '../evaluate/expression.ts';
import type { StackNode } from '../state/tree.ts';
import type { OperationRun, OperationStep } from './operation-run.ts';

/** Gives a leaf new metadata, and records it once its guest can see it. */
export async function applyMetadata(step: OperationStep, wanted: Value): Promise<void> {
  const { instance, type } = step;
  if (sameValue(instance.metadata, wanted)) return;
  step.metadata = wanted;
  await type.metadataChanged?.(step.ctx, step.properties());
  instance.redefine({ metadata: wanted });
}

/**
 * Evaluates metadata again after scaling, in this stack and those above it, because it may list the group's members.
 */
export async function refreshMetadata(run: OperationRun, node: StackNode): Promise<void> {
  for (const { name, metadata, dependsOn } of run.bindings.get(node).stack.resources.values()) {
    const instance = node.current(name);
    if (dependsOn.length === 0 || instance?.phase !== 'ready') continue;
    const wanted = await evaluate(liveResources(run, node), metadata);
    if (sameValue(instance.metadata, wanted)) continue;
    using step = run.step(instance);
    if (run.tree.childOf(instance)) instance.redefine({ metadata: wanted });
    else await step.waiter.retryOutages(() => applyMetadata(step, wanted));
  }
  if (node.parent) await refreshMetadata(run, node.parent);
}
