// Renderers mark styles with Unicode noncharacters instead of escape sequences. `displayable` first escapes every
// control character in the text, and only then turns the marks into colours. So text from a template or a cloud can
// never control the terminal, and no renderer has to escape it.

const FIRST_MARK = 0xfdd0;
const SEQUENCES = ['0', '1', '2', '31', '32', '33', '35', '36'].map((code) => `\x1b[${code}m`);
export const RESET = String.fromCharCode(FIRST_MARK);
const MARKS = /[\ufdd0-\ufdd7]/g;
/** Control characters other than tab and line feed, and characters that change the direction of text. */
const UNSAFE = /[^\P{Cc}\t\n]|[\u2028-\u202e\u2066-\u2069]/gu;

export type Style = (text: string) => string;

function style(index: number): Style {
  return (text) => text && String.fromCharCode(FIRST_MARK + index) + text + RESET;
}

export const strong = style(1);
export const faint = style(2);
export const bad = style(3);
export const good = style(4);
export const caution = style(5);
export const drastic = style(6);
export const active = style(7);

export const unstyled = (text: string): string => text.replace(MARKS, '');

const escaped = (character: string): string => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`;

/** Escapes control characters, and turns the style marks into colours or removes them. */
export function displayable(text: string, color: boolean): string {
  return text
    .replaceAll('\r\n', '\n')
    .replace(UNSAFE, escaped)
    .replace(MARKS, (mark) => (color ? (SEQUENCES[mark.charCodeAt(0) - FIRST_MARK] ?? '') : ''));
}

/** Escapes control characters in JSON text, which leaves its data unchanged. */
export function displayableJson(json: string): string {
  return json.replace(UNSAFE, escaped);
}

/** Puts text from a template or a cloud on one line, so that it cannot break a table. */
export function oneLine(text: string): string {
  return text
    .replace(/[\t\r\n]\s*/g, ' ')
    .replace(UNSAFE, escaped)
    .trimEnd();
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

/** A title with its body indented below it, or nothing if the body is empty. */
export const section = (title: string, body: string): string => body && `${strong(title)}\n${indent(body, 2)}`;

/** Paragraphs with a blank line between them; empty ones are left out. */
export function paragraphs(...parts: (string | false | undefined)[]): string {
  return parts.filter(Boolean).join('\n\n');
}

/** One word of a command line that the user can copy. */
export function shellQuoted(word: string): string {
  return /^[\w@%+=:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`;
}
