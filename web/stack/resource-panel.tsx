import { type ReactNode, useEffect, useRef, useState } from 'react';
import type { NamedValue, ResourceInfo, ResourceReport } from '../../src/api/dashboard/protocol.ts';
import { IconButton } from '../components/icon.tsx';
import { ErrorNotice, Loaded, Notice } from '../components/states.tsx';
import { Status } from '../components/status.tsx';
import { namedValues, SourceLines, Values } from '../components/values.tsx';
import { request, stackPath } from '../lib/api.ts';
import { count, duration, pathText } from '../lib/format.ts';
import { useMayChange } from '../lib/session.ts';
import { resourceTone, shortReason } from '../lib/status.ts';
import { useLoad, useTask } from '../lib/use-load.ts';
import { ProtectButton } from './actions.tsx';
import { keyOf, type LiveStack, nearest, siblings, useNow } from './live.ts';
import { ResourceLink } from './resource-link.tsx';

interface Props {
  readonly live: LiveStack;
  readonly resource: ResourceInfo;
}

const MAX_LINKS = 20;

function useReport<T>({ stack_id, resource_name: name, resource_status, finished_ms }: ResourceInfo, what: string) {
  const path = stackPath(stack_id, `/${what}?${new URLSearchParams({ name })}`);
  return useLoad(`${path} ${resource_status} ${finished_ms}`, (signal) => request<T>(path, { signal }));
}

function Links({ title, resources }: { title: string; resources: readonly ResourceInfo[] }): ReactNode {
  if (resources.length === 0) return null;
  return (
    <p className="links">
      <span className="muted">{title}</span>
      {resources.slice(0, MAX_LINKS).map(({ path, resource_name }) => (
        <ResourceLink key={keyOf(path)} path={path}>
          {/^\d+$/.test(resource_name) ? pathText(path.slice(-2)) : resource_name}
        </ResourceLink>
      ))}
      {resources.length > MAX_LINKS && <span className="muted">and {resources.length - MAX_LINKS} more</span>}
    </p>
  );
}

function Paused({ resource: { stack_id, resource_name: name, hooks } }: Props): ReactNode {
  const task = useTask();
  const clear = (): Promise<unknown> => request(stackPath(stack_id, '/clear-hooks'), { body: { name } });
  return (
    <>
      <Notice tone="warning">
        <span className="grow">Paused on {hooks?.join(', ')}</span>
        {useMayChange() && (
          <button type="button" aria-busy={task.busy} onClick={() => task.run(clear)}>
            Let it go on
          </button>
        )}
      </Notice>
      <ErrorNotice error={task.error} />
    </>
  );
}

/** What keeps a resource from being finished. */
function Why({ live, resource }: Props): ReactNode {
  const now = useNow(live);
  const { waiting, hooks, path } = resource;
  const tone = resourceTone(resource);
  const reason = shortReason(resource.resource_status_reason);
  if (hooks?.length) return <Paused live={live} resource={resource} />;
  if (waiting) {
    return (
      <Notice tone="running">
        <div className="prose">
          <p>Waiting for {waiting.what}</p>
          {waiting.detail && <p>Last answer: {waiting.detail}</p>}
          <small>
            {count(waiting.attempts, 'attempt')} in {duration(now - waiting.since_ms)}
          </small>
        </div>
      </Notice>
    );
  }
  const isDeleting = live.stack.stack_status.startsWith('DELETE_');
  const isUnfinished = (other: ResourceInfo): boolean =>
    ['running', 'failed'].includes(resourceTone(other)) || !!other.hooks?.length;
  const isMember = (other: ResourceInfo): boolean => keyOf(other.path.slice(0, -1)) === keyOf(path);
  const blockers =
    tone === 'running'
      ? [...live.resources.values()].filter((other) => isUnfinished(other) && isMember(other))
      : nearest(live.resources, resource, isDeleting ? 'required_by' : 'depends_on', isUnfinished);
  if (blockers.length > 0 && (live.operation || tone === 'idle')) {
    return (
      <Notice tone="idle">
        <Links title={live.operation ? 'Waiting for' : 'Held back by'} resources={blockers} />
      </Notice>
    );
  }
  return (
    reason && (
      <p className="notice prose" data-tone={tone === 'failed' ? tone : 'idle'}>
        {reason}
      </p>
    )
  );
}

function Protection({ live: { stack, operation }, resource }: Props): ReactNode {
  const isOffered = useMayChange() && !operation && !stack.protected && resource.physical_resource_id !== '';
  const isProtected = resource.protected ?? false;
  return (
    <div className="bar">
      {isProtected && <span className="grow">Protected: it cannot be deleted, replaced or wiped.</span>}
      {isOffered && <ProtectButton stack={stack.id} path={resource.path} isProtected={isProtected} />}
    </div>
  );
}

function Attributes({ resource }: Pick<Props, 'resource'>): ReactNode {
  const load = useReport<NamedValue[]>(resource, 'attributes');
  return <Loaded load={load}>{(values) => <Values values={values} />}</Loaded>;
}

export function ResourcePanel({ live, resource, onClose }: Props & { onClose(): void }): ReactNode {
  const report = useReport<ResourceReport>(resource, 'resource');
  const [withAttributes, setWithAttributes] = useState(false);
  const panel = useRef<HTMLElement>(null);
  useEffect(() => {
    const opener = document.activeElement as HTMLElement | null;
    panel.current?.focus();
    return () => {
      if (document.activeElement === document.body) opener?.focus({ preventScroll: true });
    };
  }, []);
  useEffect(() => {
    // On the window, because the focus leaves the panel when the user changes tabs.
    const close = ({ key, defaultPrevented }: KeyboardEvent): void => {
      if (key === 'Escape' && !defaultPrevented && !document.querySelector('dialog[open]')) onClose();
    };
    addEventListener('keydown', close);
    return () => removeEventListener('keydown', close);
  }, [onClose]);
  const { path, resource_type, resource_status, physical_resource_id, started_ms, finished_ms } = resource;
  return (
    <aside className="panel" aria-label="Resource" ref={panel} tabIndex={-1}>
      <div className="bar">
        <h2 className="grow">{pathText(path)}</h2>
        <IconButton icon="failed" label="Close" onClick={onClose} />
      </div>
      <p className="muted">{resource_type}</p>
      <p>
        <Status status={resource_status} />
        {started_ms && finished_ms && <span className="muted"> in {duration(finished_ms - started_ms)}</span>}
      </p>
      <Why live={live} resource={resource} />
      {physical_resource_id && <code>{physical_resource_id}</code>}
      <Protection live={live} resource={resource} />
      <Links title="Needs" resources={siblings(live.resources, resource, resource.depends_on)} />
      <Links title="Needed by" resources={siblings(live.resources, resource, resource.required_by)} />
      <Loaded load={report}>
        {({ properties, excerpt }) => (
          <>
            {excerpt && <h3>Template</h3>}
            {excerpt && <SourceLines excerpt={excerpt} />}
            <h3>Properties</h3>
            <Values values={namedValues(properties)} />
          </>
        )}
      </Loaded>
      {physical_resource_id && (
        <details onToggle={({ currentTarget }) => setWithAttributes(currentTarget.open)}>
          <summary>Attributes, read from the cloud</summary>
          {withAttributes && <Attributes resource={resource} />}
        </details>
      )}
    </aside>
  );
}
