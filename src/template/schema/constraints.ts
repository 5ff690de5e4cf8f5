import type { Report } from '../diagnostics/report.ts';
import type { Limits } from '../limits.ts';
import { matchesPattern, PatternError } from '../regex/pattern.ts';
import { fromPlain, toJsonText } from '../value/plain.ts';
import { codePointLength, equalityKey, pythonText, shown, toBoolean, toNumber } from '../value/python.ts';
import { hasUnknown, string, type Value } from '../value/value.ts';
import { OFFLINE_CONSTRAINTS } from './custom-constraints.ts';
import type { Constraint } from './schema.ts';

export interface ConstraintContext {
  readonly limits: Limits;
  /** Milliseconds since 1970; without it an `expiration` is checked only for its form. */
  readonly now?: number;
}

type Of<K extends Constraint['kind']> = Constraint & { readonly kind: K };

function outOfRange(amount: number, { min, max }: Of<'length' | 'range'>, subject: string): string | undefined {
  if (amount >= (min ?? -Infinity) && amount <= (max ?? Infinity)) return undefined;
  return `${subject} is out of range (min: ${min ?? 'None'}, max: ${max ?? 'None'})`;
}

function lengthOf(value: Value): number {
  if (value.kind === 'list') return value.items.length;
  return value.kind === 'map' ? value.entries.size : codePointLength(pythonText(value));
}

/** Allowed values are converted to the value's type before they are compared; a list's items are compared as they are. */
function notAllowed(value: Value, { values }: Of<'allowed_values'>): string | undefined {
  const convert = (allowed: Value): Value | undefined => {
    if (value.kind === 'list') return allowed;
    if (value.kind === 'string') return string(pythonText(allowed));
    return value.kind === 'boolean' ? toBoolean(allowed) : toNumber(allowed);
  };
  const allowed = new Set(values.map(fromPlain).map((item) => equalityKey(convert(item) ?? item)));
  if ((value.kind === 'list' ? value.items : [value]).every((item) => allowed.has(equalityKey(item)))) return undefined;
  return `${shown(value)} is not an allowed value ${toJsonText(fromPlain(values), { python: true })}`;
}

function violation(value: Value, constraint: Constraint, { limits, now }: ConstraintContext): string | undefined {
  const amount = (): number => Number(toNumber(value)?.value);
  switch (constraint.kind) {
    case 'length':
      return outOfRange(lengthOf(value), constraint, value.secret ? 'length' : `length (${lengthOf(value)})`);
    case 'range':
      return outOfRange(amount(), constraint, shown(value));
    case 'modulo': {
      const { step, offset } = constraint;
      const fits =
        value.kind === 'integer'
          ? (value.value - BigInt(offset)) % BigInt(step) === 0n
          : (amount() - offset) % step === 0;
      return fits ? undefined : `${shown(value)} is not a multiple of ${step} with an offset of ${offset}`;
    }
    case 'allowed_values':
      return notAllowed(value, constraint);
    case 'allowed_pattern':
      if (matchesPattern(constraint.pattern, pythonText(value), limits)) return undefined;
      return `${shown(value)} does not match pattern "${constraint.pattern}"`;
    case 'custom': {
      const problem = OFFLINE_CONSTRAINTS.get(constraint.name)?.(pythonText(value), now);
      return problem && `Error validating value ${shown(value)}: ${problem}`;
    }
  }
}

/** All the patterns of one template together may take this many times as long as one. */
const PATTERNS_FACTOR = 20;

/** The milliseconds that patterns have taken for each report. Infinite once they have been given up on. */
const patternTime = new WeakMap<Report, number>();

export const millisecondsOnPatterns = (report: Report): number => patternTime.get(report) ?? 0;

/** Runs a check of a pattern, unless an earlier one ran out of time: time-outs must not add up. */
function withinPatternTime(check: () => string | undefined, limits: Limits, report: Report): string | undefined {
  const before = millisecondsOnPatterns(report);
  if (before === Infinity) return undefined;
  patternTime.set(report, Infinity);
  const start = performance.now();
  const problem = check();
  const most = limits.patternMilliseconds * PATTERNS_FACTOR;
  if (before > most) {
    throw new PatternError(
      `the patterns took more than ${most} ms in all (${PATTERNS_FACTOR} times the limit patternMilliseconds)`,
    );
  }
  patternTime.set(report, before + performance.now() - start);
  return problem;
}

export interface Violation {
  readonly message: string;
  /** Set if the value may be valid, but checking it exceeded a limit. */
  readonly code?: 'limit-exceeded';
}

/** The constraints that the value breaks. Those that need a cloud, and unknown values, pass. */
export function violations(
  value: Value,
  constraints: readonly Constraint[],
  context: ConstraintContext,
  report: Report,
): Violation[] {
  if (constraints.length === 0 || hasUnknown(value)) return [];
  return constraints.flatMap((constraint): Violation[] => {
    const check = (): string | undefined => violation(value, constraint, context);
    try {
      const problem =
        constraint.kind === 'allowed_pattern' ? withinPatternTime(check, context.limits, report) : check();
      return problem === undefined ? [] : [{ message: constraint.description?.trim() || problem }];
    } catch (error) {
      if (!(error instanceof PatternError)) throw error;
      return [{ message: error.message, code: 'limit-exceeded' }];
    }
  });
}
