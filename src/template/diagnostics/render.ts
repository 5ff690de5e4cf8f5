import type { Span } from '../value/value.ts';
import type { Diagnostic } from './diagnostic.ts';

const MAX_EXCERPT_WIDTH = 160;

/** How to highlight each part of a diagnostic. */
export type DiagnosticStyles = Readonly<Record<Diagnostic['severity'] | 'gutter' | 'place', (text: string) => string>>;

/** Replaces control characters, so that a template's text cannot send commands to the terminal. */
const printable = (text: string): string => text.replace(/(?![\t\n])\p{Cc}/gu, '\ufffd');

/** The part of a line around a span, and the blanks that lead up to the span. */
function excerpt(line: string, { column, length }: Span): { text: string; indent: string; width: number } {
  const start = column - 1;
  const from = start > MAX_EXCERPT_WIDTH * 0.75 ? start - MAX_EXCERPT_WIDTH / 4 : 0;
  const to = from + MAX_EXCERPT_WIDTH;
  const lead = (from > 0 ? '...' : '') + line.slice(from, start);
  return {
    text: lead + line.slice(start, to) + (line.length > to ? '...' : ''),
    indent: lead.replace(/\p{M}/gu, '').replace(/[^\t]/gu, ' '),
    width: Math.max(1, [...line.slice(start, Math.min(to, start + length))].length),
  };
}

/** `file:line:column: error[code]: message`, then the source line with carets and the help. No final line end. */
export function renderDiagnostic(
  { severity, code, message, span, help, resources, hideSource }: Diagnostic,
  textOf: (file: string) => string | undefined,
  styles?: DiagnosticStyles,
): string {
  const paint = (part: keyof DiagnosticStyles, text: string): string => (styles?.[part] ?? String)(printable(text));
  const place = span ? `${paint('place', `${span.file}:${span.line}:${span.column}`)}: ` : '';
  const within = resources ? `\n  in resource ${printable(resources.join('/'))}` : '';
  const heading = `${place}${paint(severity, `${severity}[${code}]`)}: ${printable(message)}${within}`;
  const source = span && !hideSource ? textOf(span.file) : undefined;
  const line = span && source?.replace(/^\ufeff/, '').split(/\r\n?|\n/, span.line)[span.line - 1];
  if (!span || line === undefined || !source) return help ? `${heading}\n  ${printable(help)}` : heading;
  const { text, indent, width } = excerpt(line, span);
  const number = String(span.line);
  return [
    heading,
    `  ${paint('gutter', `${number} |`)} ${printable(text).trimEnd()}`,
    `  ${paint('gutter', `${' '.repeat(number.length)} |`)} ${indent}${paint(severity, '^'.repeat(width) + (help ? ` ${help}` : ''))}`,
  ].join('\n');
}
