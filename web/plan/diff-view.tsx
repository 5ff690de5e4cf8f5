import type { ReactNode } from 'react';
import type { PlannedChange } from '../../src/api/dashboard/protocol.ts';

type Diff = PlannedChange['differences'][number]['diff'];
type Entry = Diff[number];

const isQuoted = (text: string | undefined): boolean => text === undefined || /^"[^"\\]+"$/.test(text);

function Sides({ before, after }: { before?: string; after?: string }): ReactNode {
  // The colours show where a string begins and ends, so quotes are needed only to tell it from another type.
  const shown = (text: string | undefined): string | undefined =>
    isQuoted(before) && isQuoted(after) ? text?.slice(1, -1) : text;
  return (
    <>
      <del>{shown(before) ?? '(unset)'}</del> → <ins>{shown(after) ?? '(unset)'}</ins>
    </>
  );
}

function Body({ entry }: { entry: Entry }): ReactNode {
  if (entry.kind === 'value') return <Sides {...entry} />;
  if (entry.kind === 'entries') return <DiffView diff={entry.entries} />;
  const marked = (sign: string, lines: readonly string[]): string => lines.map((line) => `${sign} ${line}`).join('\n');
  return entry.hunks.map(({ start, removed, added }) => (
    <div key={start}>
      {entry.kind === 'lines' && <small className="muted">line {start + 1}</small>}
      <div>{removed.length > 0 && <del>{marked('-', removed)}</del>}</div>
      <div>{added.length > 0 && <ins>{marked('+', added)}</ins>}</div>
    </div>
  ));
}

/** Shows how a value changes. `note` is a warning that goes beside the first part. */
export function DiffView({ diff, note }: { diff: Diff; note?: string }): ReactNode {
  return diff.map((entry, at) => (
    <div key={entry.label} className="difference">
      <code>{entry.label}</code>
      <div>
        <Body entry={entry} />
        {note && at === 0 && <b data-tone="failed"> {note}</b>}
      </div>
    </div>
  ));
}
