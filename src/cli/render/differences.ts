import { isJsonObject, type Json } from '../../runtime/json.ts';
import { bad, faint, good, indent, oneLine } from './text.ts';
import { truncate } from './width.ts';

const LONGEST_VALUE = 100;
const MOST_LINES = 12;
const UNKNOWN = '(known later)';

export function renderValue(value: Json | undefined): string {
  if (value === undefined) return faint('(unset)');
  const text = JSON.stringify(value).replaceAll(`"${UNKNOWN}"`, UNKNOWN);
  return truncate(oneLine(text), LONGEST_VALUE);
}

const same = (a: unknown, b: unknown): boolean => JSON.stringify(a) === JSON.stringify(b);
const fits = (value: Json | undefined): boolean => (JSON.stringify(value) ?? '').length <= LONGEST_VALUE / 2;

/** What is left of two sequences once their common start and end are dropped. */
function differingParts<T>(before: readonly T[], after: readonly T[]): { start: number; removed: T[]; added: T[] } {
  const shortest = Math.min(before.length, after.length);
  let start = 0;
  while (start < shortest && same(before[start], after[start])) start++;
  let end = 0;
  while (end < shortest - start && same(before.at(-1 - end), after.at(-1 - end))) end++;
  return { start, removed: before.slice(start, before.length - end), added: after.slice(start, after.length - end) };
}

function removedAndAdded(removed: readonly string[], added: readonly string[]): string {
  const side = (sign: string, lines: readonly string[]): string[] => {
    const more = lines.length - MOST_LINES;
    return [...lines.slice(0, MOST_LINES), ...(more > 0 ? [faint(`… and ${more} more`)] : [])].map(
      (line) => `${sign} ${line}`,
    );
  };
  return indent([...side(bad('-'), removed), ...side(good('+'), added)].join('\n'), 2);
}

function textDifference(before: string, after: string): string {
  const { removed, added } = differingParts(before.split('\n'), after.split('\n'));
  return removedAndAdded(removed, added);
}

/** Shows how one property changed, going into maps, lists and texts far enough that the change itself is in view. */
export function renderDifference(name: string, before: Json | undefined, after: Json | undefined, note = ''): string {
  const label = oneLine(name);
  const below = (details: string): string => `${label}:${note}\n${details}`;
  if (same(before, after) || (fits(before) && fits(after))) {
    return `${label}: ${renderValue(before)} ${faint('→')} ${renderValue(after)}${note}`;
  }
  if (isJsonObject(before) && isJsonObject(after)) {
    const [old, fresh] = [new Map(Object.entries(before)), new Map(Object.entries(after))];
    const keys = [...new Set([...old.keys(), ...fresh.keys()])].filter((key) => !same(old.get(key), fresh.get(key)));
    return below(indent(keys.map((key) => renderDifference(key, old.get(key), fresh.get(key))).join('\n'), 2));
  }
  if (Array.isArray(before) && Array.isArray(after)) {
    const { start, removed, added } = differingParts<Json>(before, after);
    if (removed.length === 1 && added.length === 1)
      return renderDifference(`${name}[${start}]`, removed[0], added[0], note);
    return below(removedAndAdded(removed.map(renderValue), added.map(renderValue)));
  }
  if (typeof before === 'string' && typeof after === 'string' && after !== UNKNOWN)
    return below(textDifference(before, after));
  return `${label}: ${renderValue(before)} ${faint('→')} ${renderValue(after)}${note}`;
}
