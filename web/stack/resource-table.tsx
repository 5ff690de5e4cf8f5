import { type ReactNode, useMemo, useState } from 'react';
import type { ResourceInfo } from '../../src/api/dashboard/protocol.ts';
import { Status } from '../components/status.tsx';
import { Search, Table } from '../components/table.tsx';
import { count, matches, naturally, pathText } from '../lib/format.ts';
import { resourceTone, statusDetail, statusText, TONES } from '../lib/status.ts';
import { keyOf, type LiveStack } from './live.ts';
import { ResourceLink } from './resource-link.tsx';

const urgency = (resource: ResourceInfo): number => TONES.indexOf(resourceTone(resource));

function row(resource: ResourceInfo): ReactNode {
  const remark = statusDetail(resource) || resource.physical_resource_id;
  return (
    <tr key={keyOf(resource.path)}>
      <td className="clip">
        <ResourceLink path={resource.path} />
        {resource.protected && <span className="tag">protected</span>}
      </td>
      <td className="muted clip">{resource.resource_type}</td>
      <td>
        <Status status={resource.resource_status} />
      </td>
      <td className="muted clip" title={remark}>
        {remark}
      </td>
    </tr>
  );
}

export function ResourceTable({ live: { resources } }: { live: LiveStack }): ReactNode {
  const [search, setSearch] = useState('');
  const sorted = useMemo(
    () =>
      Array.from(resources.values(), (resource) => ({
        resource,
        rank: urgency(resource),
        name: pathText(resource.path),
      }))
        .sort((a, b) => a.rank - b.rank || naturally(a.name, b.name))
        .map(({ resource }) => resource),
    [resources],
  );
  const found = sorted.filter(({ path, resource_type, resource_status, physical_resource_id }) =>
    matches(search, path.join('/'), resource_type, statusText(resource_status), physical_resource_id),
  );
  return (
    <>
      <div className="bar">
        <Search label="Filter resources" value={search} onChange={setSearch} />
        <span className="muted">{count(found.length, 'resource')}, those that need attention first</span>
      </div>
      <Table className="resources" headings={['Resource', 'Type', 'Status', 'Remark or id']} items={found} row={row} />
    </>
  );
}
