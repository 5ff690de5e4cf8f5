import {
  badRequest,
  collection,
  defineTable,
  defineTransition,
  faultErrors,
  notFound,
  ok,
  type Row,
  route,
  type SandboxService,
} from '../kit/index.ts';
import { contentRoutes } from './contents.ts';
import {
  BUILD_TIME,
  DATASTORES,
  DELETE_TIME,
  datastoreOf,
  type Instance,
  instanceRoutes,
  instances,
  type NewInstance,
  newInstance,
  removeInstance,
  unprocessable,
} from './instances.ts';

type Cluster = Row & Pick<Instance, 'name' | 'datastore'> & { readonly task: string };
type NewCluster = Pick<NewInstance, 'name' | 'datastore'> & { readonly instances: readonly NewInstance[] };

const clusters = defineTable<Cluster>('trove.cluster', {
  missing: (id) => notFound(`Cluster '${id}' cannot be found.`),
});

const finishTask = defineTransition<string>('trove.finishClusterTask', (cloud, id) => {
  if (clusters(cloud).get(id)?.task === 'BUILDING') return void clusters(cloud).update(id, { task: 'NONE' });
  for (const member of instances(cloud).where('cluster_id', id)) removeInstance(cloud, member.id);
  clusters(cloud).delete(id);
});

const clusterRoutes = collection<Cluster, NewCluster>({
  noun: 'Cluster',
  path: '/clusters',
  key: 'cluster',
  table: clusters,
  unfiltered: ['name'],
  statuses: { create: 200, delete: 202 },
  view({ cloud }, { task, ...cluster }) {
    const members = instances(cloud).where('cluster_id', cluster.id);
    return {
      ...cluster,
      task: { name: task },
      instances: members.map(({ id, name, status, flavor, volume }) => ({
        id,
        name,
        status,
        flavor,
        volume,
        type: 'member',
      })),
      ip: members.flatMap(({ ip }) => ip).map((address) => ({ address, type: 'private' })),
    };
  },
  create(request, { name, datastore: wanted, instances: members }) {
    const { cloud, caller } = request;
    const [id, datastore] = [cloud.random.uuid(), datastoreOf(wanted)];
    if (datastore.type !== 'mariadb')
      throw badRequest(`Clusters not supported for ${datastore.type}-${datastore.version}.`);
    if (members.length < 2) throw badRequest('The number of instances for your initial cluster must be at least 2.');
    for (const [index, member] of members.entries()) {
      const instance = newInstance(request, { ...member, datastore, name: `${name}-member-${index + 1}` });
      instances(cloud).put({ ...instance, cluster_id: id });
    }
    finishTask(cloud, 2 * BUILD_TIME, id);
    return { id, project_id: caller.projectId, name, datastore, task: 'BUILDING' };
  },
  remove({ cloud }, { id, task }) {
    if (task === 'BUILDING')
      throw unprocessable(
        `This action cannot be performed on the cluster while the current cluster task is '${task}'.`,
      );
    clusters(cloud).update(id, { task: 'DELETING' });
    finishTask(cloud, DELETE_TIME, id);
    return 'later';
  },
});

export const trove: SandboxService = {
  name: 'trove',
  type: 'database',
  root: '/v1.0/{project}',
  rootInCatalog: true,
  withoutRequestIds: true,
  errors: faultErrors,
  routes: [
    ...instanceRoutes,
    ...contentRoutes,
    ...clusterRoutes,
    route('listDatastores', 'GET /datastores', () =>
      ok({
        datastores: Object.entries(DATASTORES).map(([name, version]) => ({
          id: name,
          name,
          versions: [{ id: version, name: version }],
        })),
      }),
    ),
  ],
};
