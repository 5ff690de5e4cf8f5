import { spend } from '../budget.ts';
import {
  compare,
  type Data,
  DataSet,
  Dict,
  equal,
  isCollection,
  isList,
  isTruthy,
  itemsOf,
  type List,
} from '../data.ts';
import { fail, YaqlError } from '../error.ts';
import { any, either, func, items, type Lambda, lambda, list, method, type Overload } from '../signature.ts';
import { add } from './collections.ts';
import { larger, smaller } from './math.ts';

type Items = Iterable<Data>;

const itself: Lambda = (item = null) => item;

function indexWhere(collection: Items, test: (item: Data) => Data, which: 'first' | 'last' = 'first'): bigint {
  let [index, found] = [0n, -1n];
  for (const item of collection) {
    if (isTruthy(test(item))) {
      if (which === 'first') return index;
      found = index;
    }
    index++;
  }
  return found;
}

const contains = (collection: Items, sought: Data): boolean =>
  indexWhere(collection, (item) => equal(item, sought)) >= 0n;

function* accumulate(collection: Items, combine: (total: Data, item: Data) => Data, seed?: Data): Generator<Data> {
  let total = seed;
  if (total !== undefined) yield total;
  for (const item of collection) {
    total = total === undefined ? item : combine(total, item);
    yield total;
  }
  if (total === undefined) fail('the collection is empty and there is no initial value');
}

function last(collection: Items, fallback?: Data): Data {
  let found = fallback;
  for (const item of collection) found = item;
  return found === undefined ? fail('the collection is empty') : found;
}

const folding = (name: string, combine: (total: Data, item: Data) => Data): Overload =>
  method(name, [items(), any('initial', undefined)], (collection, seed) => last(accumulate(collection, combine, seed)));

interface SortKey {
  readonly selector: Lambda;
  readonly direction: 1 | -1;
}

/** How each sorted list was sorted, for `thenBy`. */
const sortKeys = new WeakMap<List, readonly SortKey[]>();

function sort(collection: Items, keys: readonly SortKey[]): List {
  const rows = Array.from(collection, (item) => ({ item, values: keys.map(({ selector }) => selector(item)) }));
  rows.sort((left, right) => {
    for (const [index, { direction }] of keys.entries()) {
      spend(0.25);
      const order = compare(left.values[index] as Data, right.values[index] as Data);
      if (order) return order * direction;
    }
    return 0;
  });
  const sorted = rows.map(({ item }) => item);
  sortKeys.set(sorted, keys);
  return sorted;
}

const sorting = (suffix: string, direction: 1 | -1): Overload[] => [
  method(`orderBy${suffix}`, [items(), lambda('selector')], (collection, selector) =>
    sort(collection, [{ selector, direction }]),
  ),
  method(`thenBy${suffix}`, [list(), lambda('selector')], (sorted, selector) => {
    const earlier = sortKeys.get(sorted) ?? fail(`"thenBy${suffix}" must follow "orderBy"`);
    return sort(itemsOf(sorted), [...earlier, { selector, direction }]);
  }),
];

function attempt(work: () => Data): Data | YaqlError {
  try {
    return work();
  } catch (error) {
    if (error instanceof YaqlError) return error;
    throw error;
  }
}

/** An aggregator takes a group's values. One written for YAQL 1.1.1 takes, and gives, the pair of key and values. */
function aggregateGroup(key: Data, values: List, aggregator: Lambda): Data {
  const modern = attempt(() => aggregator(values));
  if (!(modern instanceof YaqlError)) return [key, modern];
  const old = attempt(() => aggregator([key, values]));
  if (old instanceof YaqlError || !isList(old) || old.length !== 2) throw modern;
  return old;
}

function* groupBy(collection: Items, key: Lambda, value: Lambda, aggregator: Lambda | undefined): Generator<Data> {
  const members = Array.from(collection, (item) => [key(item), value(item)] as const);
  const groups = new Dict(members.map(([name]) => [name, []]));
  for (const [name, member] of members) (groups.get(name) as Data[]).push(member);
  for (const [name, values] of groups.pairs()) {
    yield aggregator ? aggregateGroup(name, values as List, aggregator) : [name, values];
  }
}

const withPredicate = [items(), lambda('predicate')] as const;
const withSelector = [items(), lambda('selector')] as const;

/** Filtering, searching, folding, sorting and grouping. */
export const queries: readonly Overload[] = [
  method('where filter', withPredicate, function* (collection, predicate) {
    for (const item of collection) if (isTruthy(predicate(item))) yield item;
  }),
  method('select map', withSelector, function* (collection, selector) {
    for (const item of collection) yield selector(item);
  }),
  method('selectMany', withSelector, function* (collection, selector) {
    for (const item of collection) {
      const inner = selector(item);
      yield* isCollection(inner) ? itemsOf(inner) : [inner];
    }
  }),
  either('distinct', [items(), lambda('keySelector', itself)], function* (collection, key) {
    const seen = new DataSet();
    for (const item of collection) if (seen.add(key(item))) yield item;
  }),
  method(
    'join',
    [items(), items('collection2'), lambda('predicate'), lambda('selector')],
    function* (outer, inner, on, pick) {
      const kept = [...inner];
      for (const left of outer) for (const right of kept) if (isTruthy(on(left, right))) yield pick(left, right);
    },
  ),
  method(
    'groupBy',
    [items(), lambda('keySelector'), lambda('valueSelector', itself), lambda('aggregator', undefined)],
    groupBy,
  ),
  ...sorting('', 1),
  ...sorting('Descending', -1),

  either('any', [items(), lambda('predicate', () => true)], (collection, test) => indexWhere(collection, test) >= 0n),
  either(
    'all',
    [items(), lambda('predicate', itself)],
    (collection, test) => indexWhere(collection, (item) => !isTruthy(test(item))) < 0n,
  ),
  method('contains', [items(), any('value')], contains),
  func('in', [any(), items()], (value, collection) => contains(collection, value)),
  method('indexOf', [items(), any('item')], (collection, sought) =>
    indexWhere(collection, (item) => equal(item, sought)),
  ),
  method('lastIndexOf', [items(), any('item')], (collection, sought) =>
    indexWhere(collection, (item) => equal(item, sought), 'last'),
  ),
  method('indexWhere', withPredicate, indexWhere),
  method('lastIndexWhere', withPredicate, (collection, test) => indexWhere(collection, test, 'last')),

  either('len', [items()], (collection) => BigInt([...collection].length)),
  method('count', [items()], (collection) => BigInt([...collection].length)),
  method('first', [items(), any('default', undefined)], ([first], fallback) =>
    first === undefined ? last([], fallback) : first,
  ),
  method('last', [items(), any('default', undefined)], last),
  method('single', [items()], ([only, second]) =>
    only === undefined || second !== undefined ? fail('the collection does not have exactly one item') : only,
  ),
  folding('sum', add),
  folding('max', larger),
  folding('min', smaller),
  method('aggregate reduce', [...withSelector, any('seed', undefined)], (...given) => last(accumulate(...given))),
  method('accumulate', [...withSelector, any('seed', undefined)], accumulate),
];
