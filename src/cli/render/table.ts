import { faint, oneLine } from './text.ts';
import { pad, width } from './width.ts';

/** A longer cell overflows its own row instead of widening the column. */
const WIDEST_COLUMN = 72;

/** Lines up cells, one row a line. A column that is empty throughout takes no room. */
export function columns(rows: readonly (readonly string[])[]): string[] {
  const cells = rows.map((row) => row.map(oneLine));
  const widths: number[] = [];
  for (const row of cells) {
    for (const [at, cell] of row.entries())
      widths[at] = Math.max(widths[at] ?? 0, Math.min(width(cell), WIDEST_COLUMN));
  }
  return cells.map((row) =>
    row
      .flatMap((cell, at) => (widths[at] ? [pad(cell, widths[at])] : []))
      .join('  ')
      .trimEnd(),
  );
}

export function table(headings: readonly string[], rows: readonly (readonly string[])[]): string {
  const used = headings.map((heading, at) => (rows.some((row) => row[at]) ? faint(heading.toUpperCase()) : ''));
  return columns([used, ...rows]).join('\n');
}

/** Names beside their values, which may run to several lines. Absent values are left out. */
export function fields(entries: readonly (readonly [name: string, value: string | null | undefined])[]): string {
  const given = entries.flatMap(([name, value]) => (typeof value === 'string' ? [{ name: oneLine(name), value }] : []));
  const margin = given.reduce((widest, { name }) => Math.max(widest, width(name)), 0) + 2;
  const hanging = (value: string): string => value.trimEnd().replace(/\n(?=.)/g, `\n${' '.repeat(margin)}`);
  return given.map(({ name, value }) => (pad(faint(name), margin) + hanging(value)).trimEnd()).join('\n');
}
