import { hasStatus, isConflict } from '../../openstack/errors.ts';
import { type ObjectContext, ResourceFailure } from '../../provider/context.ts';
import { MARKER_KEY } from '../../provider/labels.ts';
import { inMetadata, restResource } from '../../provider/rest/rest-resource.ts';
import { must, prop } from '../../provider/schema-builders.ts';
import { plainTextMap } from '../text-map.ts';
import { observeAccessRules, ruleFields, setAccessRules } from './access-rules.ts';
import { callManila, MANILA } from './api.ts';

/** Manila answers 403 to a delete while the share is still being made or changed. */
const isBusy = (error: unknown): boolean =>
  isConflict(error) || (hasStatus(error, 403) && /status must be/i.test(error.reason));

/** Manila keeps the cause of an error apart from the share, among its messages for users. */
async function explained({ cloud, id }: ObjectContext, error: unknown): Promise<never> {
  if (!(error instanceof ResourceFailure)) throw error;
  type Reply = { messages: { user_message: string }[] };
  const { messages } = await callManila<Reply>(cloud, 'GET', `/messages?resource_id=${id}`);
  throw new ResourceFailure([error.message, ...new Set(messages.map((each) => each.user_message))].join(': '));
}

export const share = restResource({
  type: 'OS::Manila::Share',
  doc: 'A shared file system.',
  properties: {
    share_protocol: prop.string({
      required: true,
      constraints: [must.oneOf('NFS', 'CIFS', 'GlusterFS', 'HDFS', 'CEPHFS')],
      doc: 'How clients mount it.',
    }),
    size: prop.integer({ required: true, doc: 'Its size in GB.' }),
    name: prop.string({ updatable: true, doc: 'Its name.' }),
    description: prop.string({ updatable: true, doc: 'Free text about it.' }),
    metadata: prop.map({ updatable: true, doc: 'Keys and values to store with it.' }),
    is_public: prop.boolean({ updatable: true, default: false, doc: 'Whether every project can see it.' }),
    share_type: prop.idOf('manila.share_type', { doc: "Its type; by default the cloud's." }),
    share_network: prop.idOf('manila.share_network', { doc: 'The share network of its server.' }),
    snapshot: prop.idOf('manila.share_snapshot', { doc: 'A snapshot to fill it from.' }),
    access_rules: prop.listOf(prop.mapOf(ruleFields, { doc: 'A rule.' }), {
      updatable: true,
      default: [],
      doc: 'Who may mount it.',
    }),
  },
  attributes: {
    availability_zone: { type: 'string', doc: 'Its availability zone.' },
    created_at: { type: 'string', doc: 'When it was created.' },
    export_locations: {
      type: 'list',
      doc: 'The paths that clients mount.',
      async get({ ctx: { cloud, id } }) {
        type Reply = { export_locations: { path: string }[] };
        const reply = await callManila<Reply>(cloud, 'GET', `/shares/${id}/export_locations`);
        return reply.export_locations.map(({ path }) => path);
      },
    },
    host: { type: 'string', doc: 'Its back end. Only administrators see it.' },
    project_id: { type: 'string', doc: 'Project that owns it.' },
    share_server_id: { type: 'string', doc: 'Its share server. Only administrators see it.' },
    status: { type: 'string', live: true, doc: 'Its status.' },
  },
  dataLoss: () => 'the share and its files are deleted',
  api: {
    ...MANILA,
    path: '/shares',
    listSuffix: '/detail',
    key: 'share',
    marker: inMetadata,
    generatesName: false,
    status: { ready: ['available'], failed: ['error'], deleting: ['deleting'], deleteFailed: ['error_deleting'] },
    isRetryable: (error, verb) => verb === 'delete' && isBusy(error),
    fields: {
      share_protocol: { wire: 'share_proto', send: (protocol) => protocol.toUpperCase() },
      share_network: 'share_network_id',
      snapshot: 'snapshot_id',
      metadata: { send: plainTextMap },
      description: { reset: null },
      access_rules: false,
    },
    // An update takes only these three, and two of them under their old names.
    body: (body, { change }) =>
      change ? { display_name: body.name, display_description: body.description, is_public: body.is_public } : body,
    async finish(live, { ctx, properties, change }) {
      if (change ? change.changed.has('access_rules') : properties.access_rules.length > 0) {
        await setAccessRules(ctx, properties.access_rules);
      }
      if (!change?.changed.has('metadata')) return live;
      const metadata = plainTextMap(properties.metadata);
      const body = { metadata: { ...metadata, [MARKER_KEY]: ctx.marker } };
      await callManila(ctx.cloud, 'PUT', `/shares/${ctx.id}/metadata`, body);
      return { ...live, metadata };
    },
  },
  override: (rest) => ({
    ready: (ctx, properties) => rest.ready(ctx, properties).catch((error) => explained(ctx, error)),
    observe: async (live, properties, ctx) => ({
      ...(await rest.observe(live, properties, ctx)),
      access_rules: await observeAccessRules(ctx, properties.access_rules),
    }),
  }),
});
