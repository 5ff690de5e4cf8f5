import { kindOf } from '../diagnostics/report.ts';
import type { Limits } from '../limits.ts';
import type { MapValue, Span, StringValue, Value } from '../value/value.ts';
import type { TemplateVersion } from '../versions.ts';
import type { Facade, ResourceView } from './views.ts';

export type FaultCode =
  | 'malformed-call'
  | 'invalid-argument'
  | 'invalid-condition'
  | 'unknown-parameter'
  | 'unknown-resource'
  | 'missing-file'
  | 'limit-exceeded';

export interface FaultDetails {
  readonly code?: FaultCode;
  readonly at?: Value;
  readonly help?: string;
}

/** A call cannot give a value. The evaluator puts the function's name before the message. */
export class CallError extends Error {
  readonly details: FaultDetails;

  constructor(message: string, details: FaultDetails = {}) {
    super(message);
    this.details = details;
  }
}

/** What a function may ask of the stack that it is evaluated in. Lookups throw `CallError`. */
export interface FunctionScope {
  readonly version: TemplateVersion;
  readonly limits: Limits;
  readonly mappings: MapValue;
  readonly facade: Facade | undefined;
  /** Counts work, in values, towards the stack's total. */
  note(work: number): void;
  parameter(name: StringValue): Value;
  hasResource(name: string): boolean;
  /** Records a reference. False if a condition disables the resource and may disable this call too. */
  referTo(name: StringValue): boolean;
  file(name: StringValue): Value;
  /** Decides a condition given as a boolean or by name; undefined while it cannot be decided. */
  holds(condition: Value): boolean | undefined;
}

export interface Call {
  readonly scope: FunctionScope;
  readonly view: ResourceView;
  readonly span: Span | undefined;
  /** An argument for a message; masked if any argument holds a secret. */
  show(value: Value): string;
  /** Charges work that is out of proportion to the arguments and the result, counted in values. */
  spend(work: number): void;
}

/** A call as written, before its arguments are evaluated. */
export interface Written {
  readonly version: TemplateVersion;
  isCall(value: Value): boolean;
}

export interface TemplateFunction {
  /** The form of the arguments, shown as help for a malformed call. */
  readonly usage: string;
  /** Whether the written arguments have the right form. It may throw `CallError` to say more. */
  accepts?(args: Value, written: Written): boolean;
  /** `apply` accepts arguments that hold unknowns. Otherwise any unknown makes the result unknown. */
  readonly handlesUnknown?: true;
  /** `apply` marks the secret parts of its result itself. Otherwise any secret argument makes the whole result secret. */
  readonly handlesSecret?: true;
  /** The result is an existing value, so it does not count as work. */
  readonly looksUp?: true;
  apply(args: Value, call: Call): Value;
}

export const isListOf =
  (fewest: number, most = fewest) =>
  (args: Value): boolean =>
    args.kind === 'list' && args.items.length >= fewest && args.items.length <= most;

export const MANY = Number.POSITIVE_INFINITY;

export function need<K extends Value['kind']>(kind: K, value: Value | undefined, what: string): Value & { kind: K } {
  if (value?.kind === kind) return value as Value & { kind: K };
  throw new CallError(value ? `${what} must be a ${kind}, not ${kindOf(value)}` : `${what} is missing`, { at: value });
}

/** The first arguments of a list; an `if` without a second value can have removed some. */
export function positional(args: Value, fewest: number): readonly [Value, Value, Value, ...Value[]] {
  const { items } = need('list', args, 'the arguments');
  if (items.length < fewest) throw new CallError(`it needs ${fewest} arguments but has ${items.length}`);
  return items as [Value, Value, Value];
}

/** Throws if a string of this length would exceed the limit. Call it before building the string. */
export function checkTextLength(length: number, { stringLength }: Limits): void {
  if (length <= stringLength) return;
  throw new CallError(`the result is longer than ${stringLength} characters (limit stringLength)`, {
    code: 'limit-exceeded',
  });
}

/** Throws if this many values would exceed the limit. Call it before building them. */
export function checkValueCount(count: number, { valueNodes }: Limits): void {
  if (count <= valueNodes) return;
  throw new CallError(`the result has more than ${valueNodes} values (limit valueNodes)`, { code: 'limit-exceeded' });
}

/** Characters that can be searched in the time that making one value takes. */
const SEARCHED_PER_VALUE = 256;

/** The cost, in values, of searching a text for that many placeholders. */
export const searchCost = (text: string, placeholders: number): number =>
  placeholders * (text.length / SEARCHED_PER_VALUE + 0.25);

/** Splits without ever making more parts than the budget allows. */
export function splitWithin(text: string, separator: string | RegExp, limits: Limits): string[] {
  if (separator === '') throw new CallError('the delimiter or placeholder cannot be empty');
  const parts = text.split(separator, limits.valueNodes + 1);
  checkValueCount(parts.length, limits);
  return parts;
}

export function joinWithin(parts: readonly string[], separator: string, limits: Limits): string {
  checkTextLength(
    parts.reduce((length, part) => length + part.length + separator.length, -separator.length),
    limits,
  );
  return parts.join(separator);
}
