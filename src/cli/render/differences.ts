import type { DiffEntry, Hunk } from '../../app/model.ts';
import type { Json } from '../../runtime/json.ts';
import { bad, faint, good, indent, oneLine } from './text.ts';
import { truncate } from './width.ts';

const LONGEST_VALUE = 100;
/** A change this near to the top of a text needs no line number to be found. */
const FIRST_LINES = 10;

/** A property of a new resource, cut to one line. */
export function renderValue(value: Json | undefined, exactText?: string): string {
  const text = exactText ?? JSON.stringify(value ?? null).replaceAll('"(known later)"', '(known later)');
  return truncate(oneLine(text), LONGEST_VALUE);
}

/** A line that ends in white space is quoted, or a change to that white space could not be seen. */
const visible = (line: string): string => (/\s$/.test(line) ? JSON.stringify(line) : line);

function renderHunks(hunks: readonly Hunk[], areLines: boolean): string {
  const isNumbered = areLines && (hunks.length > 1 || (hunks[0]?.start ?? 0) >= FIRST_LINES);
  const lines = hunks.flatMap(({ start, removed, added }) => [
    ...(isNumbered ? [faint(`@@ line ${start + 1}`)] : []),
    ...removed.map((line) => `${bad('-')} ${visible(line)}`),
    ...added.map((line) => `${good('+')} ${visible(line)}`),
  ]);
  return lines.join('\n');
}

function renderEntry(entry: DiffEntry, note: string): string {
  const label = oneLine(entry.label);
  if (entry.kind === 'value') {
    const [before, after] = [entry.before, entry.after].map((side) => side ?? faint('(unset)'));
    return `${label}: ${before} ${faint('→')} ${after}${note}`;
  }
  const body = entry.kind === 'entries' ? renderDiff(entry.entries) : renderHunks(entry.hunks, entry.kind === 'lines');
  return `${label}:${note}\n${indent(body, 2)}`;
}

/** Shows how a value changes. `note` goes at the end of the first line. */
export function renderDiff(diff: readonly DiffEntry[], note = ''): string {
  return diff.map((entry, at) => renderEntry(entry, at === 0 ? note : '')).join('\n');
}
