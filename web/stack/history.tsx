import { type ReactNode, useState } from 'react';
import type { FileDifference, OperationView, StackView } from '../../src/api/dashboard/protocol.ts';
import { Dialog } from '../components/dialog.tsx';
import { Loaded } from '../components/states.tsx';
import { Table } from '../components/table.tsx';
import { request, stackPath } from '../lib/api.ts';
import { dateTime } from '../lib/format.ts';
import { useMayChange } from '../lib/session.ts';
import type { Tone } from '../lib/status.ts';
import { useLoad } from '../lib/use-load.ts';
import { PlanDialog } from '../plan/plan-dialog.tsx';
import type { LiveStack } from './live.ts';

const TONES: Readonly<Record<OperationView['result'], Tone>> = {
  running: 'running',
  complete: 'done',
  failed: 'failed',
  cancelled: 'warning',
  superseded: 'warning',
};

/** The operations that give a stack its source. Any other leaves the source as it was. */
const WITH_SOURCE = ['create', 'adopt', 'update', 'rollback', 'restore'];

function Patch({ file, patch }: FileDifference): ReactNode {
  // The first two lines name the file and the revisions, which the dialog shows already.
  const lines = patch.trimEnd().split('\n').slice(2);
  return (
    <figure className="excerpt patch">
      <figcaption>{file}</figcaption>
      <pre>
        {Array.from(lines.entries(), ([number, line]) => {
          const Mark = line.startsWith('+') ? 'ins' : line.startsWith('-') ? 'del' : 'span';
          return <Mark key={number}>{`${line}\n`}</Mark>;
        })}
      </pre>
    </figure>
  );
}

interface DifferencesProps {
  readonly stack: StackView;
  readonly from: number;
  readonly to: number;
  onClose(): void;
}

function Differences({ stack, from, to, onClose }: DifferencesProps): ReactNode {
  const path = stackPath(stack.id, `/differences?from=${from}&to=${to}`);
  const load = useLoad(path, (signal) => request<FileDifference[]>(path, { signal }));
  return (
    <Dialog title={`From revision ${from} to ${to}`} onClose={onClose}>
      <div className="scroll">
        <Loaded load={load}>
          {(files) =>
            files.length > 0 ? (
              files.map((each) => <Patch key={each.file} {...each} />)
            ) : (
              <p>The templates, files and parameters are the same.</p>
            )
          }
        </Loaded>
      </div>
      <div className="bar">
        <span className="grow" />
        <button type="button" onClick={onClose}>
          Close
        </button>
      </div>
    </Dialog>
  );
}

function remarkOn({ result, reason, ended_by, counts, message }: OperationView): string {
  const planned = Object.entries(counts).map(([action, number]) => `${number} to ${action}`);
  const ending = ended_by ? `${result} by ${ended_by.user ?? 'a signal'}` : result === 'failed' && reason;
  return [message && `“${message}”`, planned.join(', '), ending].filter(Boolean).join(' · ');
}

function Revisions({ stack, operations }: { stack: StackView; operations: readonly OperationView[] }): ReactNode {
  const [opened, setOpened] = useState<{ from?: number; to: number }>();
  const close = (): void => setOpened(undefined);
  const mayGoBack = useMayChange() && !/^(DELETE|SUSPEND)_/.test(stack.stack_status);
  const sources = operations.filter(({ operation }) => WITH_SOURCE.includes(operation));

  function row(entry: OperationView): ReactNode {
    const { id, revision, operation, user, time, result } = entry;
    const at = sources.indexOf(entry);
    const earlier = sources[at - 1];
    return (
      <tr key={id}>
        <td>
          <b>{revision}</b> {operation}
        </td>
        <td className="muted">
          {user ?? 'a signal'}, {dateTime(time)}
        </td>
        <td>
          <span className="status" data-tone={TONES[result]}>
            {result}
          </span>
        </td>
        <td className="muted prose">{remarkOn(entry)}</td>
        <td>
          <div className="links">
            {earlier && (
              <button
                type="button"
                className="link"
                onClick={() => setOpened({ from: earlier.revision, to: revision })}
              >
                Differences
              </button>
            )}
            {mayGoBack && result === 'complete' && at >= 0 && at < sources.length - 1 && (
              <button type="button" className="link" onClick={() => setOpened({ to: revision })}>
                Go back to this
              </button>
            )}
          </div>
        </td>
      </tr>
    );
  }
  return (
    <>
      <Table
        className="history"
        headings={['Revision', 'By', 'Result', 'About', 'Actions']}
        items={operations.toReversed()}
        row={row}
      />
      {opened?.from !== undefined && <Differences stack={stack} from={opened.from} to={opened.to} onClose={close} />}
      {opened && opened.from === undefined && (
        <PlanDialog
          name={`${stack.stack_name} to revision ${opened.to}`}
          planRequest={{ kind: 'rollback', stack: stack.id, to: opened.to }}
          onStarted={close}
          onClose={close}
        />
      )}
    </>
  );
}

export function History({ live: { stack } }: { live: LiveStack }): ReactNode {
  const path = stackPath(stack.id, '/history');
  const load = useLoad(`${stack.revision} ${stack.stack_status}`, (signal) =>
    request<OperationView[]>(path, { signal }),
  );
  return <Loaded load={load}>{(operations) => <Revisions stack={stack} operations={operations} />}</Loaded>;
}
