import { measure } from '../value/measure.ts';
import { map, type Value } from '../value/value.ts';
import { checkYaql, evaluateYaql, stepsTaken, YaqlError, YaqlLimitError } from '../yaql/index.ts';
import { CallError, need, type TemplateFunction } from './call.ts';

/** A step takes as long as handling this many values. */
const VALUES_PER_STEP = 2;

/** A failure's message may quote any piece of the data, so with a secret in it the message is withheld. */
function withCallErrors<T>(args: Value, expression: Value, run: () => T): T {
  try {
    return run();
  } catch (error) {
    if (!(error instanceof YaqlError)) throw error;
    const message = measure(args).secret
      ? 'the expression failed; the reason is withheld because its data holds a secret'
      : error.message;
    throw new CallError(message, {
      at: expression,
      ...(error instanceof YaqlLimitError && { code: 'limit-exceeded' }),
    });
  }
}

export const yaql: TemplateFunction = {
  usage: '{expression: text, data: value}',
  accepts(args, { isCall }) {
    if (args.kind !== 'map' || [...args.entries.keys()].some((key) => key !== 'expression' && key !== 'data'))
      return false;
    const expression = args.entries.get('expression');
    if (expression && !isCall(expression)) {
      withCallErrors(expression, expression, () => checkYaql(need('string', expression, 'the expression').value));
    }
    return expression !== undefined;
  },
  apply(args, { scope, spend }) {
    const { entries } = need('map', args, 'the arguments');
    const expression = need('string', entries.get('expression'), 'the expression');
    try {
      return withCallErrors(args, expression, () =>
        evaluateYaql(expression.value, entries.get('data') ?? map(), scope.limits),
      );
    } finally {
      spend(stepsTaken() * VALUES_PER_STEP);
    }
  },
};
