import type { Limits } from '../limits.ts';
import { PatternError, PatternTimeout } from '../regex/pattern.ts';
import { map, type Value } from '../value/value.ts';
import { startMeter, stepsTaken } from './budget.ts';
import { fromValue, toValue } from './convert.ts';
import { Scope } from './data.ts';
import { exceed, fail, YaqlError, YaqlLimitError } from './error.ts';
import { evaluate } from './evaluate.ts';
import { parse } from './parser.ts';

export { stepsTaken, YaqlError, YaqlLimitError };

/** Throws `YaqlError` unless the expression is well formed. */
export function checkYaql(expression: string): void {
  parse(expression);
}

/** `data` is what the expression sees as `$.data`; its marks are not passed on. Throws `YaqlError`. */
export function evaluateYaql(expression: string, data: Value, limits: Limits): Value {
  startMeter(limits);
  const tree = parse(expression);
  try {
    // Converting the data does not count against the expression's steps.
    startMeter({ ...limits, yaqlSteps: Infinity });
    const scope = new Scope(undefined, [fromValue(map([['data', data]]))]);
    startMeter(limits);
    return toValue(evaluate(tree, scope), limits);
  } catch (error) {
    if (error instanceof PatternTimeout) exceed(error.message);
    if (error instanceof PatternError) fail(error.message);
    // The call stack is the limit on recursion, and on chains of lazy streams.
    if (error instanceof RangeError && error.message.includes('call stack')) fail('the expression recurses too deeply');
    throw error;
  }
}
