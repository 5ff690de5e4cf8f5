import type { ReactNode } from 'react';
import type { StackValues } from '../../src/api/dashboard/protocol.ts';
import { Loaded } from '../components/states.tsx';
import { Values } from '../components/values.tsx';
import { request, stackPath } from '../lib/api.ts';
import { useLoad } from '../lib/use-load.ts';
import type { LiveStack } from './live.ts';

export function Outputs({ live: { stack, operation, events } }: { live: LiveStack }): ReactNode {
  // Outputs may cost calls to the cloud, so they are not read again at every step of an operation.
  const version = operation ? stack.stack_status : events.at(-1)?.id;
  const load = useLoad(version, (signal) => request<StackValues>(stackPath(stack.id, '/values'), { signal }));
  return (
    <Loaded load={load}>
      {({ outputs, parameters }) => (
        <>
          <section className="card padded">
            <h2>Outputs</h2>
            {operation && <p className="muted">They may change until the operation has ended.</p>}
            <Values values={outputs} copyable />
          </section>
          <section className="card padded">
            <h2>Parameters</h2>
            <Values values={parameters} />
          </section>
        </>
      )}
    </Loaded>
  );
}
