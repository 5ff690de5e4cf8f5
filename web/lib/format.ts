import type { Json } from '../../src/api/dashboard/protocol.ts';

export const count = (number: number, noun: string): string =>
  `${number.toLocaleString('en')} ${noun}${number === 1 ? '' : 's'}`;

export function duration(milliseconds: number): string {
  if (milliseconds < 1000) return `${Math.max(0, Math.round(milliseconds))} ms`;
  const seconds = Math.round(milliseconds / 1000);
  if (seconds < 10) return `${Math.round(milliseconds / 100) / 10} s`;
  if (seconds < 60) return `${seconds} s`;
  const minutes = Math.floor(seconds / 60);
  if (minutes < 60 && seconds % 60 === 0) return `${minutes} min`;
  return minutes < 60 ? `${minutes} min ${seconds % 60} s` : `${Math.floor(minutes / 60)} h ${minutes % 60} min`;
}

const DATE = new Intl.DateTimeFormat(undefined, { dateStyle: 'medium', timeStyle: 'medium', hourCycle: 'h23' });

export const dateTime = (time: number | string): string => DATE.format(new Date(time));

export const pathText = (path: readonly string[]): string => path.join(' / ');

const LONGEST_ONE_LINER = 60;

export function valueText(value: Json): string {
  if (typeof value === 'string' && value !== '') return value;
  const spread = JSON.stringify(value, undefined, 2);
  const joined = spread.replace(/\n */g, ' ');
  return joined.length <= LONGEST_ONE_LINER ? joined : spread;
}

const ALPHABET = new Intl.Collator(undefined, { numeric: true });

export const naturally = (a: string, b: string): number => ALPHABET.compare(a, b);

/** Whether every word of the search is in one of the texts. */
export function matches(search: string, ...texts: readonly string[]): boolean {
  const all = texts.join('\n').toLowerCase();
  const words = search.toLowerCase().split(/\s+/);
  return words.every((word) => all.includes(word));
}
