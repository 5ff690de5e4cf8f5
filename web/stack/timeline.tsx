import { type ReactNode, useMemo, useState } from 'react';
import type { ResourceInfo } from '../../src/api/dashboard/protocol.ts';
import { Empty } from '../components/states.tsx';
import { usePage } from '../components/table.tsx';
import { count, duration, naturally } from '../lib/format.ts';
import { resourceTone, statusText } from '../lib/status.ts';
import { criticalPath, endOf } from './critical-path.ts';
import { byParent, keyOf, type LiveStack, useNow } from './live.ts';
import { ResourceLink } from './resource-link.tsx';

/** With more steps than this, it opens on the critical path alone. */
const MANY_STEPS = 100;
const MARKS = [0, 1, 2, 3, 4];
/** Round distances between marks, in seconds. */
const INTERVALS = [0.025, 0.05, 0.1, 0.25, 0.5, 1, 2, 3, 5, 10, 15, 30, 45, 60, 90, 120, 180, 300, 600, 900, 1800];

function intervalFor(total: number): number {
  const least = total / 1000 / (MARKS.length - 1);
  return 1000 * (INTERVALS.find((seconds) => seconds >= least) ?? 3600 * Math.ceil(least / 3600));
}

const startOf = ({ started_ms = 0 }: ResourceInfo): number => started_ms;

/** By start, each nested stack's members below it. */
function inOrder(steps: readonly ResourceInfo[]): ResourceInfo[] {
  const members = byParent(steps);
  const below = (parent: readonly string[]): ResourceInfo[] =>
    (members.get(keyOf(parent)) ?? [])
      .sort((a, b) => startOf(a) - startOf(b) || naturally(a.resource_name, b.resource_name))
      .flatMap((step) => [step, ...below(step.path)]);
  return below([]);
}

export function Timeline({ live }: { live: LiveStack }): ReactNode {
  const { resources, began_ms: began = 0 } = live;
  const [chosen, setChosen] = useState<boolean>();
  const now = useNow(live);
  const [steps, critical] = useMemo(() => {
    const ordered = inOrder([...resources.values()].filter(({ started_ms = -1 }) => started_ms >= began));
    return [ordered, criticalPath(resources, ordered)] as const;
  }, [resources, began]);
  const onlyCritical = chosen ?? steps.length > MANY_STEPS;
  const [shown, more] = usePage(onlyCritical ? steps.filter((step) => critical.has(step)) : steps);
  if (steps.length === 0) return <Empty title="The latest operation has not acted on any of these resources" />;

  const end = (step: ResourceInfo): number => Math.min(endOf(step), now);
  const total = steps.reduce((most, step) => Math.max(most, end(step) - began), 1);
  const interval = intervalFor(total);
  const share = (milliseconds: number): string => `${(100 * milliseconds) / interval / (MARKS.length - 1)}%`;
  return (
    <>
      <div className="bar">
        <label className="check">
          <input type="checkbox" checked={onlyCritical} onChange={({ target }) => setChosen(target.checked)} />
          Only the critical path
        </label>
        <span className="muted grow">
          {count(steps.length, 'step')} in {duration(total)}
        </span>
        <span className="muted">
          <span className="swatch" /> Critical path: the chain that decided how long it took
        </span>
      </div>
      <div className="card">
        <div className="axis muted" aria-hidden="true">
          {MARKS.map((mark) => (
            <span key={mark}>{mark === 0 ? 0 : duration(mark * interval)}</span>
          ))}
        </div>
        <ol className="timeline">
          {shown.map((step) => (
            <li key={keyOf(step.path)} data-critical={critical.has(step)}>
              <span className="clip" style={{ paddingLeft: `${step.path.length - 1}rem` }}>
                <ResourceLink path={step.path}>{step.resource_name}</ResourceLink>
              </span>
              <span className="track">
                <span
                  role="img"
                  aria-label={`${statusText(step.resource_status)}${critical.has(step) ? ', on the critical path' : ''}`}
                  title={`${statusText(step.resource_status)}, from ${duration(startOf(step) - began)}`}
                  data-tone={resourceTone(step)}
                  style={{ left: share(startOf(step) - began), width: share(end(step) - startOf(step)) }}
                />
              </span>
              <span className="muted">{duration(end(step) - startOf(step))}</span>
            </li>
          ))}
        </ol>
        {more}
      </div>
    </>
  );
}
