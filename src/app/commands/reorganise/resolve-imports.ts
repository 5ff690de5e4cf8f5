import type { Claim, PlannedChange, PlannedImport } from '../../../engine/index.ts';
import {
  instancesAt,
  isImported,
  ownershipKey,
  pathOf,
  pathText,
  refusedWhole,
  type StackReader,
} from '../../../engine/index.ts';
import type { Diagnostic } from '../../../template/diagnostics/diagnostic.ts';
import type { PathRequest } from './requests.ts';
import { parsePath, refuseRequest } from './requests.ts';

const cannotImport = (request: PathRequest, why: string): never =>
  refuseRequest(request, `Cannot import ${request.value} as ${request.key}: ${why}`);

/** The imports that are still to be made. Call it once the moves have been made in this tree. */
export function dueImports({ tree, services }: StackReader, requests: readonly PathRequest[]): PathRequest[] {
  // An attachment has its volume's id, and does not own the volume by that.
  const isHeld = (id: string): boolean =>
    tree.hasOwnId(id) &&
    tree.withHandle(id).some(({ implementation }) => {
      const type = services.types.find(implementation);
      return !(type?.kind === 'leaf' && (type.naturalKey || type.borrowsId));
    });
  return requests.filter((request) => {
    if (request.value.trim() === '') cannotImport(request, 'the id is empty');
    const current = instancesAt(tree, parsePath(request.key)).find((instance) => instance.current);
    if (isImported(current, request.value)) return false;
    const isOwned = current?.mayExist && current.ownership !== 'external' && !tree.childOf(current);
    // A stored entry was applied earlier. Its object has been replaced or moved since, or was found to be gone.
    if (request.isStored && (isOwned || current?.gone || isHeld(request.value))) return false;
    if (isOwned) cannotImport(request, `it has an object already (${current.physicalId}); forget that first`);
    return true;
  });
}

/** The objects that a plan claims. Refuses an import that the template has no place for, or that the stack has already. */
export function claimsOf(
  { tree, services }: StackReader,
  requests: readonly PathRequest[],
  planned: ReadonlyMap<string, PlannedImport>,
): Claim[] {
  const { state } = tree.root;
  return requests.flatMap((request) => {
    const found = planned.get(request.key);
    if (!found) return request.isStored ? [] : cannotImport(request, 'the template has no such resource');
    const key = ownershipKey(services.types, state, found.claim);
    const twin = tree
      .withHandle(request.value)
      .filter(
        (other) => other.ownership !== 'external' && !other.gone && (other.importedAt ?? 0) <= (state.revision ?? 0),
      )
      .find(
        ({ implementation, physicalId = '' }) =>
          ownershipKey(services.types, state, { implementation, physicalId }) === key,
      );
    if (!twin) return [found.claim];
    const path = pathText(pathOf(tree, twin));
    return cannotImport(
      request,
      `it belongs to ${path} of this stack${twin.owner ? '' : `; use --move ${path}=${request.key}`}`,
    );
  });
}

/** Marks the changes of imported resources. */
export function withImports(
  changes: readonly PlannedChange[],
  planned: ReadonlyMap<string, PlannedImport>,
): readonly PlannedChange[] {
  if (planned.size === 0) return changes;
  const marked = new Set<PlannedImport>();
  return changes.map((change) => {
    const found = planned.get(pathText(change.path));
    // A resource's own change comes before those of its leftovers.
    if (!found || found.skipped || marked.has(found)) return change;
    marked.add(found);
    const { claim, notCompared, refusal } = found;
    const unread = change.action === 'create' && { action: 'update' as const, certainty: 'may' as const };
    const imported = {
      ...change,
      ...unread,
      importId: claim.physicalId,
      notCompared: notCompared?.length ? notCompared : undefined,
    };
    return refusedWhole(imported, refusal && `it cannot be imported: ${refusal}`);
  });
}

const MOST_NAMED = 5;

/** Warns of the imported objects that a stack of another state has labelled as its own, once for each such stack. */
export function warningsOfLabels(planned: ReadonlyMap<string, PlannedImport>): Diagnostic[] {
  const byOwner = new Map<string, { stack: string; paths: string[] }>();
  for (const [path, { foreignLabel }] of planned) {
    if (!foreignLabel) continue;
    const { state, stack } = foreignLabel;
    const owner = byOwner.get(`${state} ${stack}`) ?? { stack, paths: [] };
    byOwner.set(`${state} ${stack}`, owner);
    owner.paths.push(path);
  }
  return Array.from(byOwner.values(), ({ stack, paths }) => {
    const more = paths.length > MOST_NAMED ? ` and ${paths.length - MOST_NAMED} more` : '';
    const names = `${paths.sort().slice(0, MOST_NAMED).join(', ')}${more}`;
    return {
      severity: 'warning',
      code: 'second-owner',
      message: `What is imported as ${names} has the label of the stack ${stack} in another state. If that state still has it, it is a second owner, and "down" there deletes it`,
      help: 'let it go there first, with "brazier forget" or "brazier abandon"',
    };
  });
}
