import type { Use } from '../diagnostics/changed-literal.ts';
import { kindOf, type Report } from '../diagnostics/report.ts';
import { type ConstraintContext, type Violation, violations } from '../schema/constraints.ts';
import { derivedFrom, splitCommas } from '../value/convert.ts';
import { JsonSyntaxError, parseJsonText } from '../value/json-text.ts';
import { exceededLimit, measure } from '../value/measure.ts';
import { pythonText, shown, toBoolean, toNumber } from '../value/python.ts';
import { cachedByContent, type ListValue, list, markSecret, string, UNKNOWN, type Value } from '../value/value.ts';
import type { ParameterDefinition } from './model.ts';

const asText = (value: Value): Value => (measure(value).unknown ? UNKNOWN : string(pythonText(value)));

const asTexts = cachedByContent(({ items }: ListValue) => list(items.map(asText)));

function asJson(value: Value): Value | string {
  if (value.kind !== 'string' || value.value === '') return value;
  try {
    return parseJsonText(value.value);
  } catch (error) {
    if (error instanceof JsonSyntaxError) return `Value must be valid JSON: ${error.message}`;
    throw error;
  }
}

export const USE_OF_TYPE: Readonly<Record<ParameterDefinition['type'], Use>> = {
  string: 'text',
  comma_delimited_list: 'text',
  number: 'number',
  boolean: 'number',
  json: 'data',
};

/** The value in the parameter's type, or why it cannot be. */
export function convertParameter(type: ParameterDefinition['type'], value: Value): Value | string {
  if (value.kind === 'unknown') return value;
  switch (type) {
    case 'string':
      return value.kind === 'string' ? value : asText(value);
    case 'number':
      return toNumber(value) ?? `${shown(value)} is not a number`;
    case 'boolean':
      return toBoolean(value) ?? `${shown(value)} is not a boolean; use true or false`;
    case 'json':
      return asJson(value);
    case 'comma_delimited_list':
      if (value.kind === 'list') return asTexts(value);
      if (value.kind === 'string') return splitCommas(value.value);
      return `Value must be a comma-delimited list string or a list, not ${kindOf(value)}`;
  }
}

/** Converts and checks a parameter's value, and marks it secret if it is hidden. A faulty value becomes unknown. */
export function checkParameter(
  { name, type, hidden, constraints, span }: ParameterDefinition,
  given: Value,
  context: ConstraintContext,
  report: Report,
): Value {
  const marked = hidden ? markSecret(given) : given;
  const converted = convertParameter(type, marked);
  const value = typeof converted === 'string' ? UNKNOWN : derivedFrom(marked, converted);
  const tooLarge = exceededLimit(value, context.limits);
  let problems: Violation[];
  if (typeof converted === 'string') problems = [{ message: converted }];
  else if (tooLarge) problems = [{ message: `it ${tooLarge}`, code: 'limit-exceeded' }];
  else problems = violations(value, constraints, context, report);
  if (type === 'number' && value.kind === 'float' && !Number.isFinite(value.value) && !value.secret)
    report.warn('not-finite', `Parameter '${name}' is ${shown(value)}, which no request can carry`, given.span ?? span);
  for (const { code = 'invalid-parameter', message } of problems) {
    report.add({
      severity: 'error',
      code,
      message: `Parameter '${name}' is invalid: ${message}`,
      span: given.span ?? span,
      ...(measure(marked).secret && { hideSource: true }),
    });
  }
  return problems.length > 0 ? UNKNOWN : value;
}
