import type { ReactNode } from 'react';
import type { StackValues } from '../../src/api/dashboard/wire.ts';
import { request, stackPath } from '../lib/api.ts';
import { useLoad } from '../lib/use-load.ts';
import { Loaded } from '../parts/states.tsx';
import { Values } from '../parts/values.tsx';
import type { Live } from './live.ts';

export function Outputs({ live: { stack, operation, events } }: { live: Live }): ReactNode {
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
