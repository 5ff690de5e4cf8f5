import { type ReactNode, useState } from 'react';
import type { ListFrame, StackView } from '../../src/api/dashboard/protocol.ts';
import { Icon } from '../components/icon.tsx';
import { Empty, Loaded, StaleNotice } from '../components/states.tsx';
import { Status } from '../components/status.tsx';
import { Search, Table } from '../components/table.tsx';
import { dateTime, matches, naturally, pathText } from '../lib/format.ts';
import { hrefOf, stackRoute, useTitle } from '../lib/route.ts';
import { useMayChange } from '../lib/session.ts';
import { statusText, toneOf } from '../lib/status.ts';
import { applyDelta, useFeed } from '../lib/use-feed.ts';

type Known = ReadonlyMap<string, StackView>;

const fold = (known: Known | undefined, { stacks }: ListFrame): Known => applyDelta(known, stacks);
const changedAt = (stack: StackView): string => stack.updated_time ?? stack.creation_time;

function Remark({ stack }: { stack: StackView }): ReactNode {
  const { failure, parked, running, stack_status, stack_status_reason, description } = stack;
  if (parked) return <span data-tone="warning">Parked: {parked}</span>;
  if (running) return `${running.operation} started by ${running.user ?? 'a signal'}`;
  if (toneOf(stack_status) !== 'failed') return description === 'No description' ? '' : description;
  const cause = failure?.path.length ? `${pathText(failure.path)}: ${failure.message}` : stack_status_reason;
  return <span data-tone="failed">{cause}</span>;
}

function row(stack: StackView): ReactNode {
  return (
    <tr key={stack.id}>
      <td>
        <a href={hrefOf(stackRoute(stack.id))}>{stack.stack_name}</a>
        {stack.protected && <span className="tag">protected</span>}
        {[...new Set(stack.tags)].map((tag) => (
          <span key={tag} className="tag">
            {tag}
          </span>
        ))}
      </td>
      <td>
        <Status status={stack.stack_status} />
      </td>
      <td className="muted clip">
        <Remark stack={stack} />
      </td>
      <td className="muted">{dateTime(changedAt(stack))}</td>
    </tr>
  );
}

function Stacks({ known }: { known: Known }): ReactNode {
  const [search, setSearch] = useState('');
  const create = useMayChange() && (
    <a className="button primary" href={hrefOf({ page: 'editor' })}>
      <Icon name="plus" /> New stack
    </a>
  );
  if (known.size === 0) {
    return (
      <Empty title="No stacks yet">
        <p>
          A stack is a set of cloud resources made from one Heat template. Those that are made here, with{' '}
          <code>brazier up</code> or through the API appear as they start.
        </p>
        {create}
      </Empty>
    );
  }
  const stacks = [...known.values()]
    .filter((stack) => matches(search, stack.stack_name, statusText(stack.stack_status), ...stack.tags))
    .sort((a, b) => changedAt(b).localeCompare(changedAt(a)) || naturally(a.stack_name, b.stack_name));
  return (
    <div className="narrow">
      <div className="bar">
        <h1>Stacks</h1>
        <span className="muted grow">{known.size.toLocaleString('en')}</span>
        <Search label="Filter stacks" value={search} onChange={setSearch} />
        {create}
      </div>
      <Table className="stacks" headings={['Name', 'Status', 'About', 'Changed']} items={stacks} row={row} />
    </div>
  );
}

export function StackList(): ReactNode {
  useTitle('Stacks');
  const feed = useFeed('stacks', fold);
  if (!feed.value) return <Loaded load={feed}>{() => null}</Loaded>;
  return (
    <>
      <Stacks known={feed.value} />
      <StaleNotice feed={feed} />
    </>
  );
}
