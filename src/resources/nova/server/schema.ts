import { must, type PropsOf, prop } from '../../../provider/schema-builders.ts';

/** A property that names a cloud object, and that handlers get as its id. */
const named = (kind: string, doc: string) => ({ refersTo: kind, constraints: [must.be(kind)], doc });

const volumeFields = {
  volume_id: prop.string({ constraints: [must.be('cinder.volume')], doc: 'Id of an existing volume.' }),
  snapshot_id: prop.string({ constraints: [must.be('cinder.snapshot')], doc: 'Snapshot to make a volume from.' }),
  volume_size: prop.integer({ doc: 'Size in GB of a volume that is made.' }),
  delete_on_termination: prop.boolean({ doc: 'Whether the volume is deleted with the server. By default it stays.' }),
};

const blockDeviceFields = {
  ...volumeFields,
  device_name: prop.string({ doc: 'Preferred device name, such as `vdb`.' }),
  image: prop.string(named('glance.image', 'Image to make a volume from.')),
  image_id: prop.string({ support: 'HIDDEN', constraints: [must.be('glance.image')], doc: 'The old name of `image`.' }),
  volume_type: prop.string({ constraints: [must.be('cinder.vtype')], doc: 'Type of a volume that is made.' }),
  swap_size: prop.integer({ doc: 'Size in MB of a local swap disk.' }),
  ephemeral_size: prop.integer({ constraints: [must.range(1)], doc: 'Size in GB of a local scratch disk.' }),
  ephemeral_format: prop.string({
    constraints: [must.oneOf('ext2', 'ext3', 'ext4', 'xfs', 'ntfs')],
    doc: 'File system of a local scratch disk.',
  }),
  device_type: prop.string({ constraints: [must.oneOf('cdrom', 'disk')], doc: 'How the guest sees it.' }),
  disk_bus: prop.string({
    constraints: [must.oneOf('ide', 'lame_bus', 'sata', 'scsi', 'usb', 'virtio')],
    doc: 'The bus that it is on.',
  }),
  boot_index: prop.integer({ doc: 'Its place in the boot order: 0, the default, is first, and -1 is never.' }),
};

const portExtraFields = {
  value_specs: prop.map({ updatable: true, default: {}, doc: 'Further fields for the request to Neutron.' }),
  admin_state_up: prop.boolean({ updatable: true, default: true, doc: 'Whether the port is switched on.' }),
  mac_address: prop.string({ constraints: [must.be('mac_addr')], doc: 'Its MAC address.' }),
  allowed_address_pairs: prop.listOf(
    prop.mapOf(
      {
        mac_address: prop.string({ constraints: [must.be('mac_addr')], doc: 'A MAC address.' }),
        ip_address: prop.string({ required: true, constraints: [must.be('ip_or_cidr')], doc: 'An address or range.' }),
      },
      { doc: 'One pair.' },
    ),
    { updatable: true, doc: 'Further addresses that may send through the port.' },
  ),
  'binding:vnic_type': prop.string({
    updatable: true,
    default: 'normal',
    constraints: [
      must.oneOf('normal', 'direct', 'macvtap', 'direct-physical', 'baremetal', 'virtio-forwarder', 'smart-nic'),
    ],
    doc: 'The kind of network card.',
  }),
  port_security_enabled: prop.boolean({ updatable: true, doc: 'Whether security groups and anti-spoofing apply.' }),
  qos_policy: prop.string({ updatable: true, ...named('neutron.qos_policy', 'Its QoS policy.') }),
  propagate_uplink_status: prop.boolean({ updatable: true, doc: "Whether the link follows the physical card's." }),
  no_fixed_ips: prop.boolean({ updatable: true, default: false, doc: 'Gives the port no address.' }),
};

const networkFields = {
  network: prop.string(named('neutron.network', 'Network to connect to.')),
  uuid: prop.string({
    support: 'HIDDEN',
    constraints: [must.be('neutron.network')],
    doc: 'The old name of `network`.',
  }),
  subnet: prop.string({ refersTo: 'neutron.subnet', doc: 'Subnet to take an address from.' }),
  fixed_ip: prop.string({ constraints: [must.be('ip_addr')], doc: 'The address to take.' }),
  port: prop.string(named('neutron.port', 'An existing port to use.')),
  port_extra_properties: prop.mapOf(portExtraFields, { updatable: true, doc: 'Settings of the port that is made.' }),
  floating_ip: prop.string({ doc: 'Id of a floating IP to point at this interface.' }),
  allocate_network: prop.string({
    updatable: true,
    constraints: [must.oneOf('none', 'auto')],
    doc: "Instead of all else: no network at all, or the project's only one, which is made if need be.",
  }),
  tag: prop.string({ doc: 'A label by which the guest can tell this interface.' }),
};

export const serverProperties = {
  name: prop.string({ updatable: true, doc: 'Name of the server.' }),
  image: prop.string({ updatable: true, ...named('glance.image', 'Image to boot from.') }),
  image_update_policy: prop.string({
    updatable: true,
    default: 'REBUILD',
    constraints: [must.oneOf('REBUILD', 'REPLACE', 'REBUILD_PRESERVE_EPHEMERAL')],
    doc: 'What a new image does to the server.',
  }),
  flavor: prop.string({ required: true, updatable: true, ...named('nova.flavor', 'Its size.') }),
  flavor_update_policy: prop.string({
    updatable: true,
    default: 'RESIZE',
    constraints: [must.oneOf('RESIZE', 'REPLACE')],
    doc: 'What a new flavor does to the server.',
  }),
  block_device_mapping: prop.listOf(
    prop.mapOf(
      { device_name: prop.string({ required: true, doc: 'Device name; `vda` is the root disk.' }), ...volumeFields },
      { doc: 'One volume.' },
    ),
    { doc: 'Volumes that it starts with, in the older form.' },
  ),
  block_device_mapping_v2: prop.listOf(prop.mapOf(blockDeviceFields, { doc: 'One disk.' }), {
    doc: 'Volumes and local disks that it starts with.',
  }),
  networks: prop.listOf(prop.mapOf(networkFields, { doc: 'One interface.' }), {
    updatable: true,
    doc: "Its network interfaces, in order. Without any, it joins the project's only network.",
  }),
  security_groups: prop.list({
    default: [],
    keepsNamesOf: 'neutron.security_group',
    doc: 'Names or ids of the security groups of the ports that are made.',
  }),
  key_name: prop.string({ constraints: [must.be('nova.keypair')], doc: 'Key pair for logging in.' }),
  admin_pass: prop.string({ updatable: true, secret: true, doc: "The administrator's password." }),
  admin_user: prop.string({ support: 'HIDDEN', doc: 'The account that cloud-init gives the key to.' }),
  availability_zone: prop.string({ doc: 'Zone to run in.' }),
  scheduler_hints: prop.map({ doc: "Hints for Nova's choice of a host, such as `group`." }),
  metadata: prop.exact(prop.map({ updatable: true, default: {}, doc: 'Keys and values; all but text becomes JSON.' })),
  tags: prop.listOf(prop.string({ doc: 'One tag.' }), { updatable: true, doc: 'Its tags.' }),
  user_data: prop.string({
    updatable: true,
    default: '',
    doc: 'What the guest is given at boot. With RAW or SOFTWARE_CONFIG it may be the id of a software config.',
  }),
  user_data_format: prop.string({
    default: 'HEAT_CFNTOOLS',
    constraints: [must.oneOf('HEAT_CFNTOOLS', 'RAW', 'SOFTWARE_CONFIG')],
    doc: 'RAW passes `user_data` as it is; the others wrap it for heat-cfntools or for software deployments.',
  }),
  user_data_update_policy: prop.string({
    updatable: true,
    default: 'REPLACE',
    constraints: [must.oneOf('REPLACE', 'IGNORE', 'REBUILD')],
    doc: 'What new user data does to the server.',
  }),
  software_config_transport: prop.string({
    updatable: true,
    default: 'POLL_SERVER_CFN',
    constraints: [must.oneOf('POLL_SERVER_CFN', 'POLL_SERVER_HEAT', 'POLL_TEMP_URL', 'ZAQAR_MESSAGE')],
    doc: 'How the guest fetches its software deployments.',
  }),
  deployment_swift_data: prop.mapOf(
    {
      container: prop.string({ constraints: [must.length(1)], doc: 'Name of the container.' }),
      object: prop.string({ constraints: [must.length(1)], doc: 'Name of the object.' }),
    },
    { updatable: true, default: {}, doc: 'Where in Swift deployments are kept, for POLL_TEMP_URL.' },
  ),
  config_drive: prop.boolean({ doc: 'Whether metadata is also offered on a disk.' }),
  diskConfig: prop.string({
    constraints: [must.oneOf('AUTO', 'MANUAL')],
    doc: 'AUTO grows the root partition to fill its disk.',
  }),
  personality: prop.map({ support: 'DEPRECATED', default: {}, doc: 'Files to put on the disk: path to content.' }),
  reservation_id: prop.string({
    doc: 'An id for a set of servers requested together.',
    refused: 'Nova chooses reservation ids itself and does not accept one',
  }),
};

export type ServerProperties = PropsOf<typeof serverProperties>;
export type NetworkEntry = PropsOf<typeof networkFields>;
export type BlockDevice = PropsOf<typeof blockDeviceFields>;
