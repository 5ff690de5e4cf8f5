import { type ReactNode, useState } from 'react';
import type { Excerpt, Json, NamedValue } from '../../src/api/dashboard/protocol.ts';
import { valueText } from '../lib/format.ts';
import { usePage } from './table.tsx';

export const namedValues = (values: Readonly<Record<string, Json | undefined>>): NamedValue[] =>
  Object.entries(values).map(([name, value]) => ({ name, text: valueText(value ?? null) }));

function Copy({ name, text }: NamedValue): ReactNode {
  const [copied, setCopied] = useState(false);
  // Browsers offer the clipboard only on loopback and over TLS.
  if (!isSecureContext) return null;
  const copy = (): Promise<void> => navigator.clipboard.writeText(text).then(() => setCopied(true));
  return (
    <button type="button" className="quiet" aria-label={`Copy ${name}`} onClick={copy} onBlur={() => setCopied(false)}>
      {copied ? 'Copied' : 'Copy'}
    </button>
  );
}

function Entry({ value, copyable }: { value: NamedValue; copyable?: boolean }): ReactNode {
  const { name, text, description, secret, error } = value;
  const [revealed, setRevealed] = useState(false);
  return (
    <div>
      <dt>
        {name}
        {description && <small className="prose">{description}</small>}
      </dt>
      <dd>
        {error ? <p data-tone="failed">{error}</p> : <pre>{secret && !revealed ? '••••••••' : text}</pre>}
        {secret && (
          <button type="button" className="quiet" onClick={() => setRevealed(!revealed)}>
            {revealed ? 'Hide' : 'Reveal'}
          </button>
        )}
        {copyable && !error && <Copy {...value} />}
      </dd>
    </div>
  );
}

export function Values({ values, copyable }: { values: readonly NamedValue[]; copyable?: boolean }): ReactNode {
  const [shown, more] = usePage(values);
  if (values.length === 0) return <p className="muted">None.</p>;
  return (
    <>
      <dl className="values">
        {shown.map((value) => (
          <Entry key={value.name} value={value} copyable={copyable} />
        ))}
      </dl>
      {more}
    </>
  );
}

export function SourceLines({ excerpt: { file, firstLine, lines } }: { excerpt: Excerpt }): ReactNode {
  return (
    <figure className="excerpt">
      <figcaption title={file}>
        {firstLine === undefined ? `${file.split('/').at(-1)}, shown as YAML` : `${file}:${firstLine}`}
      </figcaption>
      <div>
        {firstLine !== undefined && <pre aria-hidden="true">{lines.map((_, at) => firstLine + at).join('\n')}</pre>}
        <pre>{lines.join('\n')}</pre>
      </div>
    </figure>
  );
}
