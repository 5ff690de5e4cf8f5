import type { Instance } from '../../engine/index.ts';
import {
  type Claim,
  identityOf,
  ownershipKey,
  type ParsedSource,
  type Plan,
  PlanContext,
  type PlanContextOptions,
  type PlannedChange,
  type PlannedTree,
  planRoot,
  preflight,
  quotaWarnings,
  retainedWith,
  type StackReader,
  withCascades,
  withNamedObjectsKept,
  withSafeguards,
} from '../../engine/index.ts';
import { type Diagnostic, isNote, TemplateError } from '../../template/diagnostics/diagnostic.ts';
import type { BoundStack } from '../../template/model/model.ts';
import { warningsOfUses } from '../other-stacks/uses.ts';
import type { ChangeOptions } from '../stacks.ts';
import { inSourceOrder } from '../validate.ts';

export interface Planned {
  readonly plan: Plan;
  readonly stack: BoundStack;
  /** Ids of the instances that it may destroy. */
  readonly approved: readonly string[];
  /** The existing objects that it takes into the stack. */
  readonly claims: readonly Claim[];
  /** Ids of the instances whose objects stay in the cloud. */
  readonly retained: readonly string[];
  readonly tree: PlannedTree;
}

export type PlanOptions = Pick<ChangeOptions, 'quotas' | 'failLate' | 'admit'> &
  Pick<
    PlanContextOptions,
    | 'rollback'
    | 'blind'
    | 'adoption'
    | 'restoration'
    | 'importIds'
    | 'optionalImports'
    | 'plannedImports'
    | 'confinedTo'
  >;

const refusalsIn = (changes: readonly PlannedChange[]): Diagnostic[] =>
  changes.flatMap(({ path, refusal, refusesPlan, certainty, span }) =>
    refusal && certainty === 'will' && !refusesPlan
      ? [
          {
            severity: 'error',
            code: 'change-refused',
            message: `resources.${path.join('.')}: ${refusal}`,
            span,
          } as const,
        ]
      : [],
  );

/** Throws for the changes that would fail their resources. */
export function throwRefusals(changes: readonly PlannedChange[]): void {
  const refusals = refusalsIn(changes);
  if (refusals.length > 0) throw new TemplateError(refusals);
}

/** The instances that the plan drops although the template refers to their objects by `external_id`. */
function droppedButReferred({ planned, externalObjects }: PlanContext, { tree, services }: StackReader): Instance[] {
  const keyOf = ({ implementation, physicalId = '' }: Pick<Instance, 'implementation' | 'physicalId'>): string =>
    ownershipKey(services.types, tree.root.state, { implementation, physicalId });
  return externalObjects.flatMap((external) =>
    tree
      .withHandle(external.physicalId)
      .filter((own) => !own.owner && !own.isRetained && planned.isDropped(own) && keyOf(own) === keyOf(external)),
  );
}

/** Works out what converging to a source would do. Throws `TemplateError` with everything that stands in its way. */
export async function planFor(run: StackReader, parsedSource: ParsedSource, options: PlanOptions): Promise<Planned> {
  const { limits, clock } = run.services;
  const context = new PlanContext({
    ...options,
    parsedSource,
    run,
    limits,
    clock,
    identity: identityOf(run.tree.root.state),
  });
  const { diagnostics } = context;
  const { binding, changes: decided, stackChanges } = await planRoot(context);
  const referred = droppedButReferred(context, run);
  if (referred.length > 0) {
    run.tree.retain([...run.tree.retained, ...retainedWith(run, referred)]);
    return planFor(run, parsedSource, options);
  }
  const changes = await withCascades(
    run,
    withSafeguards(run, withNamedObjectsKept(context, run, decided), binding?.environment),
  );
  for (const { type } of context.types.keys()) options.admit?.(type);
  if (!options.failLate && !options.rollback) diagnostics.add(refusalsIn(changes));
  if (!diagnostics.failed) await preflight(context, run);
  if (diagnostics.failed || !binding) throw new TemplateError(inSourceOrder(diagnostics.all, parsedSource.source));
  const quotas = options.quotas ? await quotaWarnings(run, context.pendingWrites) : [];
  const uses = await warningsOfUses(run.services.store, run.tree.root.state.id, changes);
  const found = inSourceOrder(diagnostics.all, parsedSource.source);
  const warnings = [...found.filter((diagnostic) => !isNote(diagnostic)), ...quotas, ...uses];
  return {
    plan: { changes, stackChanges, warnings, notes: found.filter(isNote) },
    stack: binding.stack,
    approved: context.destroyableIds,
    claims: context.claims,
    retained: run.tree.retained,
    tree: context.planned,
  };
}
