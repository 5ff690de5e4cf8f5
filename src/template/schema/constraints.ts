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

/** The reports in which a pattern has timed out. Their other patterns are skipped, so that time-outs do not add up. */
const timedOut = new WeakSet<Report>();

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
    if (constraint.kind === 'allowed_pattern' && timedOut.has(report)) return [];
    try {
      const problem = violation(value, constraint, context);
      return problem === undefined ? [] : [{ message: constraint.description?.trim() || problem }];
    } catch (error) {
      if (!(error instanceof PatternError)) throw error;
      timedOut.add(report);
      return [{ message: error.message, code: 'limit-exceeded' }];
    }
  });
}
