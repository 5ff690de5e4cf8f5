import { hasStatus } from '../../../openstack/errors.ts';
import { ResourceFailure } from '../../../provider/context.ts';
import type { JsonObject } from '../../../runtime/json.ts';
import { isJsonObject } from '../../../runtime/json.ts';
import { hasUnknown } from '../../../template/value/value.ts';
import { membersNamedIn, pathText } from '../../state/path.ts';
import { describeError } from '../../step/events.ts';
import { decide } from '../decide.ts';
import { describeDrift } from '../drift.ts';
import type { Drift } from '../plan.ts';
import type { PlannedImport } from '../plan-context.ts';
import type { PlannedTarget, ResourcePlan } from '../walk.ts';
import { findImport } from './find-imports.ts';
import {
  addImported,
  foreignLabelOn,
  harmToImported,
  importedInstance,
  inspectExisting,
  isImported,
  obstacleToImport,
} from './imports.ts';
import { ensureStackAround } from './moves.ts';
import { otherOwnerOf } from './ownership.ts';

/**
 * Reads the object that a resource is to import, and adds it to the plan's copy of the tree, where the rest of the plan
 * treats it like any other instance.
 */
async function planImport(
  { context, node, path: stackPath }: ResourcePlan,
  target: PlannedTarget,
  physicalId: string,
): Promise<void> {
  const { run } = context.options;
  const { resource, type } = target;
  const path = [...stackPath, resource.name];
  if (!run || !node || target.faulty || context.imports.has(pathText(path))) return;
  const claim = { path, implementation: type.type, physicalId };
  const record = (found: Omit<PlannedImport, 'claim'>): void =>
    void context.imports.set(pathText(path), { claim, ...found });
  const isOptional = context.options.optionalImports?.has(pathText(path));
  const giveUp = (why: string): void => record(isOptional ? { skipped: { why } } : { refusal: why });
  const obstacle = obstacleToImport(target) ?? (isOptional ? await otherOwnerOf(run, claim) : undefined);
  if (obstacle) return giveUp(obstacle);
  // An object that is known by its properties cannot be looked for yet. The operation reads it when it gets there.
  if (type.kind === 'leaf' && type.naturalKey && hasUnknown(target.given))
    return isOptional ? giveUp('what it connects is not there yet') : record({});
  try {
    const revision = (run.tree.root.state.revision ?? 0) + 1;
    const { instance, finding } = await importedInstance(run, node, target, { physicalId, revision });
    const comparison = await decide([instance], target, { operationId: run.operationId, rollback: false });
    const harm = comparison?.certain ? harmToImported(comparison) : undefined;
    if (harm && isOptional) return record({ skipped: { why: harm, isHarmful: true } });
    const foreignLabel = await foreignLabelOn(run, instance);
    addImported(run, node, instance);
    record({ notCompared: finding.notCompared, refusal: harm, foreignLabel });
  } catch (error) {
    if (!(error instanceof ResourceFailure || hasStatus(error, 400, 403))) throw error;
    giveUp(describeError(run, error));
  }
}

/**
 * Plans the import of this resource, or prepares for those inside it. Within an operation nothing is read or added:
 * the id is returned instead, and the resource's own step does the rest.
 */
export async function planImports(subject: ResourcePlan, target: PlannedTarget): Promise<string | undefined> {
  const { context, node, resource } = subject;
  const { run, importIds = new Map<string, string>(), finder } = context.options;
  if (!run || (importIds.size === 0 && !finder)) return undefined;
  const path = [...subject.path, resource.name];
  const physicalId = finder ? await findImport(subject, target) : importIds.get(pathText(path));
  const isDue = physicalId !== undefined && !isImported(node?.current(resource.name), physicalId);
  if (run.operation) return isDue ? physicalId : undefined;
  if (isDue) await planImport(subject, target, physicalId);
  const hasImportsInside = target.type.kind === 'composite' && (finder || membersNamedIn(importIds, path).length > 0);
  if (node && hasImportsInside) ensureStackAround(run, [...path, ''], run.operationId);
  return undefined;
}

/** How an object that is being adopted differs from the template. An adoption changes nothing, so this stays as drift. */
export async function differencesOfAdopted(
  { context, node }: ResourcePlan,
  target: PlannedTarget,
  physicalId: string,
  { resource_data }: JsonObject,
): Promise<Drift['differences'] | undefined> {
  const { run } = context.options;
  const { type, given, faulty } = target;
  if (!run || run.operation || faulty || type.kind !== 'leaf' || type.local || hasUnknown(given)) return undefined;
  try {
    const memo = isJsonObject(resource_data) ? resource_data : {};
    const { finding } = await inspectExisting(run, node ?? run.tree.root, target, { physicalId, memo });
    return finding.actual?.size ? (await describeDrift(run, finding)).differences : undefined;
  } catch (error) {
    // The adoption itself reports an object that cannot be read, as a failure of its resource.
    if (error instanceof ResourceFailure || hasStatus(error, 400, 403)) return undefined;
    throw error;
  }
}
