// An object has one owner. A stack that takes in an existing object first reserves it in the store, which is atomic,
// and then looks for an instance that has it already. The reservation lasts until the operation ends.

import type { Scope, StackRecord } from '../../../store/contracts/records.ts';
import type { ReservedError, Store } from '../../../store/contracts/store.ts';
import type { TypeRegistry } from '../../source/type-registry.ts';
import { fromInstanceRecord } from '../../state/codec/instance.ts';
import type { Instance } from '../../state/instance.ts';
import type { Claim } from '../../state/operation.ts';
import type { StackReader } from '../../step/stack-reader.ts';

/** Any other id, such as a key pair's name, is unique only within a project. */
const isGlobalId = (id: string): boolean => /^[0-9a-f]{32}$/.test(id.replaceAll('-', ''));

/** Equal keys mean the same object. An attachment has its volume's id, so such a type's name is part of its key. */
export function ownershipKey(
  types: TypeRegistry,
  scope: Scope,
  { implementation, physicalId }: Omit<Claim, 'path'>,
): string {
  const type = types.find(implementation);
  const kind = type?.kind === 'leaf' && (type.naturalKey || type.borrowsId) ? implementation : '';
  return JSON.stringify([scope.cloud, scope.region, isGlobalId(physicalId) ? '' : scope.projectId, kind, physicalId]);
}

export const keysOfClaims = (types: TypeRegistry, scope: Scope, claims: readonly Claim[]): string[] => [
  ...new Set(claims.map((claim) => ownershipKey(types, scope, claim))),
];

/** Names a stack to a user of this scope, who may not learn anything about another project's. */
export const nameOwner = (owner: Pick<StackRecord, 'name' | 'projectId'> | undefined, { projectId }: Scope): string =>
  owner?.projectId === projectId ? `the stack ${owner.name}` : 'a stack of another project';

export const describeReservation = async (store: Store, { rootId }: ReservedError, scope: Scope): Promise<string> =>
  `One of these objects is being taken in by ${nameOwner(await store.getStack(rootId), scope)}.`;

/** The first of these claims, which are by `ownershipKey`, whose object is another stack's, and whose that is. */
async function findOwned(
  { services: { store, types }, tree }: StackReader,
  wanted: ReadonlyMap<string, Claim>,
): Promise<[Claim, string] | undefined> {
  if (wanted.size === 0) return undefined;
  const root = tree.root.state;
  const physicalIds = Array.from(wanted.values(), ({ physicalId }) => physicalId);
  for (const record of await store.listInstances({ physicalIds })) {
    const { implementation, physicalId = '', ownership, gone, name } = fromInstanceRecord(record);
    if (record.rootId === root.id || ownership === 'external' || gone) continue;
    const owner = await store.getStack(record.rootId);
    const claim = owner && wanted.get(ownershipKey(types, owner, { implementation, physicalId }));
    if (!claim) continue;
    const resource = owner.projectId === root.projectId ? `the resource ${name} of ` : '';
    return [claim, `it belongs to ${resource}${nameOwner(owner, root)}`];
  }
  return undefined;
}

/** Says which other stack has this object, if any does. */
export async function otherOwnerOf(run: StackReader, claim: Claim): Promise<string | undefined> {
  const { types } = run.services;
  if (types.find(claim.implementation)?.borrowsId) return undefined;
  return (await findOwned(run, new Map([[ownershipKey(types, run.tree.root.state, claim), claim]])))?.[1];
}

/** The instance of this stack that owns the object, if any does. */
export function holderOf({ tree, services }: StackReader, claim: Omit<Claim, 'path'>): Instance | undefined {
  const keyOf = ({ implementation, physicalId = '' }: Pick<Instance, 'implementation' | 'physicalId'>): string =>
    ownershipKey(services.types, tree.root.state, { implementation, physicalId });
  return tree
    .withHandle(claim.physicalId)
    .find((other) => other.ownership !== 'external' && !other.gone && keyOf(other) === keyOf(claim));
}

/** Says which of the claimed objects belongs to another stack, or is claimed twice, if any does. */
export async function ownershipConflict(run: StackReader, claims: readonly Claim[]): Promise<string | undefined> {
  const { types } = run.services;
  const root = run.tree.root.state;
  const wanted = new Map<string, Claim>();
  const subject = ({ path, physicalId }: Claim): string => `${path.join('/')} cannot have ${physicalId}`;
  for (const claim of claims.filter(({ implementation }) => !types.find(implementation)?.borrowsId)) {
    const earlier = wanted.get(ownershipKey(types, root, claim));
    if (earlier) return `${subject(claim)}: it is also given for ${earlier.path.join('/')}.`;
    wanted.set(ownershipKey(types, root, claim), claim);
  }
  const owned = await findOwned(run, wanted);
  return owned && `${subject(owned[0])}: ${owned[1]}.`;
}
