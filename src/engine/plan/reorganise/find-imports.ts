import { hasStatus } from '../../../openstack/errors.ts';
import { ResourceFailure } from '../../../provider/context.ts';
import type { LeafType } from '../../../provider/resource-type.ts';
import { hasUnknown } from '../../../template/value/value.ts';
import { forHandlers } from '../../source/properties.ts';
import type { Properties } from '../../state/instance.ts';
import type { StackNode } from '../../state/tree.ts';
import { newInstance } from '../../step/new-instance.ts';
import type { StackReader } from '../../step/stack-reader.ts';
import { Step } from '../../step/step.ts';
import type { PlannedTarget, ResourcePlan } from '../walk.ts';

/** Runs the type's own search for an object that only its properties identify. */
async function locate(
  run: StackReader,
  node: StackNode,
  target: PlannedTarget,
  applied: Properties,
): Promise<readonly string[]> {
  const type = target.type as LeafType;
  const search = type.locate ?? type.recover;
  if (!search || hasUnknown(applied.resolved)) return [];
  const instance = newInstance(run, node, {
    name: target.resource.name,
    type: type.type,
    implementation: type.type,
    applied,
  });
  using step = new Step(run, instance);
  try {
    return await step.waiter.retryOutages(() => search(step.ctx, step.properties()));
  } catch (error) {
    if (error instanceof ResourceFailure || hasStatus(error, 403, 404)) return [];
    throw error;
  }
}

/** Asks the plan's `finder` for the object of a leaf that has none. */
export async function findImport(
  { context, node, path: stackPath, sample }: ResourcePlan,
  target: PlannedTarget,
): Promise<string | undefined> {
  const { run, finder } = context.options;
  const { resource, type, given, faulty } = target;
  if (!run || !finder || !node || sample || faulty || type.kind !== 'leaf') return undefined;
  if (resource.externalId !== undefined || node.current(resource.name)?.mayExist) return undefined;
  const path = [...stackPath, resource.name];
  const resolved = await target.resolve(given);
  return finder.find({
    path,
    type,
    given: forHandlers(type.properties, given),
    resolved: forHandlers(type.properties, resolved),
    locate: type.locate || type.naturalKey ? () => locate(run, node, target, { given, resolved }) : undefined,
  });
}
