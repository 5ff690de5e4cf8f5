import { Blueprint } from '../engine/blueprint.ts';
import type { PlannedChange } from '../engine/plan.ts';
import { previewRoot } from '../engine/preview/stack.ts';
import { Survey } from '../engine/preview/survey.ts';
import type { ResourceModule } from '../engine/resource-type.ts';
import { systemClock } from '../runtime/clock.ts';
import type { Diagnostic } from '../template/diagnostic.ts';
import { DEFAULT_LIMITS, type Limits } from '../template/limits.ts';
import type { BoundStack, StackSource, Template } from '../template/model.ts';
import { UNKNOWN } from '../template/value.ts';
import { loadTypes } from './catalogue.ts';

export interface ValidateOptions {
  readonly limits?: Partial<Limits>;
  readonly modules?: readonly ResourceModule[];
}

export interface Validation {
  /** Errors and warnings, by file and line. */
  readonly diagnostics: readonly Diagnostic[];
  readonly template?: Template;
  readonly bound?: BoundStack;
  /** The resources that it would make, those of nested stacks too. */
  readonly changes: readonly PlannedChange[];
}

/** The root template's first, then those of each other file. */
export function inSourceOrder(diagnostics: readonly Diagnostic[], { template }: StackSource): Diagnostic[] {
  const files = [...new Set([undefined, template.name, ...diagnostics.map(({ span }) => span?.file)])];
  const rank = ({ span }: Diagnostic): number => files.indexOf(span?.file);
  const within = (a: Diagnostic, b: Diagnostic): number =>
    (a.span?.line ?? 0) - (b.span?.line ?? 0) || (a.span?.column ?? 0) - (b.span?.column ?? 0);
  return diagnostics.toSorted((a, b) => rank(a) - rank(b) || within(a, b));
}

/** Checks a source with no cloud and no parameter values. */
export async function validate(source: StackSource, options: ValidateOptions = {}): Promise<Validation> {
  const limits = { ...DEFAULT_LIMITS, ...options.limits };
  const blueprint = new Blueprint(source, loadTypes(options.modules), limits);
  const identity = { id: UNKNOWN, name: UNKNOWN, projectId: UNKNOWN, region: UNKNOWN };
  const survey = new Survey({ blueprint, identity, limits, clock: systemClock });
  const { binding, changes } = await previewRoot(survey);
  const diagnostics = inSourceOrder(survey.findings.all, source);
  return { diagnostics, template: binding?.stack.template, bound: binding?.stack, changes };
}
