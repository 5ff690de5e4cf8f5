import {
  accepted,
  badRequest,
  bodyOf,
  type CloudState,
  conflict,
  defineTable,
  defineTransition,
  noContent,
  ok,
  type Reply,
  type Request,
  type Route,
  type Row,
  route,
} from '../kit/index.ts';
import { type Image, images, ownImage } from './images.ts';

const IMPORT_TIME = 150;
const STORE = 'default';

/** The sandbox keeps no image data and fetches nothing: every image that it did not receive has this size. */
export const NOMINAL_SIZE = 4096;

function awaitingData(request: Request<'id'>): Image {
  const image = ownImage(request);
  if (image.status !== 'queued') throw conflict(`Image status transition from ${image.status} is not allowed`);
  if (!image.disk_format || !image.container_format) {
    throw badRequest('Properties disk_format, container_format must be set prior to saving data.');
  }
  return image;
}

const importTasks = defineTable<Row & { readonly status: string; readonly message: string }>('glance.task', {
  internal: true,
});

/** The properties that track an import. They list stores, so they stay empty on a Glance that has no named stores. */
function importProgress(cloud: CloudState, image: Image, stage: 'importing' | 'failed' | 'done'): Image['properties'] {
  const store = cloud.faults.settings.imageStore === 'single' ? '' : STORE;
  const { os_glance_import_task: _task, ...properties } = image.properties;
  return {
    ...properties,
    ...(stage === 'importing' && { os_glance_import_task: image.id }),
    os_glance_importing_to_stores: stage === 'importing' ? store : '',
    os_glance_failed_import: stage === 'failed' ? store : '',
  };
}

const finishImport = defineTransition<string>('glance.finishImport', (cloud, id) => {
  const image = images(cloud).require(id);
  if (cloud.faults.take('fail-image-import', image)) {
    images(cloud).update(id, { status: 'queued', properties: importProgress(cloud, image, 'failed') });
    importTasks(cloud).put({ id, status: 'failure', message: 'HTTP Error 404: Not Found' });
  } else {
    images(cloud).update(id, {
      status: 'active',
      size: NOMINAL_SIZE,
      properties: importProgress(cloud, image, 'done'),
    });
    importTasks(cloud).delete(id);
  }
});

function startImport(request: Request<'id'>): Reply {
  const image = awaitingData(request);
  const { name, uri } = bodyOf(request, 'method');
  if (name !== 'web-download') throw badRequest(`Unknown import method name '${name}'.`);
  if (!/^https?:\/\/[^/]/.test(String(uri))) throw badRequest(`URI for web-download does not pass filtering: ${uri}`);
  images(request.cloud).update(image.id, {
    status: 'importing',
    properties: importProgress(request.cloud, image, 'importing'),
  });
  finishImport(request.cloud, IMPORT_TIME, image.id);
  return accepted();
}

function upload(request: Request<'id'>): Reply {
  images(request.cloud).update(awaitingData(request).id, { status: 'active', size: request.text.length });
  return noContent;
}

export const imageDataRoutes: Route[] = [
  route('uploadImage', 'PUT /images/:id/file', upload, { raw: true }),
  route('importImage', 'POST /images/:id/import', startImport),
  route('listImageTasks', 'GET /images/:id/tasks', (request) =>
    ok({ tasks: importTasks(request.cloud).where('id', ownImage(request).id) }),
  ),
  route('getImportInfo', 'GET /info/import', () =>
    ok({ 'import-methods': { description: 'Import methods available.', type: 'array', value: ['web-download'] } }),
  ),
];
