import { problemIf, warningIf } from '../../provider/problems.ts';
import type { LeafType } from '../../provider/resource-type.ts';
import { asId, restResource } from '../../provider/rest/rest-resource.ts';
import { must, prop } from '../../provider/schema-builders.ts';
import { plainTextMap } from '../text-map.ts';
import { MAGNUM } from './api.ts';

const VOLUME_DRIVERS: Readonly<Record<string, string>> = { kubernetes: 'cinder', swarm: 'rexray', mesos: 'rexray' };

/** Magnum keeps a name as it is given and looks it up for each cluster, so the name is checked but not resolved. */
const nameOf = (kind: string, doc: string) => ({ constraints: [must.be(kind)], doc });

export const clusterTemplate = restResource({
  type: 'OS::Magnum::ClusterTemplate',
  formerName: 'OS::Magnum::BayModel',
  doc: 'The settings from which container clusters are made.',
  properties: {
    name: prop.string({ doc: 'Its name; one is generated if none is given.' }),
    coe: prop.string({
      required: true,
      constraints: [must.oneOf(...Object.keys(VOLUME_DRIVERS))],
      doc: 'The container orchestration engine.',
    }),
    image: prop.string({ ...nameOf('glance.image', "The nodes' image. It must have `os_distro`."), required: true }),
    flavor: prop.string(nameOf('nova.flavor', "The workers' flavor.")),
    master_flavor: prop.string(nameOf('nova.flavor', "The masters' flavor.")),
    keypair: prop.string(nameOf('nova.keypair', 'The key pair for signing in to the nodes.')),
    server_type: prop.string({
      default: 'vm',
      constraints: [must.oneOf('vm', 'bm')],
      doc: 'Whether nodes are virtual machines or bare metal.',
    }),
    external_network: prop.idOf('neutron.network', { required: true, doc: 'The network of floating IPs.' }),
    fixed_network: prop.idOf('neutron.network', { doc: "The nodes' network; by default a new one." }),
    fixed_subnet: prop.idOf('neutron.subnet', { doc: "The nodes' subnet." }),
    dns_nameserver: prop.string({ constraints: [must.be('ip_addr')], doc: "The nodes' DNS server." }),
    floating_ip_enabled: prop.boolean({ default: true, doc: 'Whether each node gets a floating IP.' }),
    master_lb_enabled: prop.boolean({ default: true, doc: 'Whether the masters are behind a load balancer.' }),
    network_driver: prop.string({ doc: 'The container network, such as `calico`.' }),
    volume_driver: prop.string({ constraints: [must.oneOf('cinder', 'rexray')], doc: "The containers' volumes." }),
    docker_storage_driver: prop.string({
      default: 'devicemapper',
      constraints: [must.oneOf('devicemapper', 'overlay')],
      doc: 'How container images are stored.',
    }),
    docker_volume_size: prop.integer({ constraints: [must.range(1)], doc: "Size in GB of each node's image volume." }),
    registry_enabled: prop.boolean({ default: false, doc: 'Whether a cluster has an image registry of its own.' }),
    tls_disabled: prop.boolean({ default: false, doc: "True serves a cluster's API without TLS." }),
    http_proxy: prop.string({ doc: "The nodes' proxy for HTTP." }),
    https_proxy: prop.string({ doc: "The nodes' proxy for HTTPS." }),
    no_proxy: prop.string({ doc: 'Hosts that are reached without a proxy, joined by commas.' }),
    labels: prop.map({ doc: "Further settings for the engine's driver." }),
    public: prop.boolean({ default: false, updatable: true, doc: 'Whether every project may use it.' }),
  },
  validate: ({ coe, volume_driver, docker_storage_driver, docker_volume_size = 0 }, { known }) => [
    ...warningIf(
      docker_storage_driver === 'devicemapper' && known('docker_volume_size') && docker_volume_size < 3,
      'docker_volume_size',
      'Magnum refuses the default storage driver, devicemapper, unless docker_volume_size is at least 3',
    ),
    ...problemIf(
      coe && volume_driver && volume_driver !== VOLUME_DRIVERS[coe],
      'volume_driver',
      `${coe} does not support the volume driver ${volume_driver}; use ${VOLUME_DRIVERS[coe ?? '']}`,
    ),
  ],
  api: {
    ...MAGNUM,
    path: '/clustertemplates',
    noun: 'cluster template',
    marker: asId('uuid'),
    deletesAtOnce: true,
    fields: {
      image: 'image_id',
      flavor: 'flavor_id',
      master_flavor: 'master_flavor_id',
      keypair: 'keypair_id',
      external_network: 'external_network_id',
      labels: { send: plainTextMap },
    },
  },
});

export const bayModel: LeafType = {
  ...clusterTemplate,
  type: 'OS::Magnum::BayModel',
  formerName: undefined,
  support: 'HIDDEN',
  successor: clusterTemplate.type,
};
