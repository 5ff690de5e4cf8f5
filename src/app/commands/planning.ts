import {
  type Claim,
  identityOf,
  type ParsedSource,
  type Plan,
  PlanContext,
  type PlanContextOptions,
  type PlannedChange,
  planRoot,
  preflight,
  quotaWarnings,
  type StackReader,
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
}

export type PlanOptions = Pick<ChangeOptions, 'quotas' | 'failLate' | 'admit'> &
  Pick<PlanContextOptions, 'rollback' | 'blind' | 'adoption' | 'restoration'>;

const refusalsIn = (changes: readonly PlannedChange[]): Diagnostic[] =>
  changes.flatMap(({ path, refusal, certainty, span }) =>
    refusal && certainty === 'will'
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
  const { binding, changes, stackChanges } = await planRoot(context);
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
  };
}
