import { must, type Prop, type PropsOf, prop } from '../../provider/schema-builders.ts';

const UUID = '^([0-9a-fA-F]){8}-([0-9a-fA-F]){4}-([0-9a-fA-F]){4}-([0-9a-fA-F]){4}-([0-9a-fA-F]){12}$';

const label = (doc: string): Prop<string | undefined> => prop.string({ updatable: true, doc });
const imageId = (doc: string): Prop<string | undefined> =>
  prop.string({ updatable: true, constraints: [must.match(UUID)], doc });

export const properties = {
  name: prop.string({ doc: 'Name of the image; it need not be unique.' }),
  id: prop.string({ doc: 'UUID to give the image. Glance never lets one be used twice.' }),
  location: prop.string({ required: true, doc: 'URL from which Glance downloads the data.' }),
  disk_format: prop.string({
    required: true,
    constraints: [must.oneOf('ami', 'ari', 'aki', 'vhd', 'vhdx', 'vmdk', 'raw', 'qcow2', 'vdi', 'iso', 'ploop')],
    doc: 'Format of the disk.',
  }),
  container_format: prop.string({
    required: true,
    constraints: [must.oneOf('ami', 'ari', 'aki', 'bare', 'ovf', 'ova', 'docker')],
    doc: 'Format of what wraps the disk.',
  }),
  min_disk: prop.integer({ default: 0, constraints: [must.range(0)], doc: 'Smallest disk that boots it, in GB.' }),
  min_ram: prop.integer({ default: 0, constraints: [must.range(0)], doc: 'Least memory that boots it, in MB.' }),
  protected: prop.boolean({ default: false, updatable: true, doc: 'Whether Glance refuses to delete it.' }),
  active: prop.boolean({ default: true, updatable: true, doc: 'Whether it can be downloaded and booted.' }),
  visibility: prop.string({
    default: 'private',
    updatable: true,
    constraints: [must.oneOf('public', 'private', 'community', 'shared')],
    doc: 'Who can see it.',
  }),
  members: prop.listOf(prop.string({ doc: "A project's id." }), {
    updatable: true,
    doc: 'Projects to share it with; the visibility must be shared.',
  }),
  owner: label('Id of the project that owns it.'),
  tags: prop.list({ updatable: true, doc: 'Labels to find it by.' }),
  architecture: label('Processor architecture that it needs.'),
  os_distro: label('Distribution of its operating system.'),
  os_version: label('Version of its operating system.'),
  kernel_id: imageId('Image that holds the kernel, for an ami image.'),
  ramdisk_id: imageId('Image that holds the ramdisk, for an ami image.'),
  extra_properties: prop.map({ default: {}, updatable: true, doc: 'Further properties, such as hw_disk_bus.' }),
};

export type WebImage = PropsOf<typeof properties>;
