import { type ReactNode, useState } from 'react';
import type { EventView } from '../../src/api/dashboard/protocol.ts';
import { ErrorNotice } from '../components/states.tsx';
import { Status } from '../components/status.tsx';
import { Search, Table } from '../components/table.tsx';
import { request, stackPath } from '../lib/api.ts';
import { count, dateTime, matches, pathText } from '../lib/format.ts';
import { shortReason, statusText } from '../lib/status.ts';
import { useTask } from '../lib/use-load.ts';
import { keyOf, type LiveStack } from './live.ts';
import { ResourceLink } from './resource-link.tsx';

/** Pages of older events. They are contiguous with the feed only while its oldest event is still `before`. */
interface Earlier {
  readonly before?: string;
  readonly events: readonly EventView[];
  readonly isAll?: boolean;
}

/** A nested stack's own events repeat those of the resource that it stands for. */
const isNestedStackEvent = ({ of_stack, path }: EventView): boolean => of_stack && path.length > 0;

export function Events({ live }: { live: LiveStack }): ReactNode {
  const [search, setSearch] = useState('');
  const [loaded, setLoaded] = useState<Earlier>({ events: [] });
  const task = useTask();
  const before = live.events[0]?.id;
  const earlier = loaded.before === before ? loaded : { events: [] };
  const events = [...earlier.events, ...live.events];
  const [oldest] = events;
  const isAll =
    !oldest || earlier.isAll || (oldest.path.length === 0 && /^(CREATE|ADOPT)_IN/.test(oldest.resource_status));
  const loadEarlier = async (): Promise<void> => {
    const page = await request<EventView[]>(stackPath(live.stack.id, `/events?before=${oldest?.id}`));
    setLoaded({ before, events: [...page, ...earlier.events], isAll: page.length === 0 });
  };
  const found = events
    .filter((event) => !isNestedStackEvent(event))
    .filter((event) =>
      matches(search, event.path.join('/'), statusText(event.resource_status), event.resource_status_reason),
    )
    .reverse();

  const row = ({ id, time_ms, path, resource_name, resource_status, resource_status_reason }: EventView): ReactNode => (
    <tr key={id}>
      <td className="muted">{dateTime(time_ms)}</td>
      <td className="clip">
        {path.length === 0 && <b>{resource_name}</b>}
        {live.resources.has(keyOf(path)) ? <ResourceLink path={path} /> : pathText(path)}
      </td>
      <td>
        <Status status={resource_status} />
      </td>
      <td className="muted prose">{shortReason(resource_status_reason)}</td>
    </tr>
  );
  return (
    <>
      <div className="bar">
        <Search label="Filter events" value={search} onChange={setSearch} />
        <span className="muted">
          {count(found.length, 'event')}
          {!isAll && ' of those loaded'}, newest first
        </span>
        {!isAll && (
          <button type="button" aria-busy={task.busy} onClick={() => task.run(loadEarlier)}>
            Load earlier events
          </button>
        )}
      </div>
      <ErrorNotice error={task.error} />
      <Table className="events" headings={['Time', 'Resource', 'Status', 'Reason']} items={found} row={row} />
    </>
  );
}
