import { createHash } from 'node:crypto';
import { badRequest, type CloudState, HttpError, noContent, type Reply } from '../kit/index.ts';
import { containerId, type SwiftRequest } from './access.ts';
import { mergeHeaders } from './metadata.ts';
import { type Container, containers, objects, type StoredObject, timestampAfter } from './tables.ts';

const LONGEST_NAME = 1024;

export const hashOf = (text: string): string => createHash('md5').update(text).digest('hex');

const objectId = (request: SwiftRequest): string => `${containerId(request)}/${request.params.object}`;

type Content = Pick<StoredObject, 'text' | 'headers' | 'timestamp'>;

function store(cloud: CloudState, { id, project_id }: Container, name: string, content: Content): void {
  objects(cloud).put({ ...content, id: `${id}/${name}`, container: id, project_id, name });
}

/** The container named by `X-Versions-Location`, which keeps overwritten objects. */
function archiveOf(cloud: CloudState, { project_id, headers }: Container): Container | undefined {
  const location = headers['x-versions-location'];
  if (location === undefined) return undefined;
  const archive = containers(cloud).get(`${project_id}/${location}`);
  if (!archive) throw new HttpError(412, 'The container for old versions does not exist.');
  return archive;
}

const versionPrefix = (name: string): string => `${Buffer.byteLength(name).toString(16).padStart(3, '0')}${name}/`;

export function putObject(request: SwiftRequest): Reply {
  const { cloud, text, headers: sent } = request;
  const name = request.params.object as string;
  const container = containers(cloud).require(containerId(request));
  const previous = objects(cloud).get(objectId(request));
  const etag = hashOf(text);
  if (Buffer.byteLength(name) > LONGEST_NAME) throw badRequest(`Object name is longer than ${LONGEST_NAME}`);
  if (previous && sent['if-none-match'] === '*')
    throw new HttpError(412, 'A precondition for this request was not met.');
  const archive = previous && archiveOf(cloud, container);
  if (previous && archive) store(cloud, archive, versionPrefix(name) + previous.timestamp, previous);
  const headers = mergeHeaders('object', { 'content-type': 'application/octet-stream' }, sent);
  store(cloud, container, name, { text, headers, timestamp: timestampAfter(cloud, previous?.timestamp) });
  return { status: 201, headers: { etag } };
}

export function getObject(request: SwiftRequest): Reply {
  const { text, headers, timestamp } = objects(request.cloud).require(objectId(request));
  const modified = new Date(Math.ceil(Number(timestamp)) * 1000).toUTCString();
  const described = { etag: hashOf(text), 'content-length': String(Buffer.byteLength(text)) };
  return {
    status: 200,
    body: text,
    headers: { ...headers, ...described, 'x-timestamp': timestamp, 'last-modified': modified },
  };
}

/** Unlike a container's, an object's metadata is replaced whole. */
export function updateObject(request: SwiftRequest): Reply {
  const { id, headers } = objects(request.cloud).require(objectId(request));
  const kept = { 'content-type': headers['content-type'] as string };
  objects(request.cloud).update(id, { headers: mergeHeaders('object', kept, request.headers) });
  return { status: 202 };
}

/** In a versioned container, deleting an object restores its previous version. */
export function deleteObject(request: SwiftRequest): Reply {
  const { cloud } = request;
  const { id, name } = objects(cloud).require(objectId(request));
  const container = containers(cloud).require(containerId(request));
  const versions = objects(cloud).where('container', archiveOf(cloud, container)?.id);
  const earlier = versions.findLast((version) => version.name.startsWith(versionPrefix(name)));
  if (earlier) store(cloud, container, name, earlier);
  objects(cloud).delete(earlier?.id ?? id);
  return noContent;
}
