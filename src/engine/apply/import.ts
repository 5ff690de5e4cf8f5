import { ResourceFailure } from '../../provider/context.ts';
import { ReservedError } from '../../store/contracts/store.ts';
import type { ResourceDefinition } from '../../template/model/model.ts';
import { liveTarget } from '../evaluate/target.ts';
import { decide } from '../plan/decide.ts';
import {
  addImported,
  harmToImported,
  importedInstance,
  isImported,
  obstacleToImport,
} from '../plan/reorganise/imports.ts';
import { objectsLeftSince } from '../plan/reorganise/left-objects.ts';
import { holderOf, keysOfClaims, otherOwnerOf } from '../plan/reorganise/ownership.ts';
import { Instance } from '../state/instance.ts';
import type { Claim } from '../state/operation.ts';
import { pathText } from '../state/path.ts';
import type { StackNode } from '../state/tree.ts';
import { labelFor, writeLabel } from './labels.ts';
import { attachLeaf } from './leaf-step.ts';
import type { OperationRun } from './operation-run.ts';

async function canReserve(run: OperationRun, claim: Claim): Promise<boolean> {
  const { tree, services } = run;
  try {
    await tree.journal.tryReserve(keysOfClaims(services.types, tree.root.state, [claim]));
  } catch (error) {
    if (error instanceof ReservedError) return false;
    throw error;
  }
  return (await otherOwnerOf(run, claim)) === undefined;
}

/** An automatic rollback has no plan to claim what the failed update left in the cloud, so it does that itself. */
export async function reclaimLeftObjects(run: OperationRun): Promise<void> {
  const { tree } = run;
  await tree.journal.flush();
  const left = await objectsLeftSince(run, tree.root.state.goodRevision ?? 0, { withForgotten: false });
  if (left.length === 0) return;
  const claims: Claim[] = [];
  for (const claim of left) if (!holderOf(run, claim) && (await canReserve(run, claim))) claims.push(claim);
  for (const { path, physicalId } of claims) run.imports.set(pathText(path), physicalId);
  const { operation = run.operation } = tree.root.state;
  tree.changeStack(tree.root, { operation: { ...operation, claims }, pendingImports: claims });
}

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
  try {
    const obstacle = obstacleToImport(target);
    if (obstacle) throw new ResourceFailure(obstacle);
    const { instance } = await importedInstance(run, node, target, { physicalId, revision });
    const comparison = await decide([instance], target, { operationId: run.operationId, rollback: false });
    const harm = comparison && harmToImported(comparison);
    if (harm) throw new ResourceFailure(harm);
    return instance;
  } catch (error) {
    // No plan has checked an automatic rollback's claims. It makes a new object for one that cannot come back.
    if (!(error instanceof ResourceFailure && 'rollbackOf' in run.operation && run.operation.rollbackOf)) throw error;
    run.imports.delete(pathText([...node.state.path, resource.name]));
    return undefined;
  }
}

/** Records the object that `examineImport` has read. */
export async function importLeaf(run: OperationRun, node: StackNode, examined: Instance): Promise<void> {
  const instance = new Instance({ ...examined, phase: 'creating', physicalId: undefined });
  run.markChanging(node);
  addImported(run, node, instance);
  const isThis = ({ path }: Claim): boolean => pathText(path) === pathText([...node.state.path, instance.name]);
  if (run.tree.root.state.operation?.claims?.some((claim) => claim.isProtected && isThis(claim)))
    instance.setProtected(true);
  using step = run.step(instance);
  await attachLeaf(step, examined.physicalId, {});
  const label = await labelFor(step);
  if (label) await writeLabel(step, label);
}
