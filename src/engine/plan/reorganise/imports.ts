import { ResourceFailure } from '../../../provider/context.ts';
import type { FoundLabel } from '../../../provider/labels.ts';
import type { JsonObject } from '../../../runtime/json.ts';
import type { MapValue, Value } from '../../../template/value/value.ts';
import { hasSecret, map, markSecret, string } from '../../../template/value/value.ts';
import type { Target } from '../../evaluate/target.ts';
import type { Instance, InstanceFields, Properties } from '../../state/instance.ts';
import { stateIdOf } from '../../state/state-id.ts';
import type { StackNode } from '../../state/tree.ts';
import { newInstance } from '../../step/new-instance.ts';
import type { StackReader } from '../../step/stack-reader.ts';
import { Step } from '../../step/step.ts';
import type { Comparison } from '../decide.ts';
import type { DriftFinding } from '../drift.ts';
import { inspect } from '../drift.ts';
import { dropRecords } from './moves.ts';

// An imported object is recorded with the properties that the cloud shows, as if the stack had created it so. Bringing
// it to the template is then an ordinary update.

/** An imported instance is no operation's own creation, so none may delete it without approval. */
const NOT_CREATED = 'import';

/** Whether the resource has this object already. */
export const isImported = (current: Instance | undefined, physicalId: string): boolean =>
  current?.physicalId === physicalId && current.ownership !== 'external' && current.phase === 'ready';

/** Why objects of this type cannot be imported, if they cannot. */
export function obstacleToImport({ type, resource }: Target): string | undefined {
  if (type.kind !== 'leaf') return 'it is a nested stack or a group; import each of its members by its own path';
  if (resource.externalId !== undefined) return 'it has an external_id; remove that for the stack to own the object';
  if (type.importsAsDone) return undefined;
  if (type.notImportable) return type.notImportable;
  return type.local || !type.read ? `${resource.type} has no object that can be read from the cloud` : undefined;
}

/** Whether the object is another project's, which a tenant can read if it is shared. */
function isForeign(live: unknown, properties: JsonObject, projectId: string): boolean {
  const { project_id, tenant_id } = live as JsonObject;
  const owner = project_id ?? tenant_id;
  // An administrator's template can name the project that an object is for.
  return Boolean(owner) && owner !== projectId && !JSON.stringify(properties).includes(String(owner));
}

/** The label on an instance's object, if another state wrote it. That state cannot be asked whether it still has the object. */
export async function foreignLabelOn(run: StackReader, instance: Instance): Promise<FoundLabel | undefined> {
  using step = new Step(run, instance);
  const label = await step.waiter.retryOutages(async () => step.type.readLabel?.(step.ctx, step.properties()));
  return label && label.state !== (await stateIdOf(run.services.store)) ? label : undefined;
}

function withLiveValues({ given, resolved }: Properties, actual: ReadonlyMap<string, Value>): Properties {
  const seen = Array.from(actual, ([key, value]) => {
    const wanted = given.entries.get(key);
    return [key, wanted && hasSecret(wanted) ? markSecret(value) : value] as const;
  });
  const over = ({ entries }: MapValue): MapValue =>
    map([...new Map([...entries, ...seen])].filter(([key, { kind }]) => kind !== 'null' || !actual.has(key)));
  return { given: over(given), resolved: over(resolved) };
}

export interface ExistingObject {
  /** A ready instance with the template's properties. It is in no tree. */
  readonly instance: Instance;
  readonly finding: DriftFinding;
}

/** Reads an object that no instance has yet, and compares it with its target. Throws `ResourceFailure`. */
export async function inspectExisting(
  run: StackReader,
  node: StackNode,
  { resource, type, given, metadata, resolve }: Target,
  fields: Pick<InstanceFields, 'physicalId'> & Partial<InstanceFields>,
): Promise<ExistingObject> {
  const instance = newInstance(run, node, {
    name: resource.name,
    type: resource.type,
    implementation: type.type,
    phase: 'ready',
    applied: { given, resolved: await resolve(given) },
    metadata,
    deletionPolicy: resource.deletionPolicy,
    ...fields,
  });
  using step = new Step(run, instance);
  return { instance, finding: await step.waiter.retryOutages(() => inspect(step)) };
}

/** The instance for an object that is being imported. It is in no tree yet. Throws `ResourceFailure`. */
export async function importedInstance(
  run: StackReader,
  node: StackNode,
  target: Target,
  { physicalId, revision }: { physicalId: string; revision: number },
): Promise<ExistingObject> {
  const fields = { physicalId, ownership: 'adopted', createdByOperation: NOT_CREATED, importedAt: revision } as const;
  // Like a moved instance, it must not give way to one that had the name before.
  const arrival = { movedByOperation: run.operationId, ...fields };
  const { instance, finding } = await inspectExisting(run, node, target, arrival);
  if (!finding.actual) throw new ResourceFailure(`the cloud has no ${target.resource.type} with the id ${physicalId}`);
  using step = new Step(run, instance);
  if (isForeign(finding.live ?? {}, step.properties(), node.state.projectId))
    throw new ResourceFailure(`${physicalId} belongs to another project; refer to it with external_id instead`);
  const applied = withLiveValues(instance.applied, finding.actual);
  const reference = await step.type.reference?.(step.ctx, step.properties(applied));
  instance.markReady(applied, reference === undefined ? undefined : string(reference));
  if (finding.live) run.attributes.liveObjects.set(instance, Promise.resolve(finding.live));
  return { instance, finding };
}

/** Why bringing a newly imported object to its target is refused: an import never replaces or wipes it. */
export function harmToImported({
  action,
  cause,
  assessment,
}: Pick<Comparison, 'action' | 'cause' | 'assessment'>): string | undefined {
  const harm = action === 'replace' ? `replaced (${cause})` : assessment.dataLoss && `wiped (${assessment.dataLoss})`;
  return harm && `the imported object would be ${harm}. Make the template match it, and change it in a later update`;
}

/** Makes an imported instance its resource's current one. A reference to the same object has nothing left to do. */
export function addImported(run: StackReader, node: StackNode, instance: Instance): void {
  const current = node.current(instance.name);
  if (current?.ownership === 'external') dropRecords(run, current);
  else current?.setCurrent(false);
  run.tree.add(instance);
}
