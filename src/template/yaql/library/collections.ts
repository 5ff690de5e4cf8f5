import { spend, spendOnInteger } from '../budget.ts';
import {
  type Data,
  DataSet,
  Dict,
  equal,
  isCollection,
  isList,
  isNumeric,
  itemsOf,
  joinAll,
  type List,
  type Pair,
  represent,
  Stream,
  typeName,
} from '../data.ts';
import { fail } from '../error.ts';
import {
  any,
  dict,
  either,
  func,
  int,
  items,
  type Lambda,
  lambda,
  list,
  method,
  type Overload,
  type Rule,
  rules,
} from '../signature.ts';

export function valueAt(target: Dict, key: Data): Data {
  const value = target.get(key);
  return value === undefined ? fail(`there is no key ${represent(key)}`) : value;
}

export function elementAt(target: Data, key: Data): Data {
  if (target instanceof Dict) return valueAt(target, key);
  if (!isList(target) || typeof key !== 'bigint') {
    const hint = target instanceof Stream ? ' (call toList() first)' : '';
    return fail(`cannot index ${typeName(target)} by ${typeName(key)}${hint}`);
  }
  const value = target.at(Number(key));
  return value === undefined ? fail(`index ${key} is out of range for a list of ${target.length}`) : value;
}

export function* chain(collections: Iterable<Iterable<Data>>): Generator<Data> {
  for (const collection of collections) yield* collection;
}

/** The `+` operator, for every type that it accepts. */
export function add(left: Data, right: Data): Data {
  if (typeof left === 'bigint' && typeof right === 'bigint') {
    spendOnInteger(left + right);
    return left + right;
  }
  if (isNumeric(left) && isNumeric(right)) return Number(left) + Number(right);
  if (typeof left === 'string' && typeof right === 'string') return joinAll([left, right], '');
  if (left instanceof Dict && right instanceof Dict) return new Dict([...left.pairs(), ...right.pairs()]);
  if (!isCollection(left) || !isCollection(right)) {
    return fail(`"+" does not take (${typeName(left)}, ${typeName(right)})`);
  }
  if (isList(left) && isList(right)) {
    spend((left.length + right.length) / 8);
    return [...left, ...right];
  }
  const joined = chain([itemsOf(left), itemsOf(right)]);
  return left instanceof DataSet && right instanceof DataSet ? new DataSet(joined) : new Stream(joined);
}

/** `list` and `set` take the items of a stream, but keep a list as one item. */
export function* spreadStreams(values: Iterable<Data>): Generator<Data> {
  for (const value of values) {
    if (value instanceof Stream) yield* spreadStreams(itemsOf(value));
    else yield value;
  }
}

function repeatList(values: List, times: number): List {
  const length = values.length === 0 ? 0 : values.length * Math.max(times, 0);
  spend(length);
  return Array.from({ length }, (_, index) => values[index % values.length] as Data);
}

const pairsOf = (given: readonly Rule[]): Pair[] => given.map(([key, value]) => [key.value(), value.value()]);

function toPair(item: Data): Pair {
  const [key, value] = isCollection(item) ? itemsOf(item) : typeof item === 'string' ? item : [];
  return key === undefined || value === undefined ? fail('"dict" needs pairs of key and value') : [key, value];
}

function withoutKeys(target: Dict, keys: Iterable<Data>): Dict {
  const unwanted = new DataSet(keys);
  return new Dict(target.pairs().filter(([key]) => !unwanted.has(key)));
}

function getOr(target: Dict, key: Data, fallback: Data): Data {
  const value = target.get(key);
  return value === undefined ? fallback : value;
}

function merge(left: Dict, right: Dict, mergeLists: Lambda, mergeItems: Lambda, maxLevels: number): Dict {
  const merged = right.pairs().map(([key, theirs]): Pair => {
    const ours = left.get(key);
    if (ours === undefined) return [key, theirs];
    if (maxLevels === 1 || !(theirs instanceof Dict || isList(theirs))) return [key, mergeItems(ours, theirs)];
    if (isList(ours) && isList(theirs)) return [key, mergeLists(ours, theirs)];
    if (ours instanceof Dict && theirs instanceof Dict) {
      return [key, merge(ours, theirs, mergeLists, mergeItems, Math.max(maxLevels - 1, 0))];
    }
    return fail(`cannot merge ${typeName(ours)} with ${typeName(theirs)} at key ${represent(key)}`);
  });
  return new Dict([...left.pairs(), ...merged]);
}

const distinctItems: Lambda = (...lists) => [...new DataSet(chain(lists.filter(isList).map(itemsOf)))];
const secondArgument: Lambda = (_, second = null) => second;

/** Building lists and dicts, and everything about dicts. */
export const collections: readonly Overload[] = [
  func('#list', [any.many], (values) => values),
  func('#map dict', [rules], (given) => new Dict(pairsOf(given))),
  func('#index', [any(), any()], elementAt),
  func('#index', [dict(), any(), any('default')], getOr),
  func('list', [any.many], (values) => [...spreadStreams(values)]),
  func('dict', [items()], (pairs) => new Dict(Array.from(pairs, toPair))),
  func('+', [any(), any()], add),
  func('*', [list(), int()], repeatList),
  func('*', [int(), list()], (times, values) => repeatList(values, times)),
  func('isList', [any()], isList),
  func('isDict', [any()], (value) => value instanceof Dict),
  func('isIterable', [any()], isCollection),
  either('len', [list()], (values) => BigInt(values.length)),
  either('len', [dict()], (target) => BigInt(target.size)),
  method('toList memorize', [items()], (collection) => [...collection]),
  method(
    'toDict',
    [items(), lambda('keySelector'), lambda('valueSelector', undefined)],
    (collection, key, value) => new Dict(Array.from(collection, (item) => [key(item), value ? value(item) : item])),
  ),

  method('get', [dict(), any('key'), any('default', null)], getOr),
  method('set', [dict(), any(), any()], (target, key, value) => new Dict([...target.pairs(), [key, value]])),
  method('set', [dict(), dict()], add),
  method('set', [dict(), rules], (target, given) => new Dict([...target.pairs(), ...pairsOf(given)])),
  method('keys', [dict()], (target) => target.pairs().map(([key]) => key)),
  method('values', [dict()], (target) => target.pairs().map(([, value]) => value)),
  method('items', [dict()], (target) => target.pairs()),
  method('containsKey', [dict(), any('key')], (target, key) => target.get(key) !== undefined),
  method('containsValue', [dict(), any('value')], (target, sought) =>
    target.pairs().some(([, value]) => equal(value, sought)),
  ),
  method('delete', [dict(), any.many], withoutKeys),
  method('deleteAll', [dict(), items('keys')], withoutKeys),
  method(
    'mergeWith',
    [
      dict(),
      dict('another'),
      lambda('listMerger', distinctItems),
      lambda('itemMerger', secondArgument),
      int('maxLevels', 0),
    ],
    merge,
  ),
];
