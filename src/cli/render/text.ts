// Styles travel through the renderers as noncharacters, which Unicode reserves for a program's own use. Only
// `displayable` turns them into escape sequences, after it has defused every control character in the text. So no
// renderer has to remember to escape what came from a template or a cloud.

const FIRST_MARK = 0xfdd0;
const SEQUENCES = ['0', '1', '2', '31', '32', '33', '35', '36'].map((code) => `\x1b[${code}m`);
const RESET = String.fromCharCode(FIRST_MARK);
const MARKS = /[\ufdd0-\ufdd7]/g;
/** Control characters but tab and line feed, and those that reorder text. */
const UNSAFE = /[^\P{Cc}\t\n]|[\u2028-\u202e\u2066-\u2069]/gu;
const WIDE = /[\u1100-\u115f\u2e80-\ua4cf\uac00-\ud7a3\uf900-\ufaff\uff00-\uff60\u{20000}-\u{3fffd}\p{EPres}]/gu;

export type Style = (text: string) => string;

function style(index: number): Style {
  return (text) => text && String.fromCharCode(FIRST_MARK + index) + text + RESET;
}

export const plain: Style = (text) => text;
export const strong = style(1);
export const faint = style(2);
export const bad = style(3);
export const good = style(4);
export const caution = style(5);
export const drastic = style(6);
export const active = style(7);

const escaped = (character: string): string => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`;

export function displayable(text: string, color: boolean): string {
  return text
    .replaceAll('\r\n', '\n')
    .replace(UNSAFE, escaped)
    .replace(MARKS, (mark) => (color ? (SEQUENCES[mark.charCodeAt(0) - FIRST_MARK] ?? '') : ''));
}

/** The same data: JSON reads the escapes back. */
export function displayableJson(json: string): string {
  return json.replace(UNSAFE, escaped);
}

/** For text from outside that must not break a line or a column. */
export function oneLine(text: string): string {
  return text
    .replace(/[\t\r\n]\s*/g, ' ')
    .replace(UNSAFE, escaped)
    .trimEnd();
}

/** In a terminal's cells. */
export function width(text: string): number {
  return text.replace(MARKS, '').replace(/\p{M}/gu, '').replace(WIDE, '..').replace(/./gsu, '.').length;
}

export function pad(text: string, cells: number): string {
  return text + ' '.repeat(Math.max(0, cells - width(text)));
}

export function truncate(text: string, cells: number): string {
  if (width(text) <= cells) return text;
  let kept = '';
  let left = cells - 1;
  for (const character of text) {
    left -= width(character);
    if (left < 0) break;
    kept += character;
  }
  return `${kept}…${RESET}`;
}

export function indent(text: string, spaces: number): string {
  return text.replace(/^(?=.)/gm, ' '.repeat(spaces));
}

export function count(number: number, noun: string): string {
  return `${number} ${noun}${number === 1 ? '' : 's'}`;
}

export function duration(milliseconds: number): string {
  const seconds = Math.max(0, milliseconds) / 1000;
  if (seconds < 9.95) return `${seconds.toFixed(1)}s`;
  const whole = Math.round(seconds);
  const two = (number: number): string => String(Math.floor(number)).padStart(2, '0');
  if (whole < 60) return `${whole}s`;
  return whole < 3600
    ? `${Math.floor(whole / 60)}m${two(whole % 60)}s`
    : `${Math.floor(whole / 3600)}h${two((whole / 60) % 60)}m`;
}

/** Paragraphs with a blank line between them; empty ones are left out. */
export function paragraphs(...parts: (string | false | undefined)[]): string {
  return parts.filter(Boolean).join('\n\n');
}
