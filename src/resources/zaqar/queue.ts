import { isDeepStrictEqual } from 'node:util';
import type { Cloud } from '../../openstack/cloud.ts';
import {
  asQueueName,
  isQueueName,
  LONGEST_QUEUE_NAME,
  QUEUE_NAME_RULE,
  queuePath,
  ZAQAR,
} from '../../openstack/zaqar.ts';
import { type Context, pending, ResourceFailure } from '../../provider/context.ts';
import { MARKER_KEY } from '../../provider/labels.ts';
import { dependencyKey } from '../../provider/ordering.ts';
import { problemIf } from '../../provider/problems.ts';
import { defineResource, type Problem } from '../../provider/resource-type.ts';
import { must, prop } from '../../provider/schema-builders.ts';
import type { JsonObject } from '../../runtime/json.ts';

type Queue = { readonly metadata: JsonObject };

const JSON_PATCH = { 'content-type': 'application/openstack-messaging-v2.0-json-patch' };

export const queueKeys = (name: string | undefined): string[] => (name ? [dependencyKey('queue', name)] : []);

export const queueNameProblems = (property: string, name: string | undefined): Problem[] =>
  problemIf(name !== undefined && !isQueueName(name), property, QUEUE_NAME_RULE);

const nameOf = (ctx: Context, name: string | undefined): string => name ?? asQueueName(ctx.physicalName);

const metadataOf = (cloud: Cloud, name: string): Promise<JsonObject> => cloud.service(ZAQAR).get(queuePath(name));

async function readQueue(cloud: Cloud, name: string): Promise<Queue | undefined> {
  const { [MARKER_KEY]: marker, ...metadata } = await metadataOf(cloud, name);
  if (marker) return { metadata };
  // Zaqar shows default settings for a queue that does not exist, so only the list can tell.
  const listed = await cloud.service(ZAQAR).list<{ name: string }>('/queues', 'queues', { query: { name } });
  return listed.some((queue) => queue.name === name) ? { metadata } : undefined;
}

/** Zaqar's own settings start with an underscore, and are always shown. */
const isSetting = (key: string): boolean => key.startsWith('_');

const pointerTo = (key: string): string => `/metadata/${key.replaceAll('~', '~0').replaceAll('/', '~1')}`;

export const queue = defineResource({
  type: 'OS::Zaqar::Queue',
  doc: 'A message queue. `get_resource` gives its name.',
  service: ZAQAR,
  properties: {
    name: prop.string({
      constraints: [must.length(undefined, LONGEST_QUEUE_NAME)],
      doc: 'Its name. By default, a generated one.',
    }),
    metadata: prop.map({ updatable: true, doc: "Any data, and Zaqar's settings such as `_default_message_ttl`." }),
  },
  attributes: {
    href: { doc: 'Its URL.', get: async ({ ctx }) => (await ctx.cloud.service(ZAQAR).url()) + queuePath(ctx.id) },
    queue_id: { support: 'HIDDEN', doc: 'Its name.', get: ({ ctx }) => ctx.id },
  },
  validate: ({ name }) => queueNameProblems('name', name),
  ordering: { holds: ({ name }) => (name ? [`queue:${name}`] : []), provides: ({ name }) => queueKeys(name) },
  dataLoss: () => 'the messages in the queue',

  async recover(ctx, { name }) {
    const metadata = await metadataOf(ctx.cloud, nameOf(ctx, name));
    return metadata[MARKER_KEY] === ctx.marker ? [nameOf(ctx, name)] : [];
  },
  async create(ctx, properties) {
    const name = nameOf(ctx, properties.name);
    const body = { ...properties.metadata, [MARKER_KEY]: ctx.marker };
    const { status } = await ctx.cloud.service(ZAQAR).request('PUT', queuePath(name), { body });
    // For a queue that exists, Zaqar answers 204 and changes nothing.
    if (status === 201 || (await metadataOf(ctx.cloud, name))[MARKER_KEY] === ctx.marker) return name;
    throw new ResourceFailure(`the queue ${name} already exists, and this resource did not make it`);
  },
  async update(ctx, { after: { metadata = {} }, before, attempted }) {
    const { [MARKER_KEY]: _marker, ...live } = await metadataOf(ctx.cloud, ctx.id);
    const wasSet = (key: string): boolean => [before, ...attempted].some((each) => each.metadata?.[key] !== undefined);
    const removed = Object.keys(live).filter(
      (key) => !Object.hasOwn(metadata, key) && (!isSetting(key) || wasSet(key)),
    );
    const changes = [
      ...removed.map((key) => ({ op: 'remove', path: pointerTo(key) })),
      ...Object.entries(metadata)
        .filter(([key, value]) => !isDeepStrictEqual(live[key], value))
        .map(([key, value]) => ({ op: 'add', path: pointerTo(key), value })),
    ];
    if (changes.length > 0) await ctx.cloud.service(ZAQAR).patch(queuePath(ctx.id), changes, { headers: JSON_PATCH });
  },
  async delete(ctx) {
    await ctx.until(`queue ${ctx.id} to be deleted`, async () => {
      await ctx.cloud.service(ZAQAR).delete(queuePath(ctx.id));
      return (await readQueue(ctx.cloud, ctx.id)) ? pending('it is still there') : true;
    });
  },
  read: (ctx): Promise<Queue | undefined> => readQueue(ctx.cloud, ctx.id),
  observe(live: Queue, { metadata = {} }) {
    const entries = Object.entries(live.metadata).filter(([key]) => !isSetting(key) || Object.hasOwn(metadata, key));
    return { metadata: Object.fromEntries(entries) };
  },
});
