import type { ReactNode } from 'react';
import type { Diagnostic } from '../../src/api/dashboard/protocol.ts';
import type { Tone } from '../lib/status.ts';

export const severityTone = ({ severity }: Diagnostic): Tone => (severity === 'error' ? 'failed' : 'warning');

/** Errors first, and each once, with a key. */
export function distinct(diagnostics: readonly Diagnostic[]): [key: string, Diagnostic][] {
  const ordered = diagnostics.toSorted((a, b) => a.severity.localeCompare(b.severity));
  return [...new Map(ordered.map((each) => [JSON.stringify([each.span, each.message]), each]))];
}

interface DiagnosticsProps {
  readonly diagnostics: readonly Diagnostic[];
  onShow?(span: NonNullable<Diagnostic['span']>): void;
}

export function Diagnostics({ diagnostics, onShow }: DiagnosticsProps): ReactNode {
  if (diagnostics.length === 0) return null;
  return (
    <ul className="diagnostics" aria-label="Problems">
      {distinct(diagnostics).map(([key, diagnostic]) => {
        const { severity, span, message, help } = diagnostic;
        const place = span && `${span.file}:${span.line}`;
        return (
          <li key={key}>
            <b data-tone={severityTone(diagnostic)}>{severity}</b>{' '}
            {span && onShow ? (
              <button type="button" className="link" onClick={() => onShow(span)}>
                {place}
              </button>
            ) : (
              <span className="muted">{place}</span>
            )}{' '}
            {message}
            {help && <span className="muted"> — {help}</span>}
          </li>
        );
      })}
    </ul>
  );
}
