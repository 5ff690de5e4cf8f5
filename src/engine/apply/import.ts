import { ResourceFailure } from '../../provider/context.ts';
import type { ResourceDefinition } from '../../template/model/model.ts';
import { liveTarget } from '../evaluate/target.ts';
import { decide } from '../plan/decide.ts';
import { addImported, harmToImported, importedInstance, isImported } from '../plan/reorganise/imports.ts';
import { Instance } from '../state/instance.ts';
import { pathText } from '../state/path.ts';
import type { StackNode } from '../state/tree.ts';
import { labelFor, writeLabel } from './labels.ts';
import { attachLeaf } from './leaf-step.ts';
import type { OperationRun } from './operation-run.ts';

/**
 * Reads the object that the operation imports for this resource, unless it has imported it already. Throws
 * `ResourceFailure` if the template would replace or wipe that object.
 */
export async function examineImport(
  run: OperationRun,
  node: StackNode,
  resource: ResourceDefinition,
): Promise<Instance | undefined> {
  const physicalId = run.imports.get(pathText([...node.state.path, resource.name]));
  const current = node.current(resource.name);
  if (physicalId === undefined || isImported(current, physicalId)) return undefined;
  const target = await liveTarget(run, node, resource, run.restoration);
  const revision = run.tree.root.state.revision ?? 0;
  const { instance } = await importedInstance(run, node, target, { physicalId, revision });
  const comparison = await decide([instance], target, { operationId: run.operationId, rollback: false });
  const harm = comparison && harmToImported(comparison);
  if (harm) throw new ResourceFailure(harm);
  return instance;
}

/** Records the object that `examineImport` has read. */
export async function importLeaf(run: OperationRun, node: StackNode, examined: Instance): Promise<void> {
  const instance = new Instance({ ...examined, phase: 'creating', physicalId: undefined });
  run.markChanging(node);
  addImported(run, node, instance);
  using step = run.step(instance);
  await attachLeaf(step, examined.physicalId, {});
  const label = await labelFor(step);
  if (label) await writeLabel(step, label);
}
