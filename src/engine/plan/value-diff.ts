import { diffArrays } from 'diff';
import { MASK, toJsonText } from '../../template/value/plain.ts';
import { containing, type ListValue, type MapValue, sameValue, type Value } from '../../template/value/value.ts';

// Works out how a value changes, once, for the command line, the dashboard and the library to show.

/** Lines or items that are removed and added at one place. `start` counts from 0 in the old value. */
export interface Hunk<T = string> {
  readonly start: number;
  readonly removed: readonly T[];
  readonly added: readonly T[];
}

/**
 * One part of a change, ready to be shown. Values are JSON text with exact numbers, masked secrets and names in place
 * of ids. The `lines` of a text are as they are.
 */
export type DiffEntry = { readonly label: string } & (
  | { readonly kind: 'value'; readonly before?: string; readonly after?: string }
  | { readonly kind: 'lines' | 'items'; readonly hunks: readonly Hunk[] }
  | { readonly kind: 'entries'; readonly entries: readonly DiffEntry[] }
);

/** Gives the name of the cloud object that a value is the id of. */
export type NameOf = (value: Value) => string | undefined;

/** A longer string is shown on lines of its own instead of as `before → after`. */
const LONGEST_INLINE = 50;
/** Beyond this many edits a diff takes too long, and both sides are shown whole. */
const MOST_EDITS = 2_000;

/** JSON text with exact numbers, masked secrets, and names in place of ids. */
function textOf(value: Value, nameOf: NameOf): string {
  if (value.secret) return JSON.stringify(MASK);
  switch (value.kind) {
    case 'unknown':
      return '(known later)';
    case 'list':
      return `[${value.items.map((item) => textOf(item, nameOf)).join(',')}]`;
    case 'map':
      return `{${Array.from(value.entries, ([key, item]) => `${JSON.stringify(key)}:${textOf(item, nameOf)}`).join(',')}}`;
    case 'string':
      return JSON.stringify(nameOf(value) ?? value.value);
    default:
      return toJsonText(value);
  }
}

const hasBigInteger = containing((value) => value.kind === 'integer' && !Number.isSafeInteger(Number(value.value)));

/** The properties that plain JSON would round, as exact text. `undefined` if there are none. */
export function exactTextsOf(properties: MapValue): Record<string, string> | undefined {
  if (!hasBigInteger(properties)) return undefined;
  const rounded = [...properties.entries].filter(([, value]) => hasBigInteger(value));
  return Object.fromEntries(rounded.map(([name, value]) => [name, textOf(value, () => undefined)]));
}

/** The runs of items that differ between two sequences. */
function hunksOf<T>(before: readonly T[], after: readonly T[], comparator?: (a: T, b: T) => boolean): Hunk<T>[] {
  const runs = diffArrays([...before], [...after], { comparator, maxEditLength: MOST_EDITS });
  if (!runs) return [{ start: 0, removed: before, added: after }];
  const hunks: { start: number; removed: T[]; added: T[] }[] = [];
  let position = 0;
  let open: (typeof hunks)[number] | undefined;
  for (const { added, removed, value } of runs) {
    if (!added && !removed) open = undefined;
    else {
      if (!open) hunks.push({ start: position, removed: [], added: [] });
      open = hunks.at(-1) as (typeof hunks)[number];
      open[added ? 'added' : 'removed'] = value;
    }
    if (!added) position += value.length;
  }
  return hunks;
}

/** An item that is replaced by another is compared with it, and the rest are listed as removed or added. */
function diffLists(label: string, before: ListValue, after: ListValue, nameOf: NameOf): DiffEntry[] {
  const entries: DiffEntry[] = [];
  const hunks: Hunk[] = [];
  const texts = (items: readonly Value[]): string[] => items.map((item) => textOf(item, nameOf));
  for (const { start, removed, added } of hunksOf(before.items, after.items, sameValue)) {
    if (removed.length !== added.length) hunks.push({ start, removed: texts(removed), added: texts(added) });
    else
      for (const [at, item] of removed.entries())
        entries.push(...diffValues(`${label}[${start + at}]`, item, added[at], nameOf));
  }
  return hunks.length > 0 ? [{ kind: 'items', label, hunks }, ...entries] : entries;
}

function diffMaps(label: string, before: MapValue, after: MapValue, nameOf: NameOf): DiffEntry {
  const entries = [...new Set([...before.entries.keys(), ...after.entries.keys()])].flatMap((key) => {
    const [old, wanted] = [before.entries.get(key), after.entries.get(key)];
    return old && wanted && sameValue(old, wanted) ? [] : diffValues(key, old, wanted, nameOf);
  });
  return { kind: 'entries', label, entries };
}

/** Both sides as lines, if they are text that does not fit on one. */
function linesOf(before: Value | undefined, after: Value | undefined): string[][] | undefined {
  const texts = [before, after].map((side) => (side?.kind === 'string' ? side.value : side));
  if (texts.some((text) => typeof text === 'object')) return undefined;
  const isLong = (text: unknown): boolean => typeof text === 'string' && text.includes('\n');
  const areLong = texts.every((text) => typeof text === 'string' && text.length > LONGEST_INLINE);
  if (!texts.some(isLong) && !areLong) return undefined;
  // A final line end is not a line, unless only one side has it.
  const allEnd = texts.every((text) => text === undefined || String(text).endsWith('\n'));
  return texts.map((text) =>
    text === undefined
      ? []
      : String(text)
          .split('\n')
          .slice(0, allEnd ? -1 : undefined),
  );
}

/** The parts in which two values differ. `undefined` is a side that is not set. Nothing is left out or cut short. */
export function diffValues(
  label: string,
  before: Value | undefined,
  after: Value | undefined,
  nameOf: NameOf = () => undefined,
): DiffEntry[] {
  // A value that has become secret, or has stopped being so, may still be in use.
  if (before?.secret || after?.secret) {
    const masked = JSON.stringify(MASK);
    return [{ kind: 'value', label, before: before && masked, after: after && masked }];
  }
  if (before && after && !sameValue(before, after)) {
    if (before.kind === 'list' && after.kind === 'list') return diffLists(label, before, after, nameOf);
    if (before.kind === 'map' && after.kind === 'map') return [diffMaps(label, before, after, nameOf)];
  }
  const [oldLines, newLines] = linesOf(before, after) ?? [];
  const hunks = oldLines && newLines ? hunksOf(oldLines, newLines) : [];
  if (hunks.length > 0) return [{ kind: 'lines', label, hunks }];

  const [old, wanted] = [before, after].map((side) => side && textOf(side, nameOf));
  const withId = (text: string | undefined, side: Value | undefined): string | undefined =>
    old === wanted && side?.kind === 'string' && nameOf(side) ? `${text} (${side.value})` : text;
  return [{ kind: 'value', label, before: withId(old, before), after: withId(wanted, after) }];
}
