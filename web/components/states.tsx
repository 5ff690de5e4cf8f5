import { Component, type ReactNode } from 'react';
import { messageOf } from '../lib/api.ts';
import type { Tone } from '../lib/status.ts';
import type { Load } from '../lib/use-load.ts';
import { Icon } from './icon.tsx';

export function Empty({ title, children }: { title: string; children?: ReactNode }): ReactNode {
  return (
    <div className="empty">
      <h2>{title}</h2>
      {children}
    </div>
  );
}

export function Loading({ what = 'Loading' }: { what?: string }): ReactNode {
  return (
    <div className="empty loading" role="status">
      <Icon name="running" /> {what}…
    </div>
  );
}

export function Notice({ tone, children }: { tone: Tone; children: ReactNode }): ReactNode {
  return (
    <div className="notice" data-tone={tone} role={tone === 'failed' ? 'alert' : 'status'}>
      {children}
    </div>
  );
}

export function ErrorNotice({ error, retry }: { error?: string; retry?(): void }): ReactNode {
  if (!error) return null;
  return (
    <Notice tone="failed">
      <p className="prose">{error}</p>
      {retry && (
        <button type="button" onClick={retry}>
          Try again
        </button>
      )}
    </Notice>
  );
}

/** Says so when a feed has broken off, since what is shown may then be out of date. */
export function StaleNotice({ feed }: { feed: Load<unknown> }): ReactNode {
  if (!feed.error || feed.value === undefined) return null;
  return (
    <div className="toast">
      <Notice tone="warning">{feed.error} This may be out of date; reconnecting…</Notice>
    </div>
  );
}

interface LoadedProps<T> {
  readonly load: Load<T>;
  readonly what?: string;
  children(value: T): ReactNode;
}

export function Loaded<T>({ load, what, children }: LoadedProps<T>): ReactNode {
  if (load.error) return <ErrorNotice error={load.error} retry={load.isRetryable ? load.reload : undefined} />;
  return load.value === undefined ? <Loading what={what} /> : children(load.value);
}

export class ErrorBoundary extends Component<{ children: ReactNode }, { error?: string }> {
  override state: { error?: string } = {};

  static getDerivedStateFromError(error: unknown): { error: string } {
    return { error: `This page could not be drawn: ${messageOf(error)}` };
  }

  override render(): ReactNode {
    const { error } = this.state;
    return error ? (
      <ErrorNotice error={error} retry={() => this.setState({ error: undefined })} />
    ) : (
      this.props.children
    );
  }
}
