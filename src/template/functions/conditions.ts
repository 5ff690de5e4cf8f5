import { equalityKey } from '../value/python.ts';
import { boolean, UNKNOWN } from '../value/value.ts';
import { isListOf, MANY, positional, type TemplateFunction } from './call.ts';

export const equals: TemplateFunction = {
  usage: '[value, value]',
  accepts: isListOf(2),
  apply(args) {
    const [left, right] = positional(args, 2);
    return boolean(equalityKey(left) === equalityKey(right));
  },
};

export const not: TemplateFunction = {
  usage: 'condition',
  accepts: (args) => args.kind !== 'null',
  apply(args, { scope }) {
    const holds = scope.holds(args);
    return holds === undefined ? UNKNOWN : boolean(!holds);
  },
};

export const cfnNot: TemplateFunction = {
  usage: '[condition]',
  accepts: isListOf(1),
  apply: (args, call) => not.apply(positional(args, 1)[0], call),
};

/** Stops at the first condition that settles the answer, even if an earlier one is not known. */
const settledBy = (decisive: boolean): TemplateFunction => ({
  usage: '[condition, condition, ...]',
  accepts: isListOf(2, MANY),
  handlesUnknown: true,
  apply(args, { scope }) {
    let undecided = false;
    for (const condition of positional(args, 2)) {
      const holds = scope.holds(condition);
      if (holds === decisive) return boolean(decisive);
      undecided ||= holds === undefined;
    }
    return undecided ? UNKNOWN : boolean(!decisive);
  },
});

export const and = settledBy(false);
export const or = settledBy(true);

/** The evaluator chooses the branch itself, because the other one must not be evaluated. */
export const choice: TemplateFunction = {
  usage: '[condition, value if true, value if false]',
  accepts: (args, { version }) => isListOf(version.version >= '2021-04-16' ? 2 : 3, 3)(args),
  apply: (chosen) => chosen,
};
