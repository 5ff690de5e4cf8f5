import type { Json, JsonObject } from '../../runtime/json.ts';
import {
  accepted,
  badRequest,
  bodyOf,
  type Caller,
  type CloudState,
  collection,
  conflict,
  notFound,
  ok,
  type Reply,
  type Request,
  route,
} from '../kit/index.ts';
import { checkedMetadata, withoutKeys } from '../kit/nova-cinder.ts';
import { DEFAULT_TYPE, type VolumeType, volumes, volumeTypes } from './tables.ts';

interface TypeRequest {
  readonly name?: string;
  readonly description?: string | null;
  readonly is_public?: boolean;
  readonly 'os-volume-type-access:is_public'?: boolean;
  readonly extra_specs?: Json;
}

const ADMIN = { admin: true };

const canUse = (caller: Caller, type: VolumeType): boolean =>
  caller.admin || type.is_public || type.projects.includes(caller.projectId);

export function findType(cloud: CloudState, caller: Caller, nameOrId: string): VolumeType {
  const id = volumeTypes(cloud).where('name', nameOrId)[0]?.id ?? nameOrId;
  return volumeTypes(cloud).require(id, (type) => canUse(caller, type));
}

export function newType(cloud: CloudState, input: TypeRequest): VolumeType {
  return {
    id: cloud.random.uuid(),
    name: freeName(cloud, input.name),
    description: input.description ?? null,
    is_public: input['os-volume-type-access:is_public'] ?? true,
    extra_specs: checkedMetadata(input.extra_specs, 'extra_specs'),
    projects: [],
    qos_specs_id: null,
    encryption: null,
  };
}

function freeName(cloud: CloudState, name: string | undefined): string {
  if (!name?.trim()) throw badRequest('Volume type name can not be empty.');
  if (volumeTypes(cloud).count('name', name) > 0) throw conflict(`Volume Type ${name} already exists.`);
  return name;
}

function requireUnused(cloud: CloudState, { id }: VolumeType, message: string): void {
  if (volumes(cloud).count('volume_type_id', id) > 0) throw badRequest(message);
}

const typeOf = ({ cloud, params }: Request<'id'>): VolumeType => volumeTypes(cloud).require(params.id);
const change = ({ cloud, params }: Request<'id'>, changes: Partial<VolumeType>): VolumeType =>
  volumeTypes(cloud).update(params.id, changes);

function setAccess(request: Request<'id'>, action: string, grant: boolean): Reply {
  const { id, is_public, projects } = typeOf(request);
  const project = String(bodyOf(request, action).project);
  if (is_public)
    throw badRequest('Invalid volume type: Type access modification is not applicable to public volume type.');
  if (grant && projects.includes(project))
    throw conflict(`Volume type access for ${id} / ${project} combination already exists.`);
  if (!grant && !projects.includes(project))
    throw notFound(`Volume type access not found for ${id} / ${project} combination.`);
  change(request, { projects: grant ? [...projects, project] : projects.filter((each) => each !== project) });
  return accepted();
}

function listAccess(request: Request<'id'>): Reply {
  const { id, is_public, projects } = typeOf(request);
  if (is_public) throw notFound('Access list not available for public volume types.');
  return ok({ volume_type_access: projects.map((project_id) => ({ volume_type_id: id, project_id })) });
}

function setSpecs(request: Request<'id'>): Reply {
  const extra_specs = checkedMetadata(bodyOf(request, 'extra_specs'), 'extra_specs');
  change(request, { extra_specs: { ...typeOf(request).extra_specs, ...extra_specs } });
  return ok({ extra_specs });
}

function unsetSpec(request: Request<'id' | 'key'>): Reply {
  const { id, extra_specs } = typeOf(request);
  const { key } = request.params;
  if (!Object.hasOwn(extra_specs, key)) throw notFound(`Volume Type ${id} has no extra specs with key ${key}.`);
  change(request, { extra_specs: withoutKeys(extra_specs, key) });
  return accepted();
}

function writeEncryption(request: Request<'id'>, verb: 'create' | 'update' | 'delete'): Reply {
  const type = typeOf(request);
  requireUnused(request.cloud, type, `Cannot ${verb} encryption specs. Volume type in use.`);
  if (verb === 'create' && type.encryption)
    throw badRequest(`Volume type encryption for type ${type.id} already exists.`);
  if (verb !== 'create' && !type.encryption)
    throw notFound(`Volume type encryption for type ${type.id} does not exist.`);
  const base: JsonObject = type.encryption ?? {
    volume_type_id: type.id,
    encryption_id: request.cloud.random.uuid(),
    cipher: null,
    key_size: null,
  };
  const { encryption } = change(request, {
    encryption: verb === 'delete' ? null : { ...base, ...bodyOf(request, 'encryption') },
  });
  return encryption ? ok({ encryption }) : accepted();
}

const typeView = ({ projects: _projects, encryption: _encryption, ...shown }: VolumeType): object => ({
  ...shown,
  'os-volume-type-access:is_public': shown.is_public,
});

export const typeRoutes = [
  route('getDefaultVolumeType', 'GET /types/default', ({ cloud, caller }) =>
    ok({ volume_type: typeView(findType(cloud, caller, DEFAULT_TYPE)) }),
  ),
  ...collection<VolumeType, TypeRequest>({
    noun: 'VolumeType',
    path: '/types',
    key: 'volume_type',
    table: volumeTypes,
    admin: 'writes',
    unfiltered: ['is_public'],
    statuses: { create: 200, delete: 202 },
    visible: ({ caller }, type) => canUse(caller, type),
    view: (_request, type) => typeView(type),
    create: ({ cloud }, input) => newType(cloud, input),
    update: ({ cloud }, type, { name = type.name, description, is_public = type.is_public }) => ({
      name: name === type.name ? name : freeName(cloud, name),
      description: description ?? type.description,
      is_public,
    }),
    remove({ cloud }, type) {
      if (type.name === DEFAULT_TYPE)
        throw badRequest(`The volume type ${type.id} is a default volume type and cannot be deleted.`);
      requireUnused(cloud, type, 'Target volume type is still in use.');
    },
  }),
  route('listVolumeTypeSpecs', 'GET /types/:id/extra_specs', (request) =>
    ok({ extra_specs: typeOf(request).extra_specs }),
  ),
  route('setVolumeTypeSpecs', 'POST /types/:id/extra_specs', setSpecs, ADMIN),
  route('unsetVolumeTypeSpec', 'DELETE /types/:id/extra_specs/:key', unsetSpec, ADMIN),
  route('listVolumeTypeAccess', 'GET /types/:id/os-volume-type-access', listAccess, ADMIN),
  route('addVolumeTypeAccess', 'POST /types/:id/action', (request) => setAccess(request, 'addProjectAccess', true), {
    ...ADMIN,
    action: 'addProjectAccess',
  }),
  route(
    'removeVolumeTypeAccess',
    'POST /types/:id/action',
    (request) => setAccess(request, 'removeProjectAccess', false),
    { ...ADMIN, action: 'removeProjectAccess' },
  ),
  route('getEncryption', 'GET /types/:id/encryption', (request) => ok(typeOf(request).encryption ?? {}), ADMIN),
  route('createEncryption', 'POST /types/:id/encryption', (request) => writeEncryption(request, 'create'), ADMIN),
  route(
    'updateEncryption',
    'PUT /types/:id/encryption/:encryption',
    (request) => writeEncryption(request, 'update'),
    ADMIN,
  ),
  route(
    'deleteEncryption',
    'DELETE /types/:id/encryption/:encryption',
    (request) => writeEncryption(request, 'delete'),
    ADMIN,
  ),
];
