import { compare, type Data, equal, isTruthy, itemsOf, Scope, Stream } from '../data.ts';
import { fail } from '../error.ts';
import {
  any,
  callerScope,
  context,
  flag,
  func,
  int,
  items,
  lambda,
  method,
  named,
  type Overload,
  rules,
  text,
  unevaluated,
} from '../signature.ts';

/** Logic, comparison, branching and variables. */
export const control: readonly Overload[] = [
  func('and', [any(), unevaluated()], (left, right) => (isTruthy(left) ? right.value() : left)),
  func('or', [any(), unevaluated()], (left, right) => (isTruthy(left) ? left : right.value())),
  func('#not', [flag()], (value) => !value),
  func('bool', [flag('value')], (value) => value),
  func('isBoolean', [any('value')], (value) => typeof value === 'boolean'),

  func('=', [any(), any()], equal),
  func('!=', [any(), any()], (left, right) => !equal(left, right)),
  func('<', [any(), any()], (left, right) => compare(left, right) < 0),
  func('<=', [any(), any()], (left, right) => compare(left, right) <= 0),
  func('>', [any(), any()], (left, right) => compare(left, right) > 0),
  func('>=', [any(), any()], (left, right) => compare(left, right) >= 0),

  func('switch', [rules], (cases) => cases.find(([condition]) => isTruthy(condition.value()))?.[1].value() ?? null),
  func('coalesce', [unevaluated.many], (options) => options.find((one) => one.value() !== null)?.value() ?? null),
  func('selectCase', [unevaluated.many], (cases) => {
    const index = cases.findIndex((condition) => isTruthy(condition.value()));
    return BigInt(index < 0 ? cases.length : index);
  }),
  func('selectAllCases', [unevaluated.many], function* (cases) {
    for (const [index, condition] of cases.entries()) if (isTruthy(condition.value())) yield BigInt(index);
  }),
  func('examine', [unevaluated.many], function* (cases) {
    for (const condition of cases) yield isTruthy(condition.value());
  }),
  method('switchCase', [int(), unevaluated.many], (index, cases) => (cases[index] ?? cases.at(-1))?.value() ?? null),
  method('assert', [any(), lambda('condition'), text('message', 'Assertion failed')], (value, condition, message) => {
    const kept = value instanceof Stream ? [...itemsOf(value)] : value;
    return isTruthy(condition(kept)) ? kept : fail(message);
  }),

  func('->', [context(), unevaluated()], (scope, body) => body.within(scope)),
  func('let with', [callerScope, any.many, named], (scope, values, names) => new Scope(scope, values, names)),
  func('def', [callerScope, text('name'), unevaluated('func')], (scope, name, body) =>
    scope.define(name, (inner) => (values, names) => body.within(new Scope(inner, values, names))),
  ),
  method('unpack', [callerScope, items(), text.many], (scope, collection, names) => {
    const values = [...collection];
    if (names.length === 0) return new Scope(scope, values);
    if (names.length !== values.length) fail(`cannot unpack ${values.length} items into ${names.length} names`);
    return new Scope(scope, [], new Map(names.map((name, index) => [name, values[index] as Data])));
  }),
];
