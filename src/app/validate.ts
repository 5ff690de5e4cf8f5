import {
  ParsedSource,
  PlanContext,
  type PlannedChange,
  placeOf,
  planRoot,
  type TypeRegistry,
} from '../engine/index.ts';
import type { ResourceModule } from '../provider/resource-type.ts';
import { systemClock } from '../runtime/clock.ts';
import { type Diagnostic, isError, isNote } from '../template/diagnostics/diagnostic.ts';
import { readEnvironment } from '../template/environment/environment.ts';
import { DEFAULT_LIMITS, type Limits } from '../template/limits.ts';
import type { BoundStack, StackSource, Template } from '../template/model/model.ts';
import { isTruthy } from '../template/value/python.ts';
import { UNKNOWN } from '../template/value/value.ts';
import { loadTypes } from './load-types.ts';

export interface ValidateOptions {
  readonly limits?: Partial<Limits>;
  readonly modules?: readonly ResourceModule[];
}

export interface Validation {
  /** Errors and warnings, by file and line. */
  readonly diagnostics: readonly Diagnostic[];
  /** Remarks on things that may well be intended. They never make a template invalid. */
  readonly notes: readonly Diagnostic[];
  readonly template?: Template;
  readonly bound?: BoundStack;
  /** The resources that the source would create, those of nested stacks included. */
  readonly changes: readonly PlannedChange[];
}

/** Sorts by file, with the root template first, and then by position. */
export function inSourceOrder(diagnostics: readonly Diagnostic[], { template }: StackSource): Diagnostic[] {
  const files = [...new Set([undefined, template.name, ...diagnostics.map(({ span }) => span?.file)])];
  const rank = ({ span }: Diagnostic): number => files.indexOf(span?.file);
  const within = (a: Diagnostic, b: Diagnostic): number =>
    (a.span?.line ?? 0) - (b.span?.line ?? 0) || (a.span?.column ?? 0) - (b.span?.column ?? 0);
  return diagnostics.toSorted((a, b) => rank(a) - rank(b) || within(a, b));
}

async function check(source: StackSource, limits: Limits, types: TypeRegistry): Promise<Validation> {
  const identity = { id: UNKNOWN, name: UNKNOWN, projectId: UNKNOWN, region: UNKNOWN };
  const context = new PlanContext({
    parsedSource: new ParsedSource(source, types, limits),
    identity,
    limits,
    clock: systemClock,
  });
  const { binding, changes } = await planRoot(context);
  const found = inSourceOrder(context.diagnostics.all, source);
  const diagnostics = found.filter((diagnostic) => !isNote(diagnostic));
  return {
    diagnostics,
    notes: found.filter(isNote),
    template: binding?.stack.template,
    bound: binding?.stack,
    changes,
  };
}

/** The errors that another value of a parameter can remove. */
const VALUE_ERRORS = new Set([
  'constraint-violated',
  'wrong-type',
  'invalid-property',
  'invalid-argument',
  'invalid-parameter',
]);

const isValueError = (diagnostic: Diagnostic): boolean => isError(diagnostic) && VALUE_ERRORS.has(diagnostic.code);

/** The parameters that are left at an empty default, which authors often write to mean "give me a value". */
function leftEmpty(source: StackSource, template: Template, limits: Limits): string[] {
  const { parameters, parameterDefaults } = readEnvironment(source, template, limits).value;
  return [...template.parameters.values()].flatMap(({ name, default: value }) => {
    const empty = value && value.kind !== 'boolean' && !isTruthy(value);
    return empty && !parameters.has(name) && !parameterDefaults.has(name) ? [name] : [];
  });
}

/** Checks a source with no cloud and no parameter values. */
export async function validate(source: StackSource, options: ValidateOptions = {}): Promise<Validation> {
  const limits = { ...DEFAULT_LIMITS, ...options.limits };
  const result = await validateWith(source, limits, await loadTypes(options.modules, source));
  // A type whose name is computed or an alias may be in a module that was not loaded. So may the spelling to suggest.
  const missedType = result.diagnostics.some(({ code }) => code === 'unknown-type');
  return missedType ? validateWith(source, limits, await loadTypes(options.modules)) : result;
}

/** Like `validate`, with types that are loaded already. */
export async function validateWith(source: StackSource, limits: Limits, types: TypeRegistry): Promise<Validation> {
  const found = await check(source, limits, types);
  const { template, diagnostics } = found;
  const mayFollowFromDefaults =
    diagnostics.some(isValueError) && !diagnostics.some(({ code }) => code === 'limit-exceeded');
  const empty = template && mayFollowFromDefaults ? leftEmpty(source, template, limits) : [];
  if (empty.length === 0) return found;

  const parameters = new Map([...source.parameters, ...empty.map((name) => [name, UNKNOWN] as const)]);
  const remaining = new Set((await check({ ...source, parameters }, limits, types)).diagnostics.map(placeOf));
  const help = "this follows from a parameter's empty default: give it a value";
  const downgrade = (one: Diagnostic): Diagnostic =>
    isValueError(one) && !remaining.has(placeOf(one)) ? { ...one, severity: 'warning', help } : one;
  return { ...found, diagnostics: diagnostics.map(downgrade) };
}
