import type { ReactNode } from 'react';
import { Empty, ErrorBoundary, Loading, StaleNotice } from '../components/states.tsx';
import { Graph } from '../graph/graph.tsx';
import { stackPath } from '../lib/api.ts';
import { dateTime } from '../lib/format.ts';
import { go, hrefOf, type StackRoute, TABS, useTitle } from '../lib/route.ts';
import { statusText } from '../lib/status.ts';
import { useFeed } from '../lib/use-feed.ts';
import { DriftTab } from './drift.tsx';
import { Events } from './events.tsx';
import { Header } from './header.tsx';
import { History } from './history.tsx';
import { fold, type LiveStack } from './live.ts';
import { Outputs } from './outputs.tsx';
import { RouteContext } from './resource-link.tsx';
import { ResourcePanel } from './resource-panel.tsx';
import { ResourceTable } from './resource-table.tsx';
import { Timeline } from './timeline.tsx';

const VIEWS: Readonly<Record<StackRoute['tab'], { title: string; View(props: { live: LiveStack }): ReactNode }>> = {
  graph: { title: 'Graph', View: Graph },
  resources: { title: 'Resources', View: ResourceTable },
  timeline: { title: 'Timeline', View: Timeline },
  events: { title: 'Events', View: Events },
  history: { title: 'History', View: History },
  outputs: { title: 'Outputs', View: Outputs },
  drift: { title: 'Drift', View: DriftTab },
};

const BACK = (
  <a className="button" href={hrefOf({ page: 'list' })}>
    All stacks
  </a>
);

function Body({ live, tab }: { live: LiveStack; tab: StackRoute['tab'] }): ReactNode {
  const { View } = VIEWS[tab];
  const { deletion_time } = live.stack;
  if (deletion_time && tab !== 'events' && tab !== 'history') {
    return (
      <Empty title="This stack has been deleted">
        <p>It went on {dateTime(deletion_time)}. Its events and history are still here.</p>
        {BACK}
      </Empty>
    );
  }
  const isBare = live.resources.size === 0 && !['events', 'history', 'outputs'].includes(tab);
  if (isBare) return live.operation ? <Loading what="Starting" /> : <Empty title="This stack has no resources" />;
  return <View live={live} />;
}

export function StackPage({ route }: { route: StackRoute }): ReactNode {
  const feed = useFeed(stackPath(route.stack), fold);
  const live = feed.value;
  useTitle(live ? `${live.stack.stack_name}: ${statusText(live.stack.stack_status)}` : 'Stack');
  if (!live && !feed.error) return <Loading />;
  if (!live) {
    return (
      <Empty title="This stack cannot be shown">
        <p role="alert">{feed.error}</p>
        {BACK}
      </Empty>
    );
  }
  const selected = live.resources.get(route.resource ?? '');
  return (
    <RouteContext value={route}>
      <div className="stack">
        <Header live={live} />
        <nav className="tabs" aria-label="Views">
          {TABS.map((tab) => (
            <a key={tab} href={hrefOf({ ...route, tab })} aria-current={tab === route.tab && 'page'}>
              {VIEWS[tab].title}
            </a>
          ))}
        </nav>
        <div className="split">
          <section className="view" aria-label={VIEWS[route.tab].title} key={route.tab}>
            <ErrorBoundary>
              <Body live={live} tab={route.tab} />
            </ErrorBoundary>
          </section>
          {selected && (
            <ResourcePanel
              key={route.resource}
              live={live}
              resource={selected}
              onClose={() => go({ ...route, resource: undefined })}
            />
          )}
        </div>
        <StaleNotice feed={feed} />
      </div>
    </RouteContext>
  );
}
