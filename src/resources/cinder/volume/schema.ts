import type { Volume } from '../../../openstack/cinder.ts';
import type { Attribute, Draft, Presence, Problem } from '../../../provider/resource-type.ts';
import { must, type PropsOf, prop } from '../../../provider/schema-builders.ts';
import type { Json, JsonObject } from '../../../runtime/json.ts';
import { fromPlain, toJsonText } from '../../../template/value/plain.ts';

export const volumeProperties = {
  availability_zone: prop.string({ doc: 'Zone to create the volume in.' }),
  size: prop.integer({ updatable: true, constraints: [must.range(1)], doc: 'Size in GB. It can grow but not shrink.' }),
  snapshot_id: prop.string({ constraints: [must.be('cinder.snapshot')], doc: 'Snapshot to fill the volume from.' }),
  backup_id: prop.string({
    updatable: true,
    constraints: [must.be('cinder.backup')],
    doc: 'Backup to fill the volume from. Changing it overwrites the volume.',
  }),
  name: prop.string({ updatable: true, doc: 'Name of the volume.' }),
  description: prop.string({ updatable: true, doc: 'Description of the volume.' }),
  volume_type: prop.string({ updatable: true, constraints: [must.be('cinder.vtype')], doc: 'Name or id of its type.' }),
  metadata: prop.map({ updatable: true, default: {}, doc: 'Keys and values to keep with the volume.' }),
  imageRef: prop.string({ support: 'HIDDEN', doc: 'The old name of `image`.' }),
  image: prop.string({
    refersTo: 'glance.image',
    constraints: [must.be('glance.image')],
    doc: 'Image to fill the volume from.',
  }),
  source_volid: prop.string({ constraints: [must.be('cinder.volume')], doc: 'Id of a volume to clone.' }),
  scheduler_hints: prop.map({ doc: "Hints for Cinder's choice of a backend." }),
  multiattach: prop.boolean({
    support: 'HIDDEN',
    default: false,
    doc: 'Requires that the volume can be attached to several servers, which its `volume_type` must allow.',
  }),
  read_only: prop.boolean({ updatable: true, doc: 'Whether servers can only read it.' }),
};

export type VolumeProperties = PropsOf<typeof volumeProperties>;

const SOURCES = ['snapshot_id', 'source_volid', 'image'] as const;

export function validateVolume(properties: Draft<VolumeProperties>, presence: Presence): Problem[] {
  const mayHave = (name: keyof VolumeProperties): boolean => Boolean(properties[name]) || !presence.known(name);
  if (mayHave('backup_id')) return [];
  const sources = SOURCES.filter((name) => properties[name]);
  if (sources.length > 1) {
    return [{ path: [sources[1] as string], message: `a volume has one source, not ${sources.join(' and ')}` }];
  }
  if (mayHave('size') || mayHave('snapshot_id') || mayHave('source_volid')) return [];
  return [{ message: 'size is required unless backup_id, snapshot_id or source_volid is given' }];
}

/** Heat gives these attributes as Python prints them, and templates compare with that text. */
function pythonText(value: Json | undefined): string {
  if (value === null || value === undefined) return 'None';
  if (typeof value === 'boolean') return value ? 'True' : 'False';
  if (typeof value !== 'object') return String(value);
  const inner = (item: Json | undefined): string => (typeof item === 'string' ? `'${item}'` : pythonText(item));
  if (Array.isArray(value)) return `[${value.map(inner).join(', ')}]`;
  return `{${Object.entries(value)
    .map(([key, item]) => `'${key}': ${inner(item)}`)
    .join(', ')}}`;
}

type VolumeAttribute = Attribute<unknown, Volume>;

const field = (name: string, type: VolumeAttribute['type'], doc: string): VolumeAttribute => ({
  type,
  doc,
  get: async ({ read }) => ((await read()) as JsonObject)[name],
});

const text = (name: string, doc: string): VolumeAttribute => ({
  type: 'string',
  doc,
  get: async ({ read }) => pythonText(((await read()) as JsonObject)[name]),
});

export const volumeAttributes: Record<string, VolumeAttribute> = {
  availability_zone: text('availability_zone', 'The zone that it is in.'),
  size: text('size', 'Its size in GB.'),
  snapshot_id: text('snapshot_id', 'The snapshot that it was filled from, or "None".'),
  display_name: field('name', 'string', 'Its name.'),
  display_description: field('description', 'string', 'Its description.'),
  volume_type: text('volume_type', 'The name of its type.'),
  metadata: {
    type: 'string',
    doc: 'Its metadata, as JSON text.',
    get: async ({ read }) => toJsonText(fromPlain((await read()).metadata), { python: true }),
  },
  metadata_values: field('metadata', 'map', 'Its metadata.'),
  source_volid: text('source_volid', 'The volume that it was cloned from, or "None".'),
  status: { ...text('status', 'Its status.'), live: true },
  created_at: text('created_at', 'When it was created.'),
  bootable: text('bootable', 'Whether a server can boot from it.'),
  encrypted: text('encrypted', 'Whether it is encrypted.'),
  attachments: { ...text('attachments', 'Its attachments, as text.'), support: 'DEPRECATED', live: true },
  attachments_list: { ...field('attachments', 'list', 'Its attachments.'), live: true },
  multiattach: field('multiattach', 'boolean', 'Whether several servers can have it attached.'),
};
