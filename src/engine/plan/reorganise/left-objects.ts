import type { Store } from '../../../store/contracts/store.ts';
import { pathOf } from '../../graph/planned-tree.ts';
import { LEFT_OBJECT, leftObjectCodec } from '../../state/codec/reorganisation.ts';
import type { Instance } from '../../state/instance.ts';
import type { Claim, Operation } from '../../state/operation.ts';
import { pathText } from '../../state/path.ts';
import { isMarkedProtected } from '../../state/protection.ts';
import { pathAfter, reversed } from '../../state/reorganisation.ts';
import type { StackReader } from '../../step/stack-reader.ts';
import { instancesAt } from './moves.ts';

// A stack remembers the objects that it has left in the cloud, so that going back does not make them a second time.

/** To be called as a leaf's instance is dropped and its object stays. */
export function recordLeftObject({ tree, services }: StackReader, { verb }: Operation, instance: Instance): void {
  const { id, implementation, physicalId, importedAt, ownership, phase, gone } = instance;
  const type = services.types.find(implementation);
  const isOwnObject = ownership !== 'external' && phase === 'ready' && !gone && !(type?.kind === 'leaf' && type.local);
  if (!isOwnObject || physicalId === undefined || verb === 'abandon') return;
  const { revision = 1 } = tree.root.state;
  const isForgotten = verb === 'forget' || verb === 'delete' || undefined;
  const isProtected = isMarkedProtected(tree, instance) || undefined;
  const path = pathOf(tree, instance);
  const left = { path, implementation, physicalId, isProtected, revision, importedAt, isForgotten };
  tree.journal.saveDocument(tree.document(LEFT_OBJECT, id, leftObjectCodec.encode(left), services.clock.now()));
}

/** The objects that a root stack has left in the cloud, the earliest first. */
export async function readLeftObjects(store: Store, rootId: string) {
  const documents = await store.listDocuments({ kind: LEFT_OBJECT, rootId });
  return documents
    .map(({ id, body }) => ({ id, ...leftObjectCodec.decode(body, id) }))
    .sort((a, b) => a.revision - b.revision);
}

/**
 * The objects that have been left in the cloud since this revision, each under the path that it had then. A path that
 * has been given a new object of the stack's own keeps that. Call it once the moves since then have been reversed.
 */
export async function objectsLeftSince(
  { tree, services }: StackReader,
  revision: number,
  { withForgotten }: { withForgotten: boolean },
): Promise<Claim[]> {
  const { id: rootId, moveLog = [] } = tree.root.state;
  const isNewOwn = ({ current, mayExist, ownership, gone, importedAt = 0 }: Instance): boolean =>
    current && mayExist && !gone && ownership !== 'external' && importedAt <= revision;
  const byPath = new Map<string, Claim>();
  for (const left of await readLeftObjects(services.store, rootId)) {
    const { implementation, physicalId, isProtected, importedAt = 0, isForgotten } = left;
    if (left.revision <= revision || importedAt > revision || (isForgotten && !withForgotten)) continue;
    const path = moveLog
      .filter((entry) => entry.revision > revision && entry.revision <= left.revision)
      .reduceRight<Claim['path']>((at, { moves }) => pathAfter(at, reversed(moves)), left.path);
    if (!byPath.has(pathText(path)) && !instancesAt(tree, path).some(isNewOwn))
      byPath.set(pathText(path), { path, implementation, physicalId, isProtected });
  }
  return [...byPath.values()];
}
