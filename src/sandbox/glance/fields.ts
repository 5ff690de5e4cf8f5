import type { Json } from '../../runtime/json.ts';
import { badRequest, type Caller, conflict, forbidden } from '../kit/index.ts';
import type { Image } from './images.ts';

const READ_ONLY = [
  'id',
  'status',
  'size',
  'virtual_size',
  'checksum',
  'created_at',
  'updated_at',
  'self',
  'file',
  'schema',
];
const DISK_FORMATS = ['ami', 'ari', 'aki', 'vhd', 'vhdx', 'vmdk', 'raw', 'qcow2', 'vdi', 'iso', 'ploop'];
const CONTAINER_FORMATS = ['ami', 'ari', 'aki', 'bare', 'ovf', 'ova', 'docker', 'compressed'];

const isText = (value: unknown): boolean => typeof value === 'string' && value.length <= 255;
const isCount = (value: unknown): boolean => Number.isInteger(value) && (value as number) >= 0;
const isFlag = (value: unknown): boolean => typeof value === 'boolean';

/** Glance's own fields that a user may set. Any other name is a custom property, which must be text. */
const FIELDS = new Map<string, (value: Json) => boolean>([
  ['name', (value) => value === null || isText(value)],
  ['visibility', (value) => ['public', 'private', 'shared', 'community'].includes(value as string)],
  ['protected', isFlag],
  ['os_hidden', isFlag],
  ['disk_format', (value) => value === null || DISK_FORMATS.includes(value as string)],
  ['container_format', (value) => value === null || CONTAINER_FORMATS.includes(value as string)],
  ['min_disk', isCount],
  ['min_ram', isCount],
  ['tags', (value) => Array.isArray(value) && value.every(isText)],
  ['owner', isText],
]);

function requireWritable(name: string): void {
  if (READ_ONLY.includes(name)) throw forbidden(`Attribute '${name}' is read-only.`);
  if (name.startsWith('os_glance')) throw forbidden(`Attribute '${name}' is reserved.`);
}

export function withField(caller: Caller, image: Image, name: string, value: Json): Image {
  requireWritable(name);
  const accepts = FIELDS.get(name);
  if (accepts ? !accepts(value) : typeof value !== 'string') {
    throw badRequest(
      `Provided object does not match schema 'image': ${JSON.stringify(value)} is not valid for ${name}.`,
    );
  }
  if (!accepts) return { ...image, properties: { ...image.properties, [name]: value as string } };
  if (name === 'visibility' && value === 'public' && image.visibility !== value && !caller.admin) {
    throw forbidden('You are not authorized to complete publicize_image action.');
  }
  if (name.endsWith('_format') && image.status !== 'queued') {
    throw forbidden(`Attribute ${name} can be only replaced for a queued image.`);
  }
  if (name === 'tags') return { ...image, tags: [...new Set(value as string[])] };
  if (name !== 'owner') return { ...image, [name]: value };
  if (!caller.admin && value !== caller.projectId)
    throw forbidden(`You are not permitted to create images owned by '${value}'.`);
  return { ...image, project_id: value as string };
}

export interface PatchOperation {
  readonly op?: string;
  readonly path?: string;
  readonly value?: Json;
}

export function patched(caller: Caller, image: Image, { op, path = '', value }: PatchOperation): Image {
  if (!/^\/[^/]+$/.test(path)) throw badRequest(`Invalid JSON pointer for this resource: '${path}'`);
  const name = path.slice(1).replaceAll('~1', '/').replaceAll('~0', '~');
  requireWritable(name);
  const exists = FIELDS.has(name) || Object.hasOwn(image.properties, name);
  if ((op === 'replace' || op === 'remove') && !exists) throw conflict(`Property ${name} does not exist.`);
  if (op === 'remove') {
    if (FIELDS.has(name)) throw forbidden(`Property ${name} may not be removed.`);
    return {
      ...image,
      properties: Object.fromEntries(Object.entries(image.properties).filter(([key]) => key !== name)),
    };
  }
  if (op !== 'add' && op !== 'replace')
    throw badRequest(`Invalid operation: \`${op}\`. It must be add, remove or replace.`);
  if (value === undefined) throw badRequest(`Operation "${op}" requires a member named "value".`);
  return withField(caller, image, name, value);
}
