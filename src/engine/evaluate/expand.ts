import type { CompositeType, ExpandPeer, Expansion, Member } from '../../provider/composite-type.ts';
import type { ResourceType } from '../../provider/resource-type.ts';
import { isJsonObject, type JsonObject } from '../../runtime/json.ts';
import { type Checked, orThrow } from '../../template/diagnostics/diagnostic.ts';
import type { Limits } from '../../template/limits.ts';
import type { BoundStack, ResourceDefinition } from '../../template/model/model.ts';
import { checkProperties } from '../../template/schema/properties.ts';
import { fromPlain, toPlain } from '../../template/value/plain.ts';
import { type MapValue, map, NULL, type Value } from '../../template/value/value.ts';
import { forHandlers } from '../source/properties.ts';
import { decodeChild, encodeChild, type StoredChild } from '../state/codec/source.ts';
import type { Instance } from '../state/instance.ts';
import type { StackNode, Tree } from '../state/tree.ts';

export function checkedPolicy(
  type: ResourceType,
  resource: ResourceDefinition,
  evaluated: Value,
  limits: Limits,
): Checked<MapValue> {
  // A nested template may have any update policy, which it can read with `resource_facade`.
  const isFree = type.acceptsAnything || resource.implementation.kind === 'template';
  if (isFree) return { value: map(), diagnostics: [] };
  return checkProperties(type.updatePolicy ?? {}, evaluated, {
    typeName: `${resource.type}'s update_policy`,
    span: resource.span,
    limits,
  });
}

/**
 * The child definition in an entry of adopt data. An adopted group needs it, because that is where its members are
 * listed.
 */
export function adoptedChild({ template }: JsonObject): StoredChild | undefined {
  if (!isJsonObject(template)) return undefined;
  const facade = { metadata: NULL, updatePolicy: NULL, deletionPolicy: 'Delete' as const };
  return encodeChild({ template: { document: fromPlain(template) as MapValue }, facade });
}

export function adoptedMemo(type: CompositeType, entry: JsonObject | undefined): JsonObject {
  return { ...(entry && type.adopt?.(entry)), ...(isJsonObject(entry?.resource_data) && entry.resource_data) };
}

function membersOf(stored: StoredChild, child: StackNode | undefined): Member[] {
  const { template } = decodeChild(stored);
  const section = 'document' in template ? template.document.entries : undefined;
  const resources = section?.get('resources') ?? section?.get('Resources');
  if (resources?.kind !== 'map') return [];
  return Array.from(resources.entries, ([name, definition]) => {
    const instance = child?.current(name);
    const reference = instance?.reference ? String(toPlain(instance.reference)) : instance?.physicalId;
    const failed = instance?.hasFailed === true;
    return { name, definition, id: instance?.physicalId, reference, failed, createdAt: instance?.createdAt };
  });
}

function peerIn(tree: Tree | undefined, reference: string): ExpandPeer | undefined {
  const found = tree?.byHandle(reference);
  return (
    found && { type: found.implementation, properties: found.applied.given, metadata: found.metadata, memo: found.memo }
  );
}

export interface ExpandRequest {
  readonly tree: Tree | undefined;
  readonly type: CompositeType;
  readonly resource: ResourceDefinition;
  readonly parent: BoundStack;
  readonly properties: MapValue;
  readonly updatePolicy: Value;
  /** The composite and its child, where they exist already. */
  readonly instance: Instance | undefined;
  readonly child: StackNode | undefined;
  /** What the child was last asked to be, encoded. */
  readonly definition: StoredChild | undefined;
  readonly memo: JsonObject;
  readonly limits: Limits;
  readonly timeoutMinutes: number | undefined;
  readonly importedMembers: readonly string[];
  newName(): string;
}

/** Asks a composite for its child's definition, the same way for a plan as for an operation. */
export function expand(request: ExpandRequest): Expansion {
  const { type, resource, instance, child, definition, memo, limits, timeoutMinutes } = request;
  const policy = orThrow(checkedPolicy(type, resource, request.updatePolicy, limits));
  let members: Member[] | undefined;
  const before: JsonObject | undefined =
    child?.definition && instance && forHandlers(type.properties, instance.applied.resolved);
  return type.expand(
    {
      name: resource.name,
      parent: request.parent.template,
      updatePolicy: forHandlers(type.updatePolicy ?? {}, policy),
      get members() {
        members ??= definition && membersOf(definition, child);
        return members;
      },
      before,
      memo,
      maxResources: limits.resources,
      timeoutSeconds: timeoutMinutes && timeoutMinutes * 60,
      get importedMembers() {
        const moved = child
          ?.instances()
          .filter(
            ({ current, movedByOperation, isPlaceholder }) =>
              current && (movedByOperation !== undefined || isPlaceholder),
          );
        return [...new Set([...request.importedMembers, ...(moved ?? []).map(({ name }) => name)])];
      },
      newName: request.newName,
      creating: instance?.phase !== 'ready',
      peer: (reference) => peerIn(request.tree, reference),
    },
    forHandlers(type.properties, request.properties),
  );
}
