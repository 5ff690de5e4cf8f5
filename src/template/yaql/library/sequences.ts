import { spend } from '../budget.ts';
import { type Data, DataSet, equal, isCollection, isTruthy, itemsOf, type List, typeName } from '../data.ts';
import { fail } from '../error.ts';
import { any, bigint, either, flag, func, int, items, lambda, list, method, type Overload } from '../signature.ts';
import { chain } from './collections.ts';

type Items = Iterable<Data>;

function* numbered(collection: Items): Generator<[number, Data]> {
  let index = 0;
  for (const item of collection) yield [index++, item];
}

function* count(start: bigint, step: bigint, stop?: bigint): Generator<Data> {
  if (step === 0n && stop !== undefined) fail('the step of a range must not be zero');
  for (let value = start; stop === undefined || (step > 0n ? value < stop : value > stop); value += step) yield value;
}

const notNegative = (amount: number): number => (amount < 0 ? fail('the count must not be negative') : amount);

function* take(collection: Items, amount: number): Generator<Data> {
  if (notNegative(amount) === 0) return;
  for (const [index, item] of numbered(collection)) {
    yield item;
    if (index + 1 >= amount) return;
  }
}

function* flatten(collection: Items): Generator<Data> {
  for (const item of collection) yield* isCollection(item) ? flatten(itemsOf(item)) : [item];
}

/** Without a `filler` it ends with the shortest collection. */
function* zip(collections: readonly Items[], filler?: Data): Generator<Data> {
  const sources = collections.map((collection) => collection[Symbol.iterator]());
  for (;;) {
    const row = sources.map((source) => source.next());
    if (row[filler === undefined ? 'some' : 'every'](({ done }) => done)) return;
    yield row.map(({ done, value }) => (done ? (filler ?? null) : value));
  }
}

/** A negative `length` reaches to the end. */
function* replaceRange(collection: Items, position: number, values: Items, length: number): Generator<Data> {
  let replaced = false;
  for (const [index, item] of numbered(collection)) {
    if (index < position || (length >= 0 && index >= position + length)) yield item;
    else if (!replaced) {
      replaced = true;
      yield* values;
    }
  }
}

function* insertMany(collection: Items, position: number, values: Items): Generator<Data> {
  let inserted = false;
  for (const [index, item] of numbered(collection)) {
    if (!inserted && index >= position) {
      inserted = true;
      yield* values;
    }
    yield item;
  }
  if (!inserted) yield* values;
}

/** Cuts the collection before each item for which `startsRun` holds. */
function* runs(collection: Items, startsRun: (item: Data, run: List) => boolean): Generator<Data> {
  let run: Data[] = [];
  for (const item of collection) {
    if (startsRun(item, run) && run.length > 0) {
      yield run;
      run = [];
    }
    run.push(item);
  }
  if (run.length > 0) yield run;
}

const withPredicate = [items(), lambda('predicate')] as const;
const selector = lambda('selector', (item: Data): Data => item);

/** Making sequences, and cutting and joining them by position. */
export const sequences: readonly Overload[] = [
  func('range', [bigint('stop')], (stop) => count(0n, 1n, stop)),
  func('range', [bigint('start'), bigint('stop'), bigint('step', 1n)], (start, stop, step) => count(start, step, stop)),
  func('sequence', [bigint('start', 0n), bigint('step', 1n)], count),
  method('repeat', [any(), int('times', -1)], function* (value, times) {
    for (let made = 0; made !== times; made++) yield value;
  }),
  method('cycle', [items()], function* (collection) {
    const seen: Data[] = [];
    for (const item of collection) {
      seen.push(item);
      yield item;
    }
    while (seen.length > 0) yield* seen;
  }),
  func(
    'generate',
    [any('initial'), lambda('predicate'), lambda('producer'), selector, flag('decycle', false)],
    function* (initial, goesOn, produce, pick, decycle) {
      const seen = new DataSet();
      for (let item = initial; isTruthy(goesOn(item)) && (!decycle || seen.add(item)); item = produce(item)) {
        yield pick(item);
      }
    },
  ),
  func(
    'generateMany',
    [any('initial'), lambda('producer'), selector, flag('decycle', false), flag('depthFirst', false)],
    function* (initial, produce, pick, decycle, depthFirst) {
      const seen = new DataSet();
      const waiting = [initial];
      for (let head = 0; head < waiting.length; ) {
        const item = (depthFirst ? waiting.pop() : waiting[head++]) as Data;
        if (decycle && !seen.add(item)) continue;
        yield pick(item);
        const produced = produce(item);
        if (!isCollection(produced)) fail(`"generateMany" needs collections, not ${typeName(produced)}`);
        const next = [...itemsOf(produced)];
        for (const child of depthFirst ? next.reverse() : next) waiting.push(child);
      }
    },
  ),

  method('take limit', [items(), int('count')], take),
  method('skip', [items(), int('count')], (collection, amount) => replaceRange(collection, 0, [], notNegative(amount))),
  method('takeWhile', withPredicate, function* (collection, predicate) {
    for (const item of collection) {
      if (!isTruthy(predicate(item))) return;
      yield item;
    }
  }),
  method('skipWhile', withPredicate, function* (collection, predicate) {
    let skipping = true;
    for (const item of collection) {
      skipping &&= isTruthy(predicate(item));
      if (!skipping) yield item;
    }
  }),
  either('append', [items(), any.many], (collection, values) => chain([collection, values])),
  either('concat', [items.many], chain),
  either('enumerate', [items('collection'), bigint('start', 0n)], function* (collection, start) {
    for (const [index, item] of numbered(collection)) yield [start + BigInt(index), item];
  }),
  method('flatten', [items()], flatten),
  method('reverse', [items()], (collection) => chain([[...collection].reverse()])),
  method('zip', [items.many], (collections) => zip(collections)),
  method('zipLongest', [items.many, any('default', null)], zip),
  method('defaultIfEmpty', [items(), items('default')], (collection, fallback) => {
    const kept = [...collection];
    return kept.length > 0 ? kept : [...fallback];
  }),

  method('delete', [items(), int('position'), int('count', 1)], (collection, position, length) =>
    replaceRange(collection, position, [], length),
  ),
  method('replace', [items(), int('position'), any('value'), int('count', 1)], (collection, position, value, length) =>
    replaceRange(collection, position, [value], length),
  ),
  method('replaceMany', [items(), int('position'), items('values'), int('count', 1)], replaceRange),
  method('insert', [list(), int('position'), any('value')], (values, position, value) => {
    spend(values.length);
    return values.toSpliced(position, 0, value);
  }),
  method('insert', [items(), int('position'), any('value')], (collection, position, value) =>
    insertMany(collection, position, [value]),
  ),
  method('insertMany', [items(), int('position'), items('values')], insertMany),

  method('slice', [items(), int('length')], (collection, length) =>
    runs(notNegative(length) === 0 ? [] : collection, (_, run) => run.length === length),
  ),
  method('sliceWhere', withPredicate, (collection, predicate) => {
    let previous: Data = null;
    return runs(collection, (item) => {
      const before = previous;
      previous = predicate(item);
      return !equal(before, previous);
    });
  }),
  method('splitWhere', withPredicate, function* (collection, predicate) {
    let run: Data[] = [];
    for (const item of collection) {
      if (isTruthy(predicate(item))) {
        yield run;
        run = [];
      } else run.push(item);
    }
    if (run.length > 0) yield run;
  }),
  method('splitAt', [items(), int('index')], (collection, index) => {
    const all = [...collection];
    return [all.slice(0, index), all.slice(index)];
  }),
];
