import { type Data, DataSet, itemsOf } from '../data.ts';
import { any, func, items, method, type Overload, set } from '../signature.ts';
import { spreadStreams } from './collections.ts';

const without = (left: DataSet, right: DataSet): Data[] => [...itemsOf(left)].filter((item) => !right.has(item));
const difference = (left: DataSet, right: DataSet): DataSet => new DataSet(without(left, right));
const isSubset = (left: DataSet, right: DataSet): boolean => without(left, right).length === 0;
const both = [set(), set('right')] as const;

export const sets: readonly Overload[] = [
  func('set', [any.many], (values) => new DataSet(spreadStreams(values))),
  func('isSet', [any()], (value) => value instanceof DataSet),
  method('toSet', [items()], (collection) => new DataSet(collection)),
  method('union', both, (left, right) => new DataSet([...itemsOf(left), ...itemsOf(right)])),
  method('intersect', both, (left, right) => difference(left, difference(left, right))),
  method('difference', both, difference),
  method('symmetricDifference', both, (left, right) => new DataSet([...without(left, right), ...without(right, left)])),
  method('add', [set(), any.many], (left, values) => new DataSet([...itemsOf(left), ...values])),
  method('remove', [set(), any.many], (left, values) => difference(left, new DataSet(values))),
  method('contains', [set(), any('value')], (whole, value) => whole.has(value)),
  func('in', [any(), set()], (value, whole) => whole.has(value)),
  func('-', both, difference),
  func('<=', both, isSubset),
  func('>=', both, (left, right) => isSubset(right, left)),
  func('<', both, (left, right) => left.size < right.size && isSubset(left, right)),
  func('>', both, (left, right) => left.size > right.size && isSubset(right, left)),
];
