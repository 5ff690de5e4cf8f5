import { type ReactNode, useState } from 'react';
import type { Drift, StackView } from '../../src/api/dashboard/protocol.ts';
import { Empty, Loaded, Loading } from '../components/states.tsx';
import { usePage } from '../components/table.tsx';
import { request, stackPath } from '../lib/api.ts';
import { count } from '../lib/format.ts';
import { useMayChange } from '../lib/session.ts';
import { useLoad } from '../lib/use-load.ts';
import { DiffView } from '../plan/diff-view.tsx';
import { PlanDialog } from '../plan/plan-dialog.tsx';
import { keyOf, type LiveStack } from './live.ts';
import { ResourceLink } from './resource-link.tsx';

const COMPARING = 'Comparing with the cloud';

function Drifts({ stack, drifts, again }: { stack: StackView; drifts: Drift[]; again: ReactNode }): ReactNode {
  const [shown, more] = usePage(drifts);
  const [repairing, setRepairing] = useState(false);
  const close = (): void => setRepairing(false);
  const isSuspended = stack.stack_status.startsWith('SUSPEND_');
  return (
    <>
      <div className="bar">
        <h2>Drift in {count(drifts.length, 'resource')}</h2>
        <span className="muted grow">in the stack → in the cloud</span>
        {again}
        {isSuspended && <span data-tone="warning">Resume the stack to repair it.</span>}
        {useMayChange() && !isSuspended && !stack.stack_status.startsWith('DELETE_') && (
          <button type="button" className="primary" onClick={() => setRepairing(true)}>
            Repair
          </button>
        )}
      </div>
      <ul className="changes">
        {shown.map(({ path, type, kind, physicalId, differences, external }) => (
          <li key={keyOf([...path, physicalId])}>
            <span className="status" data-tone={kind === 'deleted' ? 'failed' : 'warning'}>
              {kind}
            </span>
            <div>
              <ResourceLink path={path} /> <span className="muted">{`${type} ${physicalId}`}</span>
              <DiffView diff={differences.flatMap(({ diff }) => diff)} />
              {external && <p>It is external, so a repair cannot bring it back.</p>}
            </div>
          </li>
        ))}
      </ul>
      {more}
      {repairing && (
        <PlanDialog
          name={stack.stack_name}
          planRequest={{ kind: 'repair', stack: stack.id }}
          onStarted={close}
          onClose={close}
        />
      )}
    </>
  );
}

function remarksOn({ kind, external, notCompared, notes = [] }: Drift): string[] {
  const unseen =
    external && kind === 'none' ? 'anything but its existence, as it is external' : notCompared?.join(', ');
  return [...notes.map((note) => `Note: ${note}.`), ...(unseen ? [`Not compared: ${unseen}.`] : [])];
}

/** What the comparison found that is not drift, and what it could not compare. */
function Remarks({ all }: { all: Drift[] }): ReactNode {
  const [shown, more] = usePage(all.filter((each) => remarksOn(each).length > 0));
  return (
    <section aria-label="Notes on the comparison">
      {shown.map((each) => (
        <p key={keyOf([...each.path, each.physicalId])}>
          <ResourceLink path={each.path} /> <span className="muted">{remarksOn(each).join(' ')}</span>
        </p>
      ))}
      {more}
    </section>
  );
}

function Comparison({ stack }: { stack: StackView }): ReactNode {
  const load = useLoad('drift', (signal) => request<Drift[]>(stackPath(stack.id, '/drift'), { signal }));
  if (load.busy) return <Loading what={COMPARING} />;
  const again = (
    <button type="button" onClick={load.reload}>
      Compare again
    </button>
  );
  return (
    <Loaded load={load}>
      {(all) => {
        const drifts = all.filter(({ kind }) => kind !== 'none');
        return (
          <>
            {drifts.length > 0 ? (
              <Drifts stack={stack} drifts={drifts} again={again} />
            ) : (
              <Empty title="No drift">
                <p>The cloud's objects are as the stack left them.</p>
                {again}
              </Empty>
            )}
            <Remarks all={all} />
          </>
        );
      }}
    </Loaded>
  );
}

export function DriftTab({ live: { stack, operation, began_ms } }: { live: LiveStack }): ReactNode {
  if (!operation) return <Comparison key={began_ms} stack={stack} />;
  return (
    <Empty title="An operation is in progress">
      <p>The stack is compared with the cloud when it has ended.</p>
    </Empty>
  );
}
