import type { BoundStack, ResourceDefinition } from '../../template/model.ts';
import type { Binding } from '../blueprint.ts';
import { inOrder, walk } from '../graph.ts';
import type { PlannedChange } from '../plan.ts';
import { throwFirst } from '../stop.ts';
import type { StackNode } from '../tree.ts';
import { removals } from './changes.ts';
import { leastSize } from './least-size.ts';
import { mentionParameters } from './mentions.ts';
import { Prospects } from './prospects.ts';
import { previewResource } from './resource.ts';
import type { Survey } from './survey.ts';

/** One stack of a preview. */
export interface Site {
  readonly survey: Survey;
  readonly binding: Binding;
  /** Resource names from the root down. */
  readonly path: readonly string[];
  /** The stack as it is, if it exists. */
  readonly node: StackNode | undefined;
  /** It only stands for members that are not known yet and may never be made, so the cloud is not asked about it. */
  readonly sample: boolean;
}

export interface StackPreview {
  readonly prospects: Prospects;
  readonly changes: readonly PlannedChange[];
}

function earlierBinding({ survey, node }: Site): BoundStack | undefined {
  try {
    return node && survey.options.run?.binding(node).stack;
  } catch {
    // A stack that failed early has no template to compare with.
    return undefined;
  }
}

/** The walk that `converge` would take, over values that may not be known yet. It changes nothing. */
export async function previewStack(site: Site): Promise<StackPreview> {
  const { survey, node } = site;
  const { stack } = site.binding;
  const prospects = new Prospects(survey, stack);
  if (!site.sample) mentionParameters(survey, stack, () => earlierBinding(site));

  const graph = new Map(Array.from(stack.resources, ([name, { dependsOn }]) => [name, dependsOn]));
  const byName = new Map<string, readonly PlannedChange[]>();
  const errors = await walk(graph, survey.pacer, async (name) => {
    const resource = stack.resources.get(name) as ResourceDefinition;
    if (!survey.overLimit) byName.set(name, await previewResource({ ...site, prospects, resource, previewStack }));
  });
  throwFirst(errors);

  prospects.inOutputs = true;
  for (const { value } of stack.outputs.values()) {
    await prospects.evaluate(value, (faults) => survey.findings.addUnlessTold(faults, survey.severityInOutputs));
  }
  prospects.inOutputs = false;

  const { run } = survey.options;
  const dropped = node?.instances().filter(({ name }) => !stack.resources.has(name)) ?? [];
  for (const { id } of dropped) survey.doomed.push(id);
  const staying = inOrder(graph).flatMap((name) => byName.get(name) ?? []);
  return { prospects, changes: run && dropped.length > 0 ? [...staying, ...removals(run, dropped)] : staying };
}

export async function previewRoot(survey: Survey): Promise<{ binding?: Binding; changes: readonly PlannedChange[] }> {
  const { blueprint, identity, run } = survey.options;
  const binding = survey.findings.take(blueprint.bindRoot(identity, run ? 'error' : 'unknown'));
  if (!binding || survey.overLimit) return { binding, changes: [] };
  const { limits } = survey.options;
  const least = leastSize(blueprint, binding.stack.template, limits.nestingDepth);
  if (!survey.admit(least > limits.resources ? least : binding.stack.resources.size, 0))
    return { binding, changes: [] };
  const { changes } = await previewStack({ survey, binding, path: [], node: run?.tree.root, sample: false });
  return { binding, changes };
}
