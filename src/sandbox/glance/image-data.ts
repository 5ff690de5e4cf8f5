import {
  accepted,
  badRequest,
  bodyOf,
  conflict,
  defineTransition,
  noContent,
  ok,
  type Reply,
  type Request,
  type Route,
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

const importProgress = ({ properties }: Image, importing: string, failed: string): Image['properties'] => ({
  ...properties,
  os_glance_importing_to_stores: importing,
  os_glance_failed_import: failed,
});

const finishImport = defineTransition<string>('glance.finishImport', (cloud, id) => {
  const image = images(cloud).require(id);
  const outcome: Partial<Image> = cloud.faults.take('fail-image-import', image)
    ? { status: 'queued', properties: importProgress(image, '', STORE) }
    : { status: 'active', size: NOMINAL_SIZE, properties: importProgress(image, '', '') };
  images(cloud).update(id, outcome);
});

function startImport(request: Request<'id'>): Reply {
  const image = awaitingData(request);
  const { name, uri } = bodyOf(request, 'method');
  if (name !== 'web-download') throw badRequest(`Unknown import method name '${name}'.`);
  if (!/^https?:\/\/[^/]/.test(String(uri))) throw badRequest(`URI for web-download does not pass filtering: ${uri}`);
  images(request.cloud).update(image.id, { status: 'importing', properties: importProgress(image, STORE, '') });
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
  route('getImportInfo', 'GET /info/import', () =>
    ok({ 'import-methods': { description: 'Import methods available.', type: 'array', value: ['web-download'] } }),
  ),
];
