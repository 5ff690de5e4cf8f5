import type { JsonObject } from '../../runtime/json.ts';
import { canSeeImage, images } from '../glance/images.ts';
import {
  accepted,
  badRequest,
  type CloudState,
  conflict,
  defineTable,
  defineTransition,
  errorList,
  forbidden,
  MANDATORY,
  notFound,
  owns,
  patchedFields,
  type Request,
  route,
  type SandboxService,
  timestamp,
  type UuidObject,
  uuidCollection,
  withDefaults,
} from '../kit/index.ts';

const templates = defineTable<UuidObject>('magnum.cluster_template', {
  missing: (id) => notFound(`ClusterTemplate ${id} could not be found.`),
});
const clusters = defineTable<UuidObject>('magnum.cluster', {
  missing: (id) => notFound(`Cluster ${id} could not be found.`),
});

/** The API hands each request to the conductor and answers at once, so a new cluster is not there for this long. */
const CONDUCTOR_DELAY = 400;
const BUILD_TIME = 5000;

const UNSET = `name flavor_id master_flavor_id keypair_id external_network_id fixed_network fixed_subnet dns_nameserver
  network_driver volume_driver docker_storage_driver docker_volume_size http_proxy https_proxy no_proxy`.split(/\s+/);

const TEMPLATE_FIELDS = {
  ...Object.fromEntries(UNSET.map((field) => [field, null])),
  coe: MANDATORY,
  image_id: MANDATORY,
  server_type: 'vm',
  labels: {},
  public: false,
  floating_ip_enabled: true,
  master_lb_enabled: false,
  registry_enabled: false,
  tls_disabled: false,
} as const;

function checkPublic({ caller }: Request<string>, fields: JsonObject): JsonObject {
  if (fields.public && !caller.admin)
    throw forbidden('Not authorized to set public or hidden flag for cluster template.');
  return fields;
}

const seesTemplate = ({ caller }: Request<string>, row: UuidObject): boolean =>
  row.public === true || owns(caller, row);

const templateRoutes = uuidCollection({
  noun: 'ClusterTemplate',
  path: '/clustertemplates',
  table: templates,
  visible: seesTemplate,
  create(request, input) {
    const { cloud, caller } = request;
    const fields = checkPublic(request, withDefaults(input, TEMPLATE_FIELDS));
    if (fields.docker_storage_driver === 'devicemapper' && Number(fields.docker_volume_size) < 3)
      throw badRequest('docker volume size is not valid, expecting minimum value 3GB for devicemapper storage driver.');
    const wanted = String(fields.image_id);
    const image = images(cloud).get(wanted) ?? images(cloud).where('name', wanted)[0];
    if (!image || !canSeeImage(caller, image)) throw badRequest(`Image ${wanted} could not be found.`);
    const id = String(input.uuid ?? cloud.random.uuid());
    if (templates(cloud).get(id)) throw conflict(`A ClusterTemplate with UUID ${id} already exists.`);
    return { ...fields, id, project_id: caller.projectId };
  },
  update: (request) => checkPublic(request, patchedFields(request, { public: false, name: null })),
  remove({ cloud }, { id }) {
    if (clusters(cloud).count('cluster_template_id', id) > 0)
      throw badRequest(`ClusterTemplate ${id} is referenced by one or multiple clusters.`);
  },
});

const addresses = (first: number, count: unknown): string[] =>
  Array.from({ length: Number(count) }, (_, index) => `192.0.2.${(first + index) % 255}`);

const finishWork = defineTransition<string>('magnum.finishWork', (cloud, id) => {
  const { status, node_count, master_count } = clusters(cloud).require(id);
  if (status === 'DELETE_IN_PROGRESS') return clusters(cloud).delete(id);
  clusters(cloud).update(id, {
    status: String(status).replace('IN_PROGRESS', 'COMPLETE'),
    master_addresses: addresses(1, master_count),
    node_addresses: addresses(20, node_count),
    api_address: 'https://192.0.2.1:6443',
    updated_at: timestamp(cloud),
  });
});

const startWork = defineTransition<UuidObject>('magnum.startWork', (cloud, changes) => {
  const before = changes.status === 'CREATE_IN_PROGRESS' ? {} : clusters(cloud).require(changes.id);
  clusters(cloud).put({ ...before, ...changes });
  finishWork(cloud, BUILD_TIME, changes.id);
});

function sendToConductor(cloud: CloudState, changes: UuidObject): ReturnType<typeof accepted> {
  startWork(cloud, CONDUCTOR_DELAY, changes);
  return accepted({ uuid: changes.id });
}

const clusterRoutes = [
  ...uuidCollection({
    noun: 'Cluster',
    path: '/clusters',
    table: clusters,
    remove({ cloud }, { id }) {
      sendToConductor(cloud, { id, status: 'DELETE_IN_PROGRESS' });
      return 'later';
    },
  }),
  route('createCluster', 'POST /clusters', (request) => {
    const { cloud, caller, body } = request;
    const template = templates(cloud).require(String(body.cluster_template_id), (row) => seesTemplate(request, row));
    const defaults = {
      name: null,
      keypair: template.keypair_id ?? null,
      node_count: 1,
      master_count: 1,
      create_timeout: 60,
      discovery_url: null,
    };
    return sendToConductor(cloud, {
      ...withDefaults(body, defaults),
      id: cloud.random.uuid(),
      project_id: caller.projectId,
      cluster_template_id: template.id,
      stack_id: cloud.random.uuid(),
      status: 'CREATE_IN_PROGRESS',
      status_reason: null,
      node_addresses: [],
      master_addresses: [],
    });
  }),
  route('resizeCluster', 'POST /clusters/:id/actions/resize', ({ cloud, caller, params, body }) => {
    const { id } = clusters(cloud).require(params.id, (row) => owns(caller, row));
    return sendToConductor(cloud, { id, status: 'UPDATE_IN_PROGRESS', node_count: Number(body.node_count) });
  }),
];

/** Its clusters have no servers or stacks behind them. */
export const magnum: SandboxService = {
  name: 'magnum',
  type: 'container-infra',
  root: '/v1',
  rootInCatalog: true,
  microversions: { header: 'container-infra', min: '1.1', max: '1.10' },
  errors: errorList,
  routes: [...templateRoutes, ...clusterRoutes],
};
