import type { Diagnostic } from '../../template/diagnostics/diagnostic.ts';
import { renderDiagnostic } from '../../template/diagnostics/render.ts';
import type { Span } from '../../template/value/value.ts';
import { bad, caution, faint, oneLine, type Style, strong, truncate } from './text.ts';

const LONGEST_LINE = 160;
const STYLES: Readonly<Record<string, Style>> = { 31: bad, 33: caution, 34: faint };
const PAINTED = /\p{Cc}\[(\d+)m(.*?)\p{Cc}\[0m/gsu;

/** Errors come last, where the eye falls. */
export function renderDiagnostics(diagnostics: readonly Diagnostic[], texts: ReadonlyMap<string, string>): string {
  const rank = ({ severity }: Diagnostic): number => (severity === 'error' ? 1 : 0);
  return diagnostics
    .toSorted((a, b) => rank(a) - rank(b))
    .map((diagnostic) => renderDiagnostic(diagnostic, (file) => texts.get(file), { color: true }))
    .join('\n\n')
    .replace(PAINTED, (_, code: string, text: string) => (STYLES[code] ?? strong)(text));
}

export const renderPlace = ({ file, line, column }: Span): string => oneLine(`${file}:${line}:${column}`);

/** A place, and the text of its line if that is known. */
export function renderSpan(span: Span, line: string | undefined): string {
  const place = `${faint('at')} ${renderPlace(span)}`;
  return line === undefined ? place : `${place}\n${faint(`${span.line} |`)} ${truncate(line.trimEnd(), LONGEST_LINE)}`;
}
