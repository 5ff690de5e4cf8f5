import type { Claim, MoveBatch, PlannedChange, PlannedImport } from '../../../engine/index.ts';
import { holderOf, instancesAt, pathAfter, pathText, type StackReader } from '../../../engine/index.ts';
import type { Diagnostic } from '../../../template/diagnostics/diagnostic.ts';
import type { PathRequest } from './requests.ts';

// Imports that the request does not name: those that a failed change did not reach, and those that going back needs.
// Without them the plan would make a second object. One that cannot be made gives a new object and a warning.

/** The imports that the last change did not reach, and that the request does not overrule. `moves` have been made. */
export function unreachedImports(run: StackReader, moves: MoveBatch, requests: readonly PathRequest[]): Claim[] {
  const { tree } = run;
  const [paths, ids] = [new Set(requests.map(({ key }) => key)), new Set(requests.map(({ value }) => value))];
  const isSharedId = ({ implementation }: Claim): boolean => {
    const type = run.services.types.find(implementation);
    return type?.kind === 'leaf' && Boolean(type.naturalKey || type.borrowsId);
  };
  return (tree.root.state.pendingImports ?? [])
    .map((claim) => ({ ...claim, path: pathAfter(claim.path, moves) }))
    .filter((claim) => {
      const hasObject = instancesAt(tree, claim.path).some(
        ({ current, mayExist, ownership }) => current && mayExist && ownership !== 'external',
      );
      const isOverruled = paths.has(pathText(claim.path)) || (ids.has(claim.physicalId) && !isSharedId(claim));
      return !hasObject && !isOverruled && !holderOf(run, claim);
    });
}

/** The claims that the plan has come to, and can make. */
export const claimsMade = (optional: readonly Claim[], planned: ReadonlyMap<string, PlannedImport>): Claim[] =>
  optional.flatMap(({ path, isProtected }) => {
    const found = planned.get(pathText(path));
    return found && !found.skipped ? [{ ...found.claim, isProtected }] : [];
  });

/** Turns the skipping of an object that would be replaced or wiped into the refusal that the first request would get. */
export function refuseHarmful(stack: string, planned: Map<string, PlannedImport>): void {
  for (const [path, { claim, skipped }] of planned) {
    if (!skipped?.isHarmful) continue;
    const wayOut = `The last change asked for this import; "brazier forget ${stack} ${path}" withdraws it`;
    planned.set(path, { claim, refusal: `${skipped.why}. ${wayOut}` });
  }
}

/** Warns of each resource that gets a new object, because its import is skipped. */
export function warningsOfSkipped(
  changes: readonly PlannedChange[],
  planned: ReadonlyMap<string, PlannedImport>,
): Diagnostic[] {
  if (planned.size === 0) return [];
  return changes.flatMap(({ path, action }) => {
    const skipped = planned.get(pathText(path))?.skipped;
    if (!skipped || (action !== 'create' && action !== 'replace')) return [];
    const why = skipped.isHarmful ? 'it no longer fits the template' : skipped.why;
    const message = `${pathText(path)} gets a new object, because its earlier one cannot be imported: ${why}`;
    return [{ severity: 'warning', code: 'import-skipped', message } as const];
  });
}
