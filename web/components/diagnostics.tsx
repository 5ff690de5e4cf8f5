import type { ReactNode } from 'react';
import type { Diagnostic } from '../../src/api/dashboard/protocol.ts';
import { pathText } from '../lib/format.ts';
import type { Tone } from '../lib/status.ts';

/** The most severe first. */
const TONES: Readonly<Record<Diagnostic['severity'], Tone>> = { error: 'failed', warning: 'warning', note: 'idle' };
const rank = ({ severity }: Diagnostic): number => Object.keys(TONES).indexOf(severity);

/** Errors first, and each once, with a key. */
export function distinct(diagnostics: readonly Diagnostic[]): [key: string, Diagnostic][] {
  const ordered = diagnostics.toSorted((a, b) => rank(a) - rank(b));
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
        const { severity, span, message, help, resources } = diagnostic;
        const place = span && `${span.file}:${span.line}`;
        return (
          <li key={key}>
            <b data-tone={TONES[severity]}>{severity}</b>{' '}
            {span && onShow ? (
              <button type="button" className="link" onClick={() => onShow(span)}>
                {place}
              </button>
            ) : (
              <span className="muted">{place}</span>
            )}{' '}
            {resources && <span className="muted">in {pathText(resources)}: </span>}
            {message}
            {help && <span className="muted"> — {help}</span>}
          </li>
        );
      })}
    </ul>
  );
}
