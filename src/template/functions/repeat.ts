import type { Limits } from '../limits.ts';
import { measure, textSize } from '../value/measure.ts';
import { list, markSecret, string, UNKNOWN, type Value } from '../value/value.ts';
import {
  type Call,
  CallError,
  checkValueCount,
  joinWithin,
  need,
  searchCost,
  splitWithin,
  type TemplateFunction,
} from './call.ts';

const MAPS_SINCE = '2016-10-14';
const PERMUTATIONS_SINCE = '2017-09-01';

type Binding = readonly [placeholder: string, item: Value];

function replaceWithin(text: string, placeholder: string, replacement: string, limits: Limits): string {
  // `replaceAll` is several times quicker, but it cannot be stopped at the length limit, and treats `$` specially.
  const isPlain = placeholder !== '' && !replacement.includes('$');
  if (isPlain && text.length * replacement.length <= limits.stringLength)
    return text.replaceAll(placeholder, replacement);
  return joinWithin(splitWithin(text, placeholder, limits), replacement, limits);
}

/** Fills in copies of a template, and stops when they outgrow the budget. */
class TemplateFiller {
  readonly #call: Call;
  #size = 0;

  constructor(call: Call) {
    this.#call = call;
  }

  fill(template: Value, bindings: readonly Binding[]): Value {
    if (template.kind === 'string') return this.#text(template, template.value, bindings);
    if (template.kind === 'list')
      return { ...template, items: template.items.map((item) => this.fill(item, bindings)) };
    if (template.kind !== 'map') return template;
    const entries = new Map<string, Value>();
    let secret = template.secret;
    for (const [name, item] of template.entries) {
      const key = this.#text(string(name), name, bindings);
      if (key.kind !== 'string') return key;
      secret ||= key.secret;
      entries.set(key.value, this.fill(item, bindings));
    }
    return { ...template, entries, ...(secret && { secret }) };
  }

  /** Placeholders are replaced one after the other, so a later one is also found in what an earlier one put in. */
  #text(original: Value, written: string, bindings: readonly Binding[]): Value {
    const { limits } = this.#call.scope;
    let text = written;
    let secret = original.secret;
    for (const [placeholder, item] of bindings) {
      const replacement = item.kind === 'unknown' ? undefined : need('string', item, 'each item of for_each').value;
      this.#call.spend(searchCost(text, 1));
      if (!text.includes(placeholder)) continue;
      secret ||= item.secret;
      if (replacement === undefined) return secret ? markSecret(UNKNOWN) : UNKNOWN;
      text = replaceWithin(text, placeholder, replacement, limits);
    }
    if (text === written && secret === original.secret) return original;
    this.#size += textSize(text.length);
    checkValueCount(this.#size, limits);
    return secret ? markSecret(string(text)) : string(text);
  }
}

function itemsOf(values: Value, mapsAllowed: boolean): readonly Value[] {
  if (values.kind === 'null') return [];
  const items =
    values.kind === 'map' && mapsAllowed
      ? [...values.entries.keys()].map(string)
      : need('list', values, 'each value of for_each').items;
  return values.secret ? items.map(markSecret) : items;
}

export const repeat: TemplateFunction = {
  usage: '{for_each: {placeholder: [item, ...]}, template: value}',
  accepts(args, { version }) {
    if (args.kind !== 'map') return false;
    const permutations = version.version >= PERMUTATIONS_SINCE ? args.entries.get('permutations') : undefined;
    if (permutations) need('boolean', permutations, '"permutations"');
    return args.entries.has('template') && args.entries.get('for_each')?.kind === 'map';
  },
  handlesUnknown: true,
  handlesSecret: true,
  apply(args, call) {
    const { version, limits } = call.scope;
    const { entries } = need('map', args, 'the arguments');
    const template = entries.get('template') ?? need('map', undefined, 'the template');
    const written = entries.get('for_each');
    if (written?.kind === 'unknown') return UNKNOWN;
    const forEach = need('map', written, 'for_each');
    const given = [...forEach.entries.values()];
    if (given.length === 0) throw new CallError('for_each needs at least one placeholder', { at: forEach });
    if (given.some(({ kind }) => kind === 'unknown')) return UNKNOWN;

    const permutations = entries.get('permutations');
    const zipped = version.version >= PERMUTATIONS_SINCE && permutations?.kind === 'boolean' && !permutations.value;
    const columns = given.map((values) => itemsOf(values, version.version >= MAPS_SINCE && !zipped));
    const lengths = columns.map(({ length }) => length);
    if (zipped && new Set(lengths.filter((_, index) => given[index]?.kind !== 'null')).size > 1) {
      throw new CallError('without permutations, the lists of for_each must be equally long', { at: forEach });
    }
    const count = lengths.includes(0) ? 0 : lengths.reduce((total, length) => (zipped ? length : total * length), 1);
    checkValueCount(count * Math.max(measure(template).size, columns.length), limits);

    call.spend(count * (columns.length + 2));

    const placeholders = [...forEach.entries.keys()];
    const filler = new TemplateFiller(call);
    const copies = Array.from({ length: count }, (_, copy) => {
      // The last placeholder changes fastest.
      let stride = count;
      const bindings = columns.map((items, column): Binding => {
        stride /= items.length;
        return [
          placeholders[column] as string,
          items[zipped ? copy : Math.floor(copy / stride) % items.length] as Value,
        ];
      });
      return filler.fill(template, bindings);
    });
    return args.secret || forEach.secret ? markSecret(list(copies)) : list(copies);
  },
};
