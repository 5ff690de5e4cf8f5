import type { LeafType } from '../../provider/resource-type.ts';
import type { JsonObject } from '../../runtime/json.ts';
import { orThrow } from '../../template/diagnostics/diagnostic.ts';
import { checkProperties } from '../../template/schema/properties.ts';
import { fromPlain } from '../../template/value/plain.ts';
import { differingKeys, own } from '../source/properties.ts';
import type { Instance, InstanceFields, Properties } from '../state/instance.ts';
import { addInstance } from '../step/new-instance.ts';
import type { PartChanges } from '../step/step-context.ts';
import { deleteWithParts } from './destroy.ts';
import { createObject, updateObject } from './lifecycle.ts';
import { makeRoom } from './make-room.ts';
import type { OperationStep } from './operation-run.ts';

/** Makes and removes an owner's parts, as instances of their own that go through the same lifecycle. */
export function partsOf(step: OperationStep): PartChanges {
  const { run, instance: owner } = step;
  const { tree } = run;
  const find = (key: string): Instance | undefined => tree.partsOf(owner).get(key);

  const checked = (type: LeafType, plain: JsonObject): Properties => {
    const options = { typeName: type.type, translations: type.translations, limits: run.services.limits };
    const given = orThrow(checkProperties(type.properties, fromPlain(plain), options));
    return { given, resolved: given };
  };
  const add = (key: string, type: LeafType, fields: Partial<InstanceFields>): Instance =>
    addInstance(run, tree.stackOf(owner), {
      name: owner.name,
      type: type.type,
      implementation: type.type,
      owner: { id: owner.id, key },
      ...fields,
    });
  const remove = async (key: string): Promise<void> => {
    const part = find(key);
    if (!part) return;
    await step.on(part, deleteWithParts);
    tree.remove(part);
  };

  async function ensure(key: string, type: LeafType, plain: JsonObject): Promise<string> {
    const wanted = checked(type, plain);
    const changesOf = ({ applied, pendingUpdates }: Instance): Set<string> =>
      new Set([applied, ...pendingUpdates].flatMap(({ resolved }) => differingKeys(resolved, wanted.resolved)));
    const fits = (part: Instance): boolean =>
      !part.isDeleting &&
      !part.taintReason &&
      part.implementation === type.type &&
      [...changesOf(part)].every((name) => type.update && own(type.properties, name)?.updatable);
    const earlier = find(key);
    if (earlier && !fits(earlier)) await remove(key);
    const part = find(key) ?? add(key, type, { applied: wanted });
    await step.on(part, async (inner) => {
      const changed = changesOf(part);
      if (part.phase !== 'creating' && changed.size === 0) return;
      // An owner that declares an ordering has made room for its parts.
      if (!step.type.ordering) await makeRoom(inner, wanted);
      if (part.phase === 'creating') await createObject(inner);
      if (changed.size > 0) await updateObject(inner, wanted, changed);
    });
    return part.physicalId as string;
  }

  async function record(key: string, type: LeafType, physicalId: string, plain: JsonObject): Promise<void> {
    if (find(key)?.physicalId === physicalId) return;
    await remove(key);
    // Errors are ignored: nothing is created from these properties, so they need not be complete.
    const given = checkProperties(type.properties, fromPlain(plain), {
      typeName: type.type,
      limits: run.services.limits,
    }).value;
    add(key, type, { physicalId, phase: 'ready', applied: { given, resolved: given } });
    await tree.journal.flush();
  }

  return { ensure, record, remove };
}
