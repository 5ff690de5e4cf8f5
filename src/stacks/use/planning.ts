import type { Blueprint } from '../../engine/blueprint.ts';
import type { Plan, PlannedChange } from '../../engine/plan.ts';
import { preflight } from '../../engine/preview/preflight.ts';
import { quotaWarnings } from '../../engine/preview/quotas.ts';
import { previewRoot } from '../../engine/preview/stack.ts';
import { Survey, type SurveyOptions } from '../../engine/preview/survey.ts';
import { identityOf, type Run } from '../../engine/run.ts';
import { type Diagnostic, TemplateError } from '../../template/diagnostic.ts';
import type { BoundStack } from '../../template/model.ts';
import type { ChangeOptions } from '../stacks.ts';
import { inSourceOrder } from '../validate.ts';

export interface Planned {
  readonly plan: Plan;
  readonly stack: BoundStack;
  /** Ids of the instances that it may destroy. */
  readonly approved: readonly string[];
}

export type PlanOptions = Pick<ChangeOptions, 'quotas' | 'failLate' | 'admit'> &
  Pick<SurveyOptions, 'rollback' | 'blind' | 'adoption' | 'restoration'>;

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
export async function planFor(run: Run, blueprint: Blueprint, options: PlanOptions): Promise<Planned> {
  const { limits, clock } = run.world;
  const survey = new Survey({ ...options, blueprint, run, limits, clock, identity: identityOf(run.tree.root.state) });
  const { findings } = survey;
  const { binding, changes } = await previewRoot(survey);
  for (const { type } of survey.types.keys()) options.admit?.(type);
  if (!options.failLate && !options.rollback) findings.add(refusalsIn(changes));
  if (!findings.failed) await preflight(survey, run);
  if (findings.failed || !binding) throw new TemplateError(inSourceOrder(findings.all, blueprint.source));
  const quotas = options.quotas ? await quotaWarnings(run, survey.work) : [];
  const warnings = [...inSourceOrder(findings.all, blueprint.source), ...quotas];
  return { plan: { changes, warnings }, stack: binding.stack, approved: survey.doomed };
}
