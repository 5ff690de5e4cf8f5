import { badRequest, conflict, HttpError, noContent, type Reply } from '../kit/index.ts';
import { containerId, isOwner, projectOf, type SwiftRequest } from './access.ts';
import { lastModified, listing } from './listing.ts';
import { mergeHeaders } from './metadata.ts';
import { hashOf } from './objects.ts';
import { accountHeaders, accounts, bytesIn, containers, type Headers, objects, timestampAfter } from './tables.ts';

const LONGEST_NAME = 256;
const OWNERS_ONLY = /^x-container-(read|write|meta-temp-url-key(-2)?)$/;

export function showAccount(request: SwiftRequest): Reply {
  const [{ cloud }, project] = [request, projectOf(request)];
  const entries = containers(cloud)
    .where('project_id', project)
    .map(({ id, name, timestamp }) => {
      const held = objects(cloud).where('container', id);
      return { name, count: held.length, bytes: bytesIn(held), last_modified: lastModified(timestamp) };
    });
  const stored = objects(cloud).where('project_id', project);
  return listing(request, entries, {
    ...accountHeaders(cloud, project),
    'x-account-container-count': String(entries.length),
    'x-account-object-count': String(stored.length),
    'x-account-bytes-used': String(bytesIn(stored)),
  });
}

export function updateAccount(request: SwiftRequest): Reply {
  const [{ cloud }, id] = [request, projectOf(request)];
  accounts(cloud).put({ id, headers: mergeHeaders('account', accountHeaders(cloud, id), request.headers) });
  return noContent;
}

export function showContainer(request: SwiftRequest): Reply {
  const container = containers(request.cloud).require(containerId(request));
  const held = objects(request.cloud).where('container', container.id);
  const entries = held.map(({ name, text, headers, timestamp }) => ({
    name,
    bytes: Buffer.byteLength(text),
    hash: hashOf(text),
    content_type: headers['content-type'],
    last_modified: lastModified(timestamp),
  }));
  const shown = Object.entries(container.headers).filter(([name]) => isOwner(request) || !OWNERS_ONLY.test(name));
  return listing(request, entries, {
    ...Object.fromEntries(shown),
    'x-timestamp': container.timestamp,
    'x-container-object-count': String(held.length),
    'x-container-bytes-used': String(bytesIn(held)),
  });
}

function containerHeaders({ cloud, headers }: SwiftRequest, stored: Headers): Headers {
  // RGW's versioning is off unless its operator sets rgw_swift_versioning_enabled.
  if (cloud.faults.settings.objectStore === 'rgw' && 'x-versions-location' in headers)
    throw new HttpError(412, 'PreconditionFailed');
  return mergeHeaders('container', stored, headers);
}

export function putContainer(request: SwiftRequest): Reply {
  const [{ cloud }, id, name] = [request, containerId(request), request.params.container as string];
  if (Buffer.byteLength(name) > LONGEST_NAME)
    throw badRequest(`Container name length of ${Buffer.byteLength(name)} longer than ${LONGEST_NAME}`);
  const existing = containers(cloud).get(id);
  const headers = containerHeaders(request, existing?.headers ?? {});
  const timestamp = existing?.timestamp ?? timestampAfter(cloud);
  containers(cloud).put({ id, project_id: projectOf(request), name, timestamp, headers });
  return { status: existing ? 202 : 201 };
}

export function updateContainer(request: SwiftRequest): Reply {
  const { id, headers } = containers(request.cloud).require(containerId(request));
  containers(request.cloud).update(id, { headers: containerHeaders(request, headers) });
  return noContent;
}

export function deleteContainer(request: SwiftRequest): Reply {
  const { id } = containers(request.cloud).require(containerId(request));
  if (objects(request.cloud).count('container', id) > 0)
    throw conflict('There was a conflict when trying to complete your request.');
  containers(request.cloud).delete(id);
  return noContent;
}
