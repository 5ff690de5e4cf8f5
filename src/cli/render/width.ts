import { createRequire } from 'node:module';
import { RESET, unstyled } from './text.ts';

/** Long text is cut to this many UTF-16 code units per cell before it is split into characters, which is slow. */
const MOST_UNITS_PER_CELL = 16;

// Loading Unicode's tables takes longer than most commands do, so it waits for the first text that needs them.
const load = createRequire(import.meta.url);
let graphemes: Intl.Segmenter | undefined;
let stringWidth: typeof import('string-width').default | undefined;

/** How many cells of a terminal the text takes. */
export function width(text: string): number {
  const plain = unstyled(text);
  if (/^[ -~]*$/.test(plain)) return plain.length;
  stringWidth ??= (load('string-width') as typeof import('string-width')).default;
  return stringWidth(plain);
}

export function pad(text: string, cells: number): string {
  return text + ' '.repeat(Math.max(0, cells - width(text)));
}

/** Cuts the text to `cells`, between two characters, and marks the cut with an ellipsis. */
export function truncate(text: string, cells: number): string {
  const head = text.slice(0, cells * MOST_UNITS_PER_CELL);
  if (head === text && width(text) <= cells) return text;
  graphemes ??= new Intl.Segmenter();
  let kept = '';
  let left = cells - 1;
  for (const { segment } of graphemes.segment(head)) {
    left -= width(segment);
    if (left < 0) break;
    kept += segment;
  }
  return `${kept}…${RESET}`;
}
