import { queuePath, ZAQAR } from '../../openstack/zaqar.ts';
import type { Context } from '../../provider/context.ts';
import { problemIf } from '../../provider/problems.ts';
import { type Attribute, defineResource } from '../../provider/resource-type.ts';
import { must, prop } from '../../provider/schema-builders.ts';
import { isoTime } from '../../runtime/clock.ts';
import { type Json, parseJson } from '../../runtime/json.ts';
import { shownIn } from '../adopted.ts';
import { queueKeys, queueNameProblems } from './queue.ts';

const FIELDS = ['signature', 'expires', 'project', 'paths', 'methods'] as const;
const PATHS = ['messages', 'subscriptions', 'claims'];

type Field = (typeof FIELDS)[number];

/** Heat's abandon data holds the two lists as JSON text. */
function stored({ memo }: Context, field: Field): Json | undefined {
  const value = memo.get(field);
  return typeof value === 'string' && (field === 'paths' || field === 'methods') ? parseJson(value) : value;
}

const attribute = (field: Field, doc: string): Attribute<unknown, unknown> => ({
  doc,
  get: ({ ctx }) => stored(ctx, field),
});

export const signedQueueUrl = defineResource({
  type: 'OS::Zaqar::SignedQueueURL',
  doc: 'A signature that lets its holder use a queue without a token. It cannot be withdrawn before it expires.',
  service: ZAQAR,
  properties: {
    queue: prop.string({ required: true, doc: "The queue's name." }),
    paths: prop.list({ doc: 'What may be used: `messages` (the default), `subscriptions` or `claims`.' }),
    methods: prop.listOf(
      prop.string({ constraints: [must.oneOf('GET', 'DELETE', 'PATCH', 'POST', 'PUT')], doc: 'An HTTP method.' }),
      { doc: 'The methods that it allows. By default, GET.' },
    ),
    ttl: prop.integer({ doc: 'Seconds until it expires. By default, a day.' }),
  },
  attributes: {
    signature: { ...attribute('signature', 'The signature.'), secret: true },
    expires: attribute('expires', 'When it expires, in UTC.'),
    project: attribute('project', "The queue's project."),
    paths: attribute('paths', 'The paths that it opens.'),
    methods: attribute('methods', 'The methods that it allows.'),
    query_str: {
      secret: true,
      doc: 'All of these as the query of a URL, such as for a `zaqar://` alarm action.',
      get({ ctx, properties }) {
        const pairs = FIELDS.map((field) => [field === 'project' ? 'project_id' : field, String(stored(ctx, field))]);
        return String(new URLSearchParams({ ...Object.fromEntries(pairs), queue_name: properties.queue }));
      },
    },
  },
  validate: ({ queue, paths = [], ttl }) => [
    ...queueNameProblems('queue', queue),
    ...problemIf(ttl !== undefined && ttl <= 0, 'ttl', 'ttl must be above zero'),
    ...paths.flatMap((path, index) =>
      problemIf(
        path !== undefined && !PATHS.includes(String(path)),
        ['paths', index],
        `a path is one of ${PATHS.join(', ')}`,
      ),
    ),
  ],
  ordering: { needs: ({ queue }) => queueKeys(queue) },

  create: (ctx) => ctx.physicalName,
  recover: async (ctx) => [ctx.physicalName],
  async ready(ctx, { queue, paths, methods, ttl }) {
    if (ctx.memo.get('signature')) return;
    const expires = ttl === undefined ? undefined : isoTime(ctx.clock.now() + ttl * 1000);
    const signed = await ctx.cloud
      .service(ZAQAR)
      .post<Record<Field, Json>>(`${queuePath(queue)}/share`, { paths, methods, expires });
    await Promise.all(FIELDS.map((field) => ctx.memo.set(field, signed[field])));
  },
  imported: FIELDS,
  async adopt(ctx, _properties, entry) {
    await Promise.all(FIELDS.map((field) => ctx.memo.set(field, ctx.memo.get(field) ?? shownIn<Json>(entry, field))));
  },
});
