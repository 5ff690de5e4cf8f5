import { createHash, getHashes } from 'node:crypto';
import { kindOf } from '../diagnostics/report.ts';
import type { Limits } from '../limits.ts';
import { byCodePoints, toJsonText } from '../value/json-text.ts';
import { codePointLength, isTruthy, pythonText, toInteger } from '../value/python.ts';
import { list, type MapValue, NULL, string, type Value } from '../value/value.ts';
import {
  type Call,
  CallError,
  checkTextLength,
  checkValueCount,
  isListOf,
  joinWithin,
  MANY,
  need,
  positional,
  searchCost,
  splitWithin,
  type TemplateFunction,
} from './call.ts';

/** From this version on, lists and maps are written as JSON where text is needed, and several lists can be joined. */
const JSON_SINCE = '2015-10-15';

const isCollection = (value: Value): boolean => value.kind === 'list' || value.kind === 'map';

function asJson(value: Value, what: string, { scope }: Call): string {
  if (scope.version.version >= JSON_SINCE) return toJsonText(value, { python: true, sortKeys: true });
  const help = `lists and maps are written as JSON from heat_template_version ${JSON_SINCE} on`;
  throw new CallError(`${what} cannot be ${kindOf(value)}`, { at: value, help });
}

export const listJoin: TemplateFunction = {
  usage: '[delimiter, [item, ...]]',
  accepts: (args, { version }) => isListOf(2, version.version >= JSON_SINCE ? MANY : 2)(args),
  apply(args, call) {
    const [delimiter, ...lists] = positional(args, 1);
    const lenient = call.scope.version.version >= JSON_SINCE;
    const items = lists
      .filter((value) => (lenient ? isTruthy(value) : value.kind !== 'null'))
      .flatMap((value) => need('list', value, 'what it joins').items);
    const texts = items.map((item) => {
      if (isCollection(item)) return asJson(item, 'an item to join', call);
      return item.kind === 'null' ? '' : need('string', item, 'an item to join').value;
    });
    return string(joinWithin(texts, need('string', delimiter, 'the delimiter').value, call.scope.limits));
  },
};

/** Longer placeholders go first, and what has been put in is not searched again. */
function substitute(
  template: string,
  replacements: ReadonlyMap<string, string>,
  { scope: { limits }, spend }: Call,
): { text: string; missing: string[] } {
  spend(searchCost(template, replacements.size));
  const placeholders = [...replacements.keys()].sort(
    (a, b) => codePointLength(b) - codePointLength(a) || byCodePoints(a, b),
  );
  // Pieces at even positions are the template's own text; those at odd positions have been put in.
  let pieces = [template];
  let length = template.length;
  const missing = placeholders.filter((placeholder) => {
    if (!template.includes(placeholder)) return true;
    const replacement = replacements.get(placeholder) as string;
    spend(pieces.length / 8);
    const next: string[] = [];
    pieces.forEach((piece, index) => {
      (index % 2 === 1 ? [piece] : splitWithin(piece, placeholder, limits)).forEach((part, position) => {
        if (position > 0) next.push(replacement);
        next.push(part);
      });
      checkValueCount(next.length / 2, limits);
    });
    const found = (next.length - pieces.length) / 2;
    length += found * (replacement.length - placeholder.length);
    pieces = next;
    return found === 0;
  });
  checkTextLength(length, limits);
  return { text: pieces.join(''), missing };
}

type Strictness = 'lenient' | 'strict' | 'very strict';

function replace(template: Value | undefined, params: MapValue, strictness: Strictness, call: Call): Value {
  const replacements = new Map<string, string>();
  const nameOf = (placeholder: string): string => (params.secret ? call.show(params) : JSON.stringify(placeholder));
  for (const [placeholder, value] of params.entries) {
    let text = value.kind === 'null' ? '' : pythonText(value);
    if (isCollection(value)) text = asJson(value, `param ${nameOf(placeholder)}`, call);
    if (strictness === 'very strict' && (isCollection(value) ? !isTruthy(value) : text === '')) {
      throw new CallError(`param ${nameOf(placeholder)} is empty`, { at: value });
    }
    replacements.set(placeholder, text);
  }
  const { text, missing } = substitute(need('string', template, 'the template').value, replacements, call);
  if (strictness === 'lenient' || missing.length === 0) return string(text);
  throw new CallError(`these params were not found in the template: ${missing.map(nameOf).join(', ')}`);
}

export const strReplace = (strictness: Strictness): TemplateFunction => ({
  usage: '{template: text, params: {placeholder: value, ...}}',
  accepts: (args) => args.kind === 'map' && args.entries.has('template') && args.entries.get('params')?.kind === 'map',
  apply(args, call) {
    const { entries } = need('map', args, 'the arguments');
    return replace(entries.get('template'), need('map', entries.get('params'), 'params'), strictness, call);
  },
});

export const cfnReplace: TemplateFunction = {
  usage: '[{placeholder: value, ...}, text]',
  accepts: (args) => isListOf(2)(args) && positional(args, 2)[0].kind === 'map',
  apply(args, call) {
    const [params, template] = positional(args, 2);
    return replace(template, need('map', params, 'the placeholders'), 'lenient', call);
  },
};

function split(delimiter: Value, text: Value, limits: Limits): Value[] {
  const whole = need('string', text, 'what it splits').value;
  if (delimiter.kind === 'null') return splitWithin(whole, /\s+/, limits).filter(Boolean).map(string);
  return splitWithin(whole, need('string', delimiter, 'the delimiter').value, limits).map(string);
}

export const strSplit: TemplateFunction = {
  usage: '[delimiter, text], or [delimiter, text, index]',
  accepts: (args, { isCall }) => args.kind !== 'string' && (args.kind !== 'map' || isCall(args)),
  apply(args, { scope, show, spend }) {
    const [delimiter, text, index] = positional(args, 2);
    if (text.kind === 'null') return NULL;
    const parts = split(delimiter, text, scope.limits);
    spend(parts.length);
    if (index === undefined) return list(parts);
    const position = toInteger(index);
    const part = position && parts.at(Number(position.value));
    if (part) return part;
    throw new CallError(`the index must be an integer between 0 and ${parts.length - 1}, not ${show(index)}`, {
      at: index,
    });
  },
};

export const cfnSplit: TemplateFunction = {
  usage: '[delimiter, text]',
  accepts: isListOf(2),
  apply(args, { scope }) {
    const [delimiter, text] = positional(args, 2);
    return list(split(need('string', delimiter, 'the delimiter'), text, scope.limits));
  },
};

/** Nova wants user data unencoded, so Heat leaves the text as it is. */
export const cfnBase64: TemplateFunction = { usage: 'text', apply: (args) => need('string', args, 'the argument') };

const HASH_NAMES: ReadonlyMap<string, string> = new Map([
  ['blake2b', 'blake2b512'],
  ['blake2s', 'blake2s256'],
]);

export const digest: TemplateFunction = {
  usage: '[algorithm, text]',
  apply(args, { show }) {
    const [algorithm, text, extra] = positional(args, 2);
    if (extra) throw new CallError('it takes an algorithm and one text', { at: extra });
    const written = need('string', algorithm, 'the algorithm').value.toLowerCase();
    const name = HASH_NAMES.get(written) ?? written.replace('_', '-');
    if (!getHashes().includes(name) || name.startsWith('shake')) {
      const help = 'expected one such as md5, sha1, sha256, sha512 or sha3_256';
      throw new CallError(`there is no algorithm ${show(algorithm)}`, { at: algorithm, help });
    }
    const { value } = need('string', text, 'the text');
    if (/[\u0100-\uffff]/.test(value)) throw new CallError('the text has characters outside Latin-1', { at: text });
    return string(createHash(name).update(value, 'latin1').digest('hex'));
  },
};
