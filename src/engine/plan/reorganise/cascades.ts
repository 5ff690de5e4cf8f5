import { pathOf } from '../../graph/planned-tree.ts';
import { forHandlers } from '../../source/properties.ts';
import { fromInstanceRecord } from '../../state/codec/instance.ts';
import type { Instance } from '../../state/instance.ts';
import { pathText } from '../../state/path.ts';
import { describeProtection, protectorOf } from '../../state/protection.ts';
import type { Tree } from '../../state/tree.ts';
import type { StackReader } from '../../step/stack-reader.ts';
import type { PlannedChange } from '../plan.ts';
import { instanceFinder, refusedWhole } from './safeguards.ts';

// The cloud deletes some objects together with others: a subnet with its network, some volumes with their server.

/** An instance whose object is meant to outlive the plan. */
interface Survivor {
  readonly instance: Instance;
  readonly name: string;
  /** Why it must not be destroyed. Without a reason, the plan only warns. */
  readonly reason?: string;
}

function cascade(
  { services }: StackReader,
  instance: Instance,
  direction: 'cascadesTo' | 'cascadesFrom',
): readonly string[] {
  const type = services.types.find(instance.implementation);
  const declare = type?.kind === 'leaf' ? type.ordering?.[direction] : undefined;
  return type && declare ? declare(forHandlers(type.properties, instance.applied.resolved)) : [];
}

/** The instances of the stacks that this one has exchanged resources with, which may rest on its objects. */
async function survivorsElsewhere({ tree, services: { store } }: StackReader): Promise<Survivor[]> {
  const { cloud, region, projectId, moveLog = [] } = tree.root.state;
  const names = [...new Set(moveLog.flatMap(({ otherStack }) => otherStack ?? []))];
  const survivors: Survivor[] = [];
  for (const { id, name } of names.length > 0
    ? await store.listStacks({ scope: { cloud, region, projectId }, names })
    : []) {
    const instances = (await store.listInstances({ rootId: id }))
      .map(fromInstanceRecord)
      .filter(({ isOffered }) => !isOffered);
    for (const instance of instances)
      survivors.push({ instance, name: instance.name, reason: `it belongs to the stack ${name}` });
  }
  return survivors;
}

function ownSurvivor(tree: Tree, instance: Instance): Survivor {
  const protection = protectorOf(tree, instance) && describeProtection(tree, instance);
  const reason = protection ?? (instance.isRetainedByOperation ? 'it is to stay in the cloud' : undefined);
  return { instance, name: pathText(pathOf(tree, instance)), reason };
}

/** Refuses a delete that would take a protected or retained object along, or another stack's. It warns of any other. */
export async function withCascades(
  run: StackReader,
  changes: readonly PlannedChange[],
): Promise<readonly PlannedChange[]> {
  const { tree } = run;
  const find = instanceFinder(tree);
  const deletedBy = (change: PlannedChange): Instance | undefined => {
    const instance = change.action === 'delete' || change.action === 'replace' ? find(change) : undefined;
    return instance?.isRetained ? undefined : instance;
  };
  const deleted = new Set(changes.flatMap((change) => deletedBy(change) ?? []));
  if (deleted.size === 0) return changes;
  const own = [...tree.instances.values()]
    .filter((instance) => !deleted.has(instance))
    .map((instance) => ownSurvivor(tree, instance));
  const byId = new Map<string | undefined, Survivor>();
  const byParent = new Map<string | undefined, Survivor[]>();
  for (const survivor of [...own, ...(await survivorsElsewhere(run))]) {
    const { instance } = survivor;
    if (instance.owner || instance.gone || instance.phase !== 'ready' || instance.ownership === 'external') continue;
    byId.set(instance.physicalId, survivor);
    for (const id of cascade(run, instance, 'cascadesFrom')) byParent.set(id, [...(byParent.get(id) ?? []), survivor]);
  }
  return changes.map((change) => {
    const instance = deletedBy(change);
    if (!instance) return change;
    const isTakenOver = (id: string): boolean =>
      change.action === 'replace' && JSON.stringify(change.properties).includes(id);
    const attached = change.dataLoss ? cascade(run, instance, 'cascadesTo').filter((id) => !isTakenOver(id)) : [];
    const lost = [...attached.flatMap((id) => byId.get(id) ?? []), ...(byParent.get(instance.physicalId) ?? [])];
    if (lost.length === 0) return change;
    const dataLoss = [change.dataLoss, `the cloud deletes ${lost.map(({ name }) => name).join(', ')} with it`]
      .filter(Boolean)
      .join('; ');
    const kept = lost.find(({ reason }) => reason);
    return refusedWhole(
      { ...change, dataLoss },
      kept && `the cloud would delete ${kept.name} with it, but ${kept.reason}`,
    );
  });
}
