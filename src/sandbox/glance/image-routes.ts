import { volumes } from '../cinder/tables.ts';
import {
  badRequest,
  type Caller,
  candidates,
  conflict,
  created,
  defineTable,
  exceedsQuota,
  forbidden,
  HttpError,
  noContent,
  notFound,
  ok,
  owns,
  paginate,
  queryFilter,
  type Reply,
  type Request,
  type Route,
  type Row,
  route,
  timestamp,
} from '../kit/index.ts';
import { servers } from '../nova/tables.ts';
import { patched, withField } from './fields.ts';
import { canSeeImage, type Image, images, newImage, ownImage, visibleImage } from './images.ts';

const DEFAULT_PAGE = 25;
const PATCH_TYPE = 'application/openstack-images-v2.1-json-patch';

/** A deleted image's id stays taken. */
const deletedImages = defineTable<Row>('glance.deleted_image', { internal: true });

function show({ project_id, properties, members: _, ...fields }: Image): Record<string, unknown> {
  return {
    ...properties,
    ...fields,
    owner: project_id,
    virtual_size: fields.size,
    checksum: null,
    os_hash_algo: null,
    os_hash_value: null,
    self: `/v2/images/${fields.id}`,
    file: `/v2/images/${fields.id}/file`,
    schema: '/v2/schemas/image',
  };
}

/** Community images, and shared images that were not accepted, are listed only with a `visibility` filter. */
const isListed = (caller: Caller, image: Image): boolean =>
  owns(caller, image) || image.visibility === 'public' || image.members[caller.projectId] === 'accepted';

function list(request: Request): Reply {
  const { cloud, caller, query } = request;
  const special = [
    'tag',
    'visibility',
    'os_hidden',
    'member_status',
    'limit',
    'marker',
    'sort',
    'sort_key',
    'sort_dir',
  ];
  const required = [...query.keys()].filter((key) => !special.includes(key));
  const matches = queryFilter(query, special);
  const visibility = query.get('visibility');
  const rows = candidates(images(cloud), query, ['name']).filter((image) => {
    const view = show(image);
    return (
      canSeeImage(caller, image) &&
      (visibility === null ? isListed(caller, image) : visibility === 'all' || visibility === image.visibility) &&
      image.os_hidden === (query.get('os_hidden')?.toLowerCase() === 'true') &&
      query.getAll('tag').every((tag) => image.tags.includes(tag)) &&
      required.every((key) => Object.hasOwn(view, key)) &&
      matches(view)
    );
  });
  const { items, next } = paginate(request, rows.reverse(), DEFAULT_PAGE);
  const links = { first: '/v2/images', schema: '/v2/schemas/images', next: next && `/v2/images${next.search}` };
  return ok({ images: items.map(show), ...links });
}

function create({ cloud, caller, body }: Request): Reply {
  const { id = cloud.random.uuid(), ...fields } = body;
  if (typeof id !== 'string' || !/^[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}$/i.test(id)) {
    throw badRequest(`Provided object does not match schema 'image': '${id}' is not a UUID.`);
  }
  if (images(cloud).get(id) || deletedImages(cloud).get(id))
    throw conflict(`Image with identifier ${id} already exists!`);
  const image = Object.entries(fields).reduce(
    (made, [name, value]) => withField(caller, made, name, value ?? null),
    newImage(cloud, id, caller.projectId),
  );
  const owner = image.project_id;
  if (exceedsQuota(cloud, owner, 'glance.images', () => images(cloud).count('project_id', owner) + 1)) {
    throw new HttpError(413, `Project ${owner} is over a limit for image_count_total.`);
  }
  return created(show(images(cloud).put(image)));
}

function update(request: Request<'id'>): Reply {
  const { cloud, caller, headers, text } = request;
  if (!headers['content-type']?.startsWith(PATCH_TYPE))
    throw new HttpError(415, `The content type must be ${PATCH_TYPE}.`);
  const operations: unknown = JSON.parse(text || 'null');
  if (!Array.isArray(operations)) throw badRequest('Request body must be a JSON array of operation objects.');
  const image: Image = operations.reduce(
    (made, operation) => patched(caller, made, operation ?? {}),
    ownImage(request),
  );
  return ok(show(images(cloud).put({ ...image, updated_at: timestamp(cloud) })));
}

function remove(request: Request<'id'>): Reply {
  const { cloud } = request;
  const image = ownImage(request);
  if (image.protected) throw forbidden(`Image ${image.id} is protected and cannot be deleted.`);
  const clones = [servers, volumes].some((table) => table(cloud).count('image_id', image.id) > 0);
  if (cloud.faults.take('image-in-use', image) || (cloud.faults.settings.clonesImages && clones)) {
    throw conflict(`Image ${image.id} could not be deleted because it is in use by the backend store.`);
  }
  images(cloud).delete(image.id);
  deletedImages(cloud).put({ id: image.id });
  return noContent;
}

function setStatus(request: Request<'id'>, status: 'active' | 'deactivated'): Reply {
  const image = ownImage(request);
  if (image.status !== 'active' && image.status !== 'deactivated') {
    throw forbidden(`Not allowed to change the status of an image in status '${image.status}'.`);
  }
  images(request.cloud).update(image.id, { status });
  return noContent;
}

function setTag(request: Request<'id' | 'tag'>, present: boolean): Reply {
  const { id, tags } = ownImage(request);
  const { tag } = request.params;
  if (!present && !tags.includes(tag)) throw notFound(`Image ${id} has no tag ${tag}.`);
  const others = tags.filter((other) => other !== tag);
  images(request.cloud).update(id, { tags: present ? [...others, tag] : others });
  return noContent;
}

export const imageRoutes: Route[] = [
  route('listImages', 'GET /images', list),
  route('createImage', 'POST /images', create),
  route('getImage', 'GET /images/:id', (request) => ok(show(visibleImage(request)))),
  route('updateImage', 'PATCH /images/:id', update),
  route('deleteImage', 'DELETE /images/:id', remove),
  route('deactivateImage', 'POST /images/:id/actions/deactivate', (request) => setStatus(request, 'deactivated')),
  route('reactivateImage', 'POST /images/:id/actions/reactivate', (request) => setStatus(request, 'active')),
  route('addImageTag', 'PUT /images/:id/tags/:tag', (request) => setTag(request, true)),
  route('removeImageTag', 'DELETE /images/:id/tags/:tag', (request) => setTag(request, false)),
];
