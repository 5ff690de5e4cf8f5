import { kindOf, member } from '../diagnostics/report.ts';
import { JsonSyntaxError, parseJsonText, toJsonText } from '../value/json-text.ts';
import { equalityKey, isTruthy, toInteger } from '../value/python.ts';
import { boolean, list, type MapValue, map, markSecret, string, UNKNOWN, type Value } from '../value/value.ts';
import { type Call, CallError, isListOf, need, positional, type TemplateFunction } from './call.ts';

const mapOrNull = (value: Value | undefined, what: string): MapValue =>
  value === undefined || value.kind === 'null' ? map() : need('map', value, what);

/** Defines a function that combines collections without reading their members, which may be unknown or secret. */
function combining(usage: string, combine: (operands: readonly Value[], call: Call) => Value): TemplateFunction {
  return {
    usage,
    handlesUnknown: true,
    handlesSecret: true,
    apply(args, call) {
      const operands = args.kind === 'unknown' ? [args] : need('list', args, 'the arguments').items;
      const result = operands.some(({ kind }) => kind === 'unknown') ? UNKNOWN : combine(operands, call);
      return args.secret || operands.some(({ secret }) => secret) ? markSecret(result) : result;
    },
  };
}

const mergeMaps = combining('[map, map, ...]', (maps) =>
  map(maps.flatMap((value) => [...mapOrNull(value, 'each item to merge').entries])),
);

/** Accepts the empty string too, which a `json` parameter is often given to mean "nothing". */
export const mapMerge: TemplateFunction = {
  ...mergeMaps,
  apply: (args, call) => (args.kind === 'string' && args.value === '' ? map() : mergeMaps.apply(args, call)),
};

export const listConcat = combining('[list, list, ...]', (lists, { show }) =>
  list(
    lists.flatMap((value) => {
      if (value.kind === 'list') return value.items;
      if (value.kind === 'null') return [];
      throw new CallError(`each item to concat must be a list, but ${show(value)} is ${kindOf(value)}`, { at: value });
    }),
  ),
);

export const listConcatUnique: TemplateFunction = {
  usage: listConcat.usage,
  apply(args, call) {
    const seen = new Set<string>();
    const { items } = need('list', listConcat.apply(args, call), 'the result');
    return list(items.filter((item) => seen.size < seen.add(equalityKey(item)).size));
  },
};

export const mapReplace: TemplateFunction = {
  usage: '[map, {keys: {old: new}, values: {old: new}}]',
  apply(args, { show }) {
    const [given, changes, extra] = positional(args, 2);
    const input = mapOrNull(given, 'the first argument').entries;
    const rules = mapOrNull(changes, 'the second argument');
    if (extra || [...rules.entries.keys()].some((key) => key !== 'keys' && key !== 'values')) {
      throw new CallError('it takes a map, and a map with only "keys" and "values"', { at: extra ?? changes });
    }
    const keys = mapOrNull(rules.entries.get('keys'), '"keys"');
    const values = mapOrNull(rules.entries.get('values'), '"values"').entries;
    const result = new Map<string, Value>();
    for (const [old, value] of input) {
      const renamed = member(keys, old);
      if (renamed?.kind === 'list' || renamed?.kind === 'map') need('string', renamed, 'a new key');
      const key = renamed ? (renamed.kind === 'string' ? renamed.value : toJsonText(renamed)) : old;
      if (renamed && ((key !== old && input.has(key)) || result.has(key))) {
        const side = input.has(key) ? 'input' : 'output';
        throw new CallError(`the new key ${show(renamed)} collides with a key in the ${side} map`, { at: renamed });
      }
      result.set(key, (value.kind === 'string' && values.get(value.value)) || value);
    }
    return map(result);
  },
};

export const filter: TemplateFunction = {
  usage: '[[value to remove, ...], list]',
  accepts: isListOf(2),
  apply(args) {
    const [values, sequence] = positional(args, 2);
    if (!isTruthy(sequence)) return sequence;
    const { items } = need('list', sequence, 'what it filters');
    const unwanted = new Set(
      isTruthy(values) ? need('list', values, 'the values to remove').items.map(equalityKey) : [],
    );
    return list(items.filter((item) => !unwanted.has(equalityKey(item))));
  },
};

export const contains: TemplateFunction = {
  usage: '[value, list]',
  accepts: isListOf(2),
  apply(args) {
    const [value, sequence] = positional(args, 2);
    if (sequence.kind === 'string')
      return boolean(sequence.value.includes(need('string', value, 'what it seeks in text').value));
    const wanted = equalityKey(value);
    return boolean(need('list', sequence, 'the second argument').items.some((item) => equalityKey(item) === wanted));
  },
};

function parseCollection(text: string): Value {
  try {
    return parseJsonText(text);
  } catch (error) {
    throw error instanceof JsonSyntaxError
      ? new CallError(`the text to select from is not JSON: ${error.message}`)
      : error;
  }
}

export const cfnSelect: TemplateFunction = {
  usage: '[index or key, collection]',
  accepts: isListOf(2),
  apply(args) {
    const [index, given] = positional(args, 2);
    if (given.kind === 'string' && given.value === '') return given;
    const collection = given.kind === 'string' ? parseCollection(given.value) : given;
    if (collection.kind === 'null') return string('');
    if (collection.kind === 'map') return collection.entries.get(need('string', index, 'the key').value) ?? string('');
    const { items } = need('list', collection, 'what it selects from');
    const position = toInteger(index);
    if (!position) throw new CallError('the index must be an integer', { at: index });
    return items.at(Number(position.value)) ?? string('');
  },
};

export const memberListToMap: TemplateFunction = {
  usage: '[key name, value name, [".member.0.Name=key", ".member.0.Value=value", ...]]',
  accepts: (args) =>
    isListOf(3)(args) &&
    positional(args, 3)
      .slice(0, 2)
      .every(({ kind }) => kind === 'string'),
  apply(args) {
    const [keyName, valueName, members] = positional(args, 3);
    const records = new Map<number, Map<string, string>>();
    for (const item of need('list', members, 'the members').items) {
      const { value } = need('string', item, 'each member');
      if (!value.includes('=')) throw new CallError('each member must have the form name=value', { at: item });
      const [, index, field = '', text = ''] = /^\.member\.(\d+)\.([^=]*)=(.*)$/s.exec(value) ?? [];
      if (index) records.set(Number(index), (records.get(Number(index)) ?? new Map()).set(field, text));
    }
    const pairs = [...records]
      .sort(([a], [b]) => a - b)
      .flatMap(([, record]) => {
        const [key, value] = [keyName, valueName].map((name) => record.get(need('string', name, 'a name').value));
        return key === undefined || value === undefined ? [] : [[key, string(value)] as const];
      });
    return map(pairs);
  },
};
