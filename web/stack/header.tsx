import type { ReactNode } from 'react';
import type { ResourceInfo } from '../../src/api/dashboard/protocol.ts';
import { Notice } from '../components/states.tsx';
import { Meter, Status } from '../components/status.tsx';
import { SourceLines } from '../components/values.tsx';
import { count, dateTime, duration, pathText } from '../lib/format.ts';
import { hrefOf } from '../lib/route.ts';
import { useMayChange } from '../lib/session.ts';
import { countTones, describeCounts, resourceTone, statusDetail, toneOf } from '../lib/status.ts';
import { Actions } from './actions.tsx';
import { keyOf, type LiveStack, useNow } from './live.ts';
import { ResourceLink } from './resource-link.tsx';

/** The resource to name in the heading: one that is paused on a hook, or else the one that has waited longest. */
function blockingResource({ resources }: LiveStack): ResourceInfo | undefined {
  const all = [...resources.values()];
  const since = ({ waiting, started_ms }: ResourceInfo): number => waiting?.since_ms ?? started_ms ?? 0;
  const active = all.filter((each) => resourceTone(each) === 'running' && !each.nested_stack);
  return all.find(({ hooks }) => hooks?.length) ?? active.sort((a, b) => since(a) - since(b))[0];
}

function Progress({ live }: { live: LiveStack }): ReactNode {
  const now = useNow(live);
  const { operation, began_ms = now, now_ms, stack } = live;
  if (stack.parked) return <Notice tone="warning">Parked until it gets new credentials: {stack.parked}</Notice>;
  if (!operation?.running)
    return <Notice tone="warning">Nobody is running this operation. It can be continued.</Notice>;
  const slowest = blockingResource(live);
  const left = operation.seconds_left && operation.seconds_left * 1000 - (now - now_ms);
  return (
    <div className="notice progress" data-tone="running">
      <span className="grow clip">
        {slowest && (
          <>
            <ResourceLink path={slowest.path} /> is{' '}
            {slowest.waiting || slowest.hooks?.length ? statusDetail(slowest) : 'in progress'}
          </>
        )}
      </span>
      <span className="muted">
        {stack.running?.user && `Started by ${stack.running.user} · `}
        {duration(now - began_ms)} so far{left ? ` · times out in ${duration(left)}` : ''}
      </span>
    </div>
  );
}

function Failure({ live: { stack, resources } }: { live: LiveStack }): ReactNode {
  const { failure, stack_status, stack_status_reason } = stack;
  const tone = toneOf(stack_status);
  if (tone !== 'failed' && !(failure && stack_status === 'ROLLBACK_COMPLETE')) return null;
  const { path = [], message = stack_status_reason, span, line, block } = failure ?? {};
  return (
    <Notice tone={tone}>
      <div className="grow cause">
        <p className="prose">
          {tone !== 'failed' && 'Rolled back after '}
          {path.length > 0 && <b>{resources.has(keyOf(path)) ? <ResourceLink path={path} /> : pathText(path)}: </b>}
          {message}
        </p>
        {stack_status === 'ROLLBACK_FAILED' && !stack_status_reason.includes(message) && <p>{stack_status_reason}</p>}
        {span && block && <SourceLines excerpt={{ file: span.file, lines: block }} />}
        {span && line && !block && (
          <SourceLines excerpt={{ file: span.file, firstLine: span.line, lines: [line.trim()] }} />
        )}
      </div>
    </Notice>
  );
}

export function Header({ live }: { live: LiveStack }): ReactNode {
  const { stack, resources, operation } = live;
  const counts = countTones(resources.values());
  const mayChange = useMayChange() && !stack.deletion_time;
  return (
    <header className="heading">
      <div className="bar">
        <a className="muted" href={hrefOf({ page: 'list' })}>
          Stacks
        </a>
        <span className="muted">/</span>
        <h1 className="clip">{stack.stack_name}</h1>
        <span className="grow" role="status">
          <Status status={stack.stack_status} />
          {stack.protected && <span className="tag">protected</span>}
        </span>
        {mayChange && <Actions live={live} />}
      </div>
      <div className="bar muted">
        <span className="grow clip" title={stack.description}>
          {stack.description !== 'No description' && stack.description}
        </span>
        {resources.size > 0 && <Meter counts={counts} />}
        <span>{counts.done === resources.size ? count(resources.size, 'resource') : describeCounts(counts)}</span>
        <span>· {dateTime(stack.updated_time ?? stack.creation_time)}</span>
      </div>
      {stack.pending && !operation && (
        <Notice tone="warning">
          The last update had targets, and left {count(stack.pending.length, 'change')} for the next:{' '}
          {stack.pending.slice(0, 10).join(', ')}
        </Notice>
      )}
      {operation ? <Progress live={live} /> : <Failure live={live} />}
    </header>
  );
}
