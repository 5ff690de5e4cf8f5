import stringWidth from 'string-width';
import { RESET, unstyled } from './text.ts';

/** Long text is cut to this many UTF-16 code units per cell before it is split into characters, which is slow. */
const MOST_UNITS_PER_CELL = 16;
const graphemes = new Intl.Segmenter();

/** How many cells of a terminal the text takes. */
export const width = (text: string): number => stringWidth(unstyled(text));

export function pad(text: string, cells: number): string {
  return text + ' '.repeat(Math.max(0, cells - width(text)));
}

/** Cuts the text to `cells`, between two characters, and marks the cut with an ellipsis. */
export function truncate(text: string, cells: number): string {
  const head = text.slice(0, cells * MOST_UNITS_PER_CELL);
  if (head === text && width(text) <= cells) return text;
  let kept = '';
  let left = cells - 1;
  for (const { segment } of graphemes.segment(head)) {
    left -= width(segment);
    if (left < 0) break;
    kept += segment;
  }
  return `${kept}…${RESET}`;
}
