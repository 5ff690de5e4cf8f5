import { type ObjectContext, pending, ResourceFailure } from '../../provider/context.ts';
import {
  byName,
  type RestLifecycle,
  type RestObject,
  recoveryByName,
  restResource,
} from '../../provider/rest/rest-resource.ts';
import { must, type PropsOf, prop } from '../../provider/schema-builders.ts';
import { MAGNUM } from './api.ts';

const properties = {
  name: prop.string({ doc: 'Its name; one is generated if none is given.' }),
  cluster_template: prop.idOf('magnum.cluster_template', { required: true, doc: 'The template to make it from.' }),
  keypair: prop.string({
    constraints: [must.be('nova.keypair')],
    doc: "The nodes' key pair; by default the template's.",
  }),
  node_count: prop.integer({
    updatable: true,
    default: 1,
    constraints: [must.range(1)],
    doc: 'How many workers it has.',
  }),
  master_count: prop.integer({
    updatable: true,
    default: 1,
    constraints: [must.range(1)],
    doc: 'How many masters it has. Magnum cannot change this.',
  }),
  discovery_url: prop.string({ updatable: true, doc: "The URL for etcd's discovery. Magnum cannot change this." }),
  create_timeout: prop.integer({
    updatable: true,
    default: 60,
    constraints: [must.range(0)],
    doc: 'Minutes that its creation may take; 0 is no limit.',
  }),
};

type Properties = PropsOf<typeof properties>;

const ACTIONS = ['CREATE', 'UPDATE', 'ROLLBACK', 'RESUME', 'RESTORE', 'SNAPSHOT', 'CHECK', 'ADOPT'];

/** Magnum answers before it starts, and shows the old status for a moment, so the wait goes by the nodes' addresses. */
async function resize(
  rest: RestLifecycle<Properties, RestObject>,
  ctx: ObjectContext,
  given: Properties,
): Promise<RestObject> {
  const { node_count } = given;
  const observe = async (): Promise<RestObject> => {
    const live = await rest.read(ctx, given);
    if (!live) throw new ResourceFailure(`cluster ${ctx.id} has disappeared`);
    return live;
  };
  const isBusy = ({ status }: RestObject): boolean => String(status).endsWith('_IN_PROGRESS');
  const before = await ctx.until(`cluster ${ctx.id} to be idle`, async () => {
    const live = await observe();
    return isBusy(live) ? pending(`it is ${live.status}`) : live;
  });
  if (before.node_count !== node_count || rest.unhealthy(before)) {
    const { service, microversion } = MAGNUM;
    await ctx.cloud.service(service).post(`/clusters/${ctx.id}/actions/resize`, { node_count }, { microversion });
  }
  return ctx.until(`cluster ${ctx.id} to have ${node_count} workers`, async () => {
    const live = await observe();
    const failure = rest.unhealthy(live);
    if (failure && live.updated_at !== before.updated_at) throw new ResourceFailure(failure);
    const count = Array.isArray(live.node_addresses) ? live.node_addresses.length : 0;
    return !failure && !isBusy(live) && count === node_count ? live : pending(`it is ${live.status} with ${count}`);
  });
}

export const cluster = restResource({
  type: 'OS::Magnum::Cluster',
  doc: 'A cluster of servers that runs containers.',
  properties,
  attributes: {
    api_address: { type: 'string', doc: 'The URL of its API.' },
    cluster_template_id: { type: 'string', doc: 'Its template.' },
    coe_version: { type: 'string', doc: 'The version of its orchestration engine.' },
    container_version: { type: 'string', doc: 'The version of its container runtime.' },
    create_timeout: { type: 'integer', doc: 'The time that its creation was given.' },
    discovery_url: { type: 'string', doc: 'Its discovery URL.' },
    keypair: { type: 'string', doc: "Its nodes' key pair." },
    master_addresses: { type: 'list', live: true, doc: "Its masters' addresses." },
    master_count: { type: 'integer', doc: 'How many masters it has.' },
    name: { type: 'string', doc: 'Its name.' },
    node_addresses: { type: 'list', live: true, doc: "Its workers' addresses." },
    node_count: { type: 'integer', doc: 'How many workers it has.' },
    stack_id: { type: 'string', doc: 'The stack that Magnum made for it.' },
    status: { type: 'string', live: true, doc: 'Its status.' },
    status_reason: { type: 'string', live: true, doc: 'The reason for its status.' },
  },
  assess({ before, after, changed }) {
    const fixed = (['master_count', 'discovery_url'] as const).find((name) => changed.has(name));
    if (fixed) return { refuse: `Magnum cannot change ${fixed} of an existing cluster` };
    return (after.node_count ?? Infinity) < before.node_count
      ? { downtime: 'workers are removed with their containers' }
      : {};
  },
  dataLoss: () => 'the cluster is deleted with everything that runs on it',
  api: {
    ...MAGNUM,
    path: '/clusters',
    noun: 'cluster',
    marker: { ...byName, query: undefined },
    // The API answers before the conductor has recorded the cluster.
    appearsLate: true,
    fields: { cluster_template: 'cluster_template_id', create_timeout: { observe: false } },
    status: {
      ready: ACTIONS.map((action) => `${action}_COMPLETE`),
      failed: ACTIONS.map((action) => `${action}_FAILED`),
      deleting: ['DELETE_IN_PROGRESS'],
      deleteFailed: ['DELETE_FAILED'],
      gone: ['DELETE_COMPLETE'],
      reason: (live) => live.status_reason as string | undefined,
    },
  },
  override: (rest) => ({
    ...recoveryByName(rest),
    update: async (ctx, { after, changed }) => (changed.has('node_count') ? resize(rest, ctx, after) : undefined),
  }),
});
