import type { Diagnostic } from '../../template/diagnostics/diagnostic.ts';
import { type DiagnosticStyles, renderDiagnostic } from '../../template/diagnostics/render.ts';
import type { Span } from '../../template/value/value.ts';
import { active, bad, caution, faint, oneLine, strong } from './text.ts';
import { truncate } from './width.ts';

const LONGEST_LINE = 160;
const STYLES: DiagnosticStyles = { error: bad, warning: caution, note: active, gutter: faint, place: strong };

/** Errors come after notes and warnings, so that they are the last thing on the screen. */
export function renderDiagnostics(diagnostics: readonly Diagnostic[], texts: ReadonlyMap<string, string>): string {
  const rank = ({ severity }: Diagnostic): number => ['note', 'warning', 'error'].indexOf(severity);
  return diagnostics
    .toSorted((a, b) => rank(a) - rank(b))
    .map((diagnostic) => renderDiagnostic(diagnostic, (file) => texts.get(file), STYLES))
    .join('\n\n');
}

export const renderPlace = ({ file, line, column }: Span): string => oneLine(`${file}:${line}:${column}`);

/** A place in a file, followed by the text of that line if it is known. */
export function renderSpan(span: Span, line: string | undefined): string {
  const place = `${faint('at')} ${renderPlace(span)}`;
  return line === undefined ? place : `${place}\n${faint(`${span.line} |`)} ${truncate(line.trimEnd(), LONGEST_LINE)}`;
}
