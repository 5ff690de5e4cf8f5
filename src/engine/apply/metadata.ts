import { sameValue, type Value } from '../../template/value/value.ts';
import { liveResources } from '../evaluate/attributes.ts';
import { evaluate } from '../evaluate/expression.ts';
import type { StackNode } from '../state/tree.ts';
import type { Run } from '../step/run.ts';
import { Step } from '../step/step.ts';

/** Gives a leaf new metadata, and records it once its guest can see it. */
export async function applyMetadata(step: Step, wanted: Value): Promise<void> {
  const { instance, type } = step;
  const { metadata } = instance;
  if (sameValue(metadata, wanted)) return;
  instance.metadata = wanted;
  try {
    await type.metadataChanged?.(step.ctx, step.properties());
  } catch (error) {
    instance.metadata = metadata;
    throw error;
  }
  step.change({ metadata: wanted });
}

/** After scaling, metadata that lists a group's members (a load balancer's, say) follows, here and in the stacks above. */
export async function refreshMetadata(run: Run, node: StackNode): Promise<void> {
  for (const { name, metadata, dependsOn } of run.binding(node).stack.resources.values()) {
    const instance = node.current(name);
    if (dependsOn.length === 0 || instance?.phase !== 'ready') continue;
    const wanted = await evaluate(liveResources(run, node), metadata);
    if (sameValue(instance.metadata, wanted)) continue;
    using step = new Step(run, instance, { parts: run.parts });
    if (run.tree.childOf(instance)) step.change({ metadata: wanted });
    else await step.waiter.throughOutages(() => applyMetadata(step, wanted));
  }
  if (node.parent) await refreshMetadata(run, node.parent);
}
