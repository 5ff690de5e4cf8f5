import { type ReactNode, useState } from 'react';
import type { Drift, StackView } from '../../src/api/dashboard/protocol.ts';
import { Empty, Loaded, Loading } from '../components/states.tsx';
import { usePage } from '../components/table.tsx';
import { PropertyChange } from '../components/values.tsx';
import { request, stackPath } from '../lib/api.ts';
import { count } from '../lib/format.ts';
import { useMayChange } from '../lib/session.ts';
import { useLoad } from '../lib/use-load.ts';
import { PlanDialog } from '../plan/plan-dialog.tsx';
import { keyOf, type LiveStack } from './live.ts';
import { ResourceLink } from './resource-link.tsx';

const COMPARING = 'Comparing with the cloud';

function Drifts({ stack, drifts, again }: { stack: StackView; drifts: Drift[]; again: ReactNode }): ReactNode {
  const [shown, more] = usePage(drifts);
  const [repairing, setRepairing] = useState(false);
  const close = (): void => setRepairing(false);
  return (
    <>
      <div className="bar">
        <h2>Drift in {count(drifts.length, 'resource')}</h2>
        <span className="muted grow">in the stack → in the cloud</span>
        {again}
        {useMayChange() && (
          <button type="button" className="primary" onClick={() => setRepairing(true)}>
            Repair
          </button>
        )}
      </div>
      <ul className="changes">
        {shown.map(({ path, type, kind, physicalId, differences }) => (
          <li key={keyOf([...path, physicalId])}>
            <span className="status" data-tone={kind === 'deleted' ? 'failed' : 'warning'}>
              {kind}
            </span>
            <div>
              <ResourceLink path={path} /> <span className="muted">{`${type} ${physicalId}`}</span>
              {differences.map(({ property, expected, actual }) => (
                <PropertyChange key={property} property={property} before={expected} after={actual} />
              ))}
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
      {(drifts) =>
        drifts.length > 0 ? (
          <Drifts stack={stack} drifts={drifts} again={again} />
        ) : (
          <Empty title="No drift">
            <p>The cloud's objects are as the stack left them.</p>
            {again}
          </Empty>
        )
      }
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
