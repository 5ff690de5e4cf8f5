import type { PlannedImport, ResourcePath, UpdateOperation } from '../../../engine/index.ts';
import {
  detectMoves,
  identityOf,
  isChanged,
  isTargeted,
  type ParsedSource,
  pathAfter,
  pathOf,
  pathText,
  reversed,
  type StackReader,
  type Tree,
  targetsWithNeeds,
} from '../../../engine/index.ts';
import { didYouMean } from '../../../template/diagnostics/suggest.ts';
import type { Environment } from '../../../template/environment/environment.ts';
import { Refusal } from '../../errors.ts';
import type { Session } from '../../session.ts';
import type { ChangeOptions } from '../../stacks.ts';
import type { Planned, PlanOptions } from '../planning.ts';
import { planFor, throwRefusals } from '../planning.ts';
import { claimsMade, refuseHarmful, unreachedImports, warningsOfSkipped } from './optional-imports.ts';
import { moveInPlan, withMoves } from './plan-moves.ts';
import { parsePath, requestsIn } from './requests.ts';
import { claimsOf, dueImports, warningsOfLabels, withImports } from './resolve-imports.ts';
import { resolveMoves } from './resolve-moves.ts';

export interface PlannedChangeSet extends Planned {
  /** The fields that the operation needs to do what the plan shows. */
  readonly fields: Pick<UpdateOperation, 'moves' | 'transfers' | 'claims' | 'retained' | 'targets' | 'pending'>;
}

/** Plans again for the targets alone, if that leaves anything of the whole plan for later. */
async function confine(
  tree: Tree,
  whole: Planned,
  given: readonly ResourcePath[],
  plan: (targets: readonly ResourcePath[]) => Promise<Planned>,
): Promise<Planned & Pick<UpdateOperation, 'targets' | 'pending'>> {
  const { changes } = whole.plan;
  const unknown = given.find((target) => !changes.some(({ path }) => pathText(path) === pathText(target)));
  if (unknown) {
    const help = didYouMean(
      pathText(unknown),
      changes.map(({ path }) => pathText(path)),
    );
    throw new Refusal(
      'invalid',
      `The target ${pathText(unknown)} is in neither the template nor the stack${help ? ` (${help})` : ''}.`,
    );
  }
  const targets = targetsWithNeeds(tree, whole.tree, changes, given);
  const later = changes.filter((change) => isChanged(change) && !isTargeted(change.path, targets));
  if (later.length === 0) return whole;
  const pending = [...new Set(later.map(({ path }) => pathText(path)))];
  const confined = await plan(targets);
  // Outputs can depend on what is left for later, so their new values are not known.
  const stackChanges = confined.plan.stackChanges?.filter(({ property }) => !property.startsWith('outputs.'));
  return { ...confined, plan: { ...confined.plan, stackChanges, pending }, targets, pending };
}

/**
 * Plans a new source together with the moves, imports and targets that are asked for. It changes the reader's tree,
 * which must be a copy. `stored` is the environment that the stack has now.
 */
export async function planChange(
  session: Session,
  run: StackReader,
  parsedSource: ParsedSource,
  stored: Environment | undefined,
  options: ChangeOptions & PlanOptions,
): Promise<PlannedChangeSet> {
  const { tree } = run;
  const environment = parsedSource.bindRoot(identityOf(tree.root.state)).value?.environment;
  const { moves, transfers, warnings } = await resolveMoves(
    session,
    tree,
    requestsIn(options.moves, environment?.moved, stored?.moved),
  );
  const batches = moves.length > 0 ? [moves] : [];
  const origins = moveInPlan(run, batches, transfers);

  const requests = dueImports(run, requestsIn(options.imports, environment?.imports, stored?.imports));
  const unreached = unreachedImports(run, moves, requests);
  const importIds = new Map([
    ...requests.map(({ key, value }) => [key, value] as const),
    ...unreached.map(({ path, physicalId }) => [pathText(path), physicalId] as const),
  ]);
  const optionalImports = new Set(unreached.map(({ path }) => pathText(path)));
  for (const id of importIds.values()) run.plannedImportIds.add(id);
  const imports = new Map<string, PlannedImport>();
  const plan = (targets?: readonly ResourcePath[]): Promise<Planned> =>
    planFor(run, parsedSource, {
      ...options,
      importIds,
      optionalImports,
      plannedImports: imports,
      confinedTo: targets,
    });
  // With targets, what is refused in the rest of the stack does not count.
  const isConfined = Boolean(options.targets?.length);
  const whole = await planFor(run, parsedSource, {
    ...options,
    importIds,
    optionalImports,
    plannedImports: imports,
    failLate: options.failLate || isConfined,
  });
  refuseHarmful(tree.root.state.name, imports);
  const claims = [...whole.claims, ...claimsOf(run, requests, imports), ...claimsMade(unreached, imports)];

  const arriving = [
    ...Array.from(origins.keys(), (instance) => pathOf(tree, instance)),
    ...claims.map(({ path }) => path),
  ];
  const planned = isConfined
    ? await confine(tree, whole, [...(options.targets ?? []).map(parsePath), ...arriving], plan)
    : { ...whole, targets: undefined, pending: undefined };
  if (isConfined && !options.failLate) throwRefusals(planned.plan.changes);
  const changes = withImports(withMoves(tree, planned.plan.changes, origins, planned.tree), imports);
  // A suggestion is added to the same request, so it names the path from before that request's moves.
  const pathBefore = (path: ResourcePath): ResourcePath => pathAfter(path, reversed(moves));
  const suggestedMoves = detectMoves(tree, whole.tree).map((move) => ({ ...move, from: pathBefore(move.from) }));
  const orNone = <T>(list: readonly T[]): readonly T[] | undefined => (list.length > 0 ? list : undefined);
  return {
    ...planned,
    claims,
    plan: {
      ...planned.plan,
      changes,
      warnings: [
        ...warnings,
        ...planned.plan.warnings,
        ...warningsOfLabels(imports),
        ...warningsOfSkipped(changes, imports),
      ],
      suggestedMoves: orNone(suggestedMoves),
    },
    fields: {
      moves: orNone(batches),
      transfers: orNone(transfers.map(({ transfer }) => transfer)),
      claims: orNone(claims),
      retained: orNone(planned.retained),
      targets: planned.targets,
      pending: planned.pending,
    },
  };
}
