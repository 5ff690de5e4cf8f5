import { fromInstanceRecord, type Plan, STACK_EVENT_TYPE, type StackState } from '../../engine/index.ts';
import type { DocumentRecord, StackRecord, Store } from '../../store/contracts/store.ts';
import type { Diagnostic } from '../../template/diagnostics/diagnostic.ts';

// An index of the resources that read or run another stack, so that deleting that stack can name them without a search
// through all stacks. An entry may outlive its resource, so each is checked when it is read.

const STACK_USE = 'stack-use';

type Named = Pick<StackRecord, 'region' | 'projectId' | 'name'>;

/** By name, because a reader goes on to read a stack that has been deleted and created again. */
const keyOf = ({ region, projectId, name }: Named): string => `${projectId}/${region}/${name}`;

export function recordUse(store: Store, user: StackState, marker: string, used: Named, time: number): Promise<void> {
  const { id: rootId, projectId } = user;
  return store.putDocument({
    kind: STACK_USE,
    id: marker,
    rootId,
    projectId,
    key: keyOf(used),
    createdAt: time,
    body: {},
  });
}

async function describeUse(store: Store, used: StackRecord, { id, rootId = '' }: DocumentRecord): Promise<string[]> {
  const records = await store.listInstances({ rootId, physicalIds: [used.name, used.id] });
  const instance = records.map(fromInstanceRecord).find(({ marker }) => marker === id);
  const user = instance && (await store.getStack(rootId));
  if (!user) return [];
  const who =
    user.projectId === used.projectId
      ? `the stack ${user.name} (resource ${instance.name})`
      : 'a stack of another project';
  return [
    instance.ownership === 'external' ? `${who} reads the outputs of ${used.name}` : `${used.name} belongs to ${who}`,
  ];
}

/** Warns of the stacks that use one that a plan deletes: `deletedId` itself, or one that a resource in the plan runs. */
export async function warningsOfUses(
  store: Store,
  rootId: string,
  changes: Plan['changes'],
  deletedId?: string,
): Promise<Diagnostic[]> {
  const removed = changes.filter(
    ({ type, action }) => type === STACK_EVENT_TYPE && ['delete', 'replace'].includes(action),
  );
  const ids = [deletedId, ...removed.map(({ physicalId }) => physicalId)];
  const warnings: Diagnostic[] = [];
  for (const id of ids) {
    const used = id === undefined ? undefined : await store.getStack(id);
    if (!used || used.parentId !== undefined) continue;
    const uses = await store.listDocuments({ kind: STACK_USE, key: keyOf(used) });
    for (const use of uses.filter((each) => each.rootId !== rootId)) {
      for (const message of await describeUse(store, used, use))
        warnings.push({ severity: 'warning', code: 'stack-in-use', message });
    }
  }
  return warnings;
}
