import { type ReactNode, useMemo, useState } from 'react';
import type { RepeatedSteps, ResourceInfo, Step } from '../../src/api/dashboard/protocol.ts';
import { Empty } from '../components/states.tsx';
import { usePage } from '../components/table.tsx';
import { request, stackPath } from '../lib/api.ts';
import { count, duration, naturally } from '../lib/format.ts';
import { resourceTone, shortReason, statusText } from '../lib/status.ts';
import { useLoad } from '../lib/use-load.ts';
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

const REFRESH_MILLISECONDS = 5000;

/** Gives the steps of a resource that came before its last one in this operation, such as boots that failed. */
function useEarlierSteps({ stack, operation, began_ms }: LiveStack, now: number): (resource: ResourceInfo) => Step[] {
  const version = `${began_ms} ${operation ? Math.floor(now / REFRESH_MILLISECONDS) : 'ended'}`;
  const { value } = useLoad(version, (signal) => request<RepeatedSteps>(stackPath(stack.id, '/steps'), { signal }));
  return useMemo(() => {
    const steps = new Map(value);
    return ({ path, started_ms = 0 }) =>
      (steps.get(keyOf(path)) ?? []).filter(
        (step) => step.started_ms < started_ms && step.started_ms >= (began_ms ?? 0),
      );
  }, [value, began_ms]);
}

/** By start, each nested stack's members below it. */
function inOrder(steps: readonly ResourceInfo[], startOf: (step: ResourceInfo) => number): ResourceInfo[] {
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
  const earlierSteps = useEarlierSteps(live, now);
  const [steps, critical, firstStart] = useMemo(() => {
    const first = (step: ResourceInfo): number => earlierSteps(step)[0]?.started_ms ?? startOf(step);
    const ordered = inOrder(
      [...resources.values()].filter(({ started_ms = -1 }) => started_ms >= began),
      first,
    );
    return [ordered, criticalPath(resources, ordered), first] as const;
  }, [resources, began, earlierSteps]);
  const onlyCritical = chosen ?? steps.length > MANY_STEPS;
  const [shown, more] = usePage(onlyCritical ? steps.filter((step) => critical.has(step)) : steps);
  if (steps.length === 0) return <Empty title="The latest operation has not acted on any of these resources" />;

  const end = (step: ResourceInfo): number => Math.min(endOf(step), now);
  const total = steps.reduce((most, step) => Math.max(most, end(step) - began), 1);
  const interval = intervalFor(total);
  const share = (milliseconds: number): string => `${(100 * milliseconds) / interval / (MARKS.length - 1)}%`;
  const attemptsOf = (step: ResourceInfo): number =>
    1 + earlierSteps(step).filter(({ status }) => status.split('_')[0] === step.resource_status.split('_')[0]).length;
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
                {attemptsOf(step) > 1 && <small> {attemptsOf(step)} attempts</small>}
              </span>
              <span className="track">
                {earlierSteps(step).map(({ status, reason, started_ms, finished_ms = startOf(step) }) => (
                  <span
                    key={`${status} ${started_ms}`}
                    className="earlier"
                    role="img"
                    aria-label={`Earlier: ${statusText(status)}`}
                    title={[statusText(status), shortReason(reason)].filter(Boolean).join(': ')}
                    data-tone={status.endsWith('_COMPLETE') ? 'idle' : 'failed'}
                    style={{ left: share(started_ms - began), width: share(finished_ms - started_ms) }}
                  />
                ))}
                <span
                  role="img"
                  aria-label={`${statusText(step.resource_status)}${critical.has(step) ? ', on the critical path' : ''}`}
                  title={`${statusText(step.resource_status)}, from ${duration(startOf(step) - began)}`}
                  data-tone={resourceTone(step)}
                  style={{ left: share(startOf(step) - began), width: share(end(step) - startOf(step)) }}
                />
              </span>
              <span className="muted">{duration(end(step) - firstStart(step))}</span>
            </li>
          ))}
        </ol>
        {more}
      </div>
    </>
  );
}
