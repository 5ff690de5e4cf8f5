import type { Claim, Move, Operation, ParsedSource, PlannedImport } from '../../../engine/index.ts';
import { holderOf, objectsLeftSince, pathOf, pathText, reversalTo, type StackReader } from '../../../engine/index.ts';
import type { Opened } from '../../session.ts';
import { type PlanOptions, planFor } from '../planning.ts';
import type { Decided } from '../proposal.ts';
import { planRemoval } from '../propose-removal.ts';
import { claimsMade, warningsOfSkipped } from './optional-imports.ts';
import { moveInPlan, withMoves } from './plan-moves.ts';
import { warningsOfLabels, withImports } from './resolve-imports.ts';

export interface PlannedReturn extends Pick<Decided, 'plan' | 'approved' | 'stack'> {
  /** The fields that the operation needs to do what the plan shows. */
  readonly fields: Pick<Operation, 'moves' | 'claims' | 'retained'>;
}

export interface ReturnOptions extends PlanOptions {
  /** Also takes back what the user has forgotten since. Merely undoing a failure leaves that alone. */
  readonly withForgotten: boolean;
  /** If there is no source, objects stay in the cloud. */
  readonly forget: boolean;
}

/** An object that was let go and then imported under another path has only to move back. */
function movesBack(run: StackReader, left: readonly Claim[]): Move[] {
  return left.flatMap((claim) => {
    const holder = holderOf(run, claim);
    const from = holder?.current && !holder.owner ? pathOf(run.tree, holder) : claim.path;
    return pathText(from) === pathText(claim.path) ? [] : [{ from, to: claim.path }];
  });
}

/**
 * Plans going back to a revision: to its source, or to no resources if there is none. Moves since then are reversed,
 * imports are forgotten, and objects that were left in the cloud are imported. It changes the opened tree.
 */
export async function planReturn(
  opened: Opened,
  revision: number,
  parsedSource: ParsedSource | undefined,
  options: ReturnOptions,
): Promise<PlannedReturn> {
  const { run, node } = opened;
  const { tree } = run;
  const reversal = reversalTo(run, revision);
  tree.retain(reversal.retained);
  const reversedOrigins = moveInPlan(run, reversal.moves);
  const left = parsedSource ? await objectsLeftSince(run, revision, options) : [];
  const further = [movesBack(run, left)].filter((batch) => batch.length > 0);
  const origins = new Map([...moveInPlan(run, further), ...reversedOrigins]);

  const outside = left.filter((claim) => !holderOf(run, claim));
  const importIds = new Map(outside.map(({ path, physicalId }) => [pathText(path), physicalId]));
  for (const id of importIds.values()) run.plannedImportIds.add(id);
  const imports = new Map<string, PlannedImport>();
  const importing = { importIds, optionalImports: new Set(importIds.keys()), plannedImports: imports };
  const planned = parsedSource
    ? await planFor(run, parsedSource, { ...options, ...importing })
    : await planRemoval(opened, node.instances(), options.forget);
  const changes = withImports(withMoves(tree, planned.plan.changes, origins), imports);
  const warnings = [...planned.plan.warnings, ...warningsOfLabels(imports), ...warningsOfSkipped(changes, imports)];
  const claims = claimsMade(outside, imports);
  return {
    ...planned,
    plan: { ...planned.plan, changes, warnings },
    fields: {
      moves: [...reversal.moves, ...further],
      claims: claims.length > 0 ? claims : undefined,
      retained: tree.retained,
    },
  };
}
