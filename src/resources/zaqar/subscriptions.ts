import { hasStatus, ignoreNotFound } from '../../openstack/errors.ts';
import { queuePath, ZAQAR } from '../../openstack/zaqar.ts';
import { type Context, type ObjectContext, pending } from '../../provider/context.ts';
import { problemIf } from '../../provider/problems.ts';
import { type Awaitable, defineResource, type LeafType } from '../../provider/resource-type.ts';
import { must, prop } from '../../provider/schema-builders.ts';
import { isJsonObject, type JsonObject, parseJson } from '../../runtime/json.ts';
import { MISTRAL, workflowKeys } from '../mistral/service.ts';
import { queueKeys, queueNameProblems } from './queue.ts';

type Subscription = {
  readonly id: string;
  readonly subscriber: string;
  readonly ttl: number;
  readonly options: JsonObject;
};
type Common = { readonly queue_name: string; readonly ttl: number };

const SCHEMES = ['http', 'https', 'mailto', 'trust+http', 'trust+https'];
/** Zaqar replaces this with the message. */
const MESSAGE = '$zaqar_message$';

const common = {
  queue_name: prop.string({
    required: true,
    constraints: [must.be('zaqar.queue')],
    doc: 'The queue. Zaqar makes it if it is missing.',
  }),
  ttl: prop.integer({
    updatable: true,
    default: 220_367_260_800,
    constraints: [must.range(60)],
    doc: 'Seconds until the subscription ends.',
  }),
};

const collectionOf = ({ queue_name }: Common): string => `${queuePath(queue_name)}/subscriptions`;

const read = (ctx: ObjectContext, properties: Common): Promise<Subscription | undefined> =>
  ignoreNotFound(ctx.cloud.service(ZAQAR).get(`${collectionOf(properties)}/${ctx.id}`));

/** Zaqar makes a trust for a `trust+` subscriber, and never deletes it. Some kinds of token may not either. */
async function deleteTrust(ctx: Context, id: string): Promise<void> {
  await ctx.cloud
    .service('keystone')
    .delete(`/OS-TRUST/trusts/${encodeURIComponent(id)}`)
    .catch((error: unknown) => (hasStatus(error, 403, 404) ? undefined : Promise.reject(error)));
}

/** A queue has one subscription for each subscriber, so that identifies it. */
function handlers<P extends Common>(
  wireOf: (ctx: Context, properties: P) => Awaitable<Pick<Subscription, 'subscriber' | 'options'>>,
): Pick<LeafType<P, Subscription>, 'naturalKey' | 'recover' | 'read' | 'update' | 'delete' | 'create'> {
  return {
    naturalKey: true,
    read,
    async recover(ctx, properties) {
      const { subscriber } = await wireOf(ctx, properties);
      const listed = await ctx.cloud.service(ZAQAR).list<Subscription>(collectionOf(properties), 'subscriptions');
      return listed.filter((each) => each.subscriber === subscriber).map(({ id }) => id);
    },
    async create(ctx, properties) {
      const body = { ...(await wireOf(ctx, properties)), ttl: properties.ttl };
      const reply = await ctx.cloud.service(ZAQAR).post<{ subscription_id: string }>(collectionOf(properties), body);
      return reply.subscription_id;
    },
    async update(ctx, { after }) {
      const [zaqar, path] = [ctx.cloud.service(ZAQAR), `${collectionOf(after)}/${ctx.id}`];
      const { subscriber, options } = await wireOf(ctx, after);
      // New options replace the old ones, among which Zaqar keeps its trust.
      const { trust_id } = (await zaqar.get<Subscription>(path)).options;
      await zaqar.patch(path, { subscriber, ttl: after.ttl, options: { trust_id, ...options } });
      return zaqar.get<Subscription>(path);
    },
    async delete(ctx, properties) {
      const trust = (await read(ctx, properties))?.options.trust_id;
      if (trust && trust !== (await wireOf(ctx, properties)).options.trust_id) await deleteTrust(ctx, String(trust));
      await ctx.until(`subscription ${ctx.id} to be deleted`, async () => {
        await ctx.cloud.service(ZAQAR).delete(`${collectionOf(properties)}/${ctx.id}`);
        return (await read(ctx, properties)) ? pending('it is still there') : true;
      });
    },
  };
}

const usesTrust = (subscriber: string | undefined): boolean => subscriber?.startsWith('trust+') ?? false;

const subscriptionProperties = {
  ...common,
  subscriber: prop.string({
    required: true,
    updatable: true,
    doc: `Where messages go: a URL with the scheme ${SCHEMES.join(', ')}.`,
  }),
  options: prop.map({ updatable: true, doc: 'Settings for that kind of subscriber.' }),
};

export const subscription = defineResource<typeof subscriptionProperties, Subscription>({
  type: 'OS::Zaqar::Subscription',
  doc: "Passes a queue's messages on to a URL or a mail address.",
  service: ZAQAR,
  properties: subscriptionProperties,
  validate: ({ queue_name, subscriber }) => [
    ...queueNameProblems('queue_name', queue_name),
    ...problemIf(
      subscriber !== undefined && !SCHEMES.includes(subscriber.split(':')[0] as string),
      'subscriber',
      `the subscriber's scheme must be one of ${SCHEMES.join(', ')}`,
    ),
  ],
  assess: ({ before, after }) =>
    usesTrust(after.subscriber) && !usesTrust(before.subscriber)
      ? { replace: 'Zaqar makes a trust only for a new subscription' }
      : {},
  ordering: {
    holds: ({ queue_name, subscriber }) =>
      queue_name && subscriber ? [`subscription:${queue_name}:${subscriber}`] : [],
    needs: ({ queue_name }) => queueKeys(queue_name),
    stepAside: 'recreate',
  },
  ...handlers((_ctx, { subscriber, options = {} }) => ({ subscriber, options })),
  observe: ({ subscriber, ttl, options: { trust_id, ...options } }, wanted) => ({
    subscriber,
    ttl,
    options: wanted.options?.trust_id ? { ...options, trust_id } : options,
  }),
});

const triggerProperties = {
  ...common,
  workflow_id: prop.string({
    required: true,
    updatable: true,
    constraints: [must.be('mistral.workflow')],
    doc: 'The workflow to run.',
  }),
  input: prop.map({ updatable: true, default: {}, doc: "The workflow's input." }),
  params: prop.map({
    updatable: true,
    default: {},
    doc: 'Parameters of the execution. The message is added as `env.notification`.',
  }),
};

const objectOf = (value: unknown): JsonObject => (isJsonObject(value) ? value : {});

export const mistralTrigger = defineResource<typeof triggerProperties, Subscription>({
  type: 'OS::Zaqar::MistralTrigger',
  doc: 'Runs a Mistral workflow for each message in a queue. A queue can have one such trigger.',
  service: ZAQAR,
  properties: triggerProperties,
  validate: ({ queue_name }) => queueNameProblems('queue_name', queue_name),
  preflight: async ({ cloud }) => ((await cloud.has(MISTRAL)) ? [] : [{ message: 'the cloud has no Mistral' }]),
  ordering: {
    holds: ({ queue_name }) => (queue_name ? [`subscription:${queue_name}:mistral`] : []),
    needs: ({ queue_name, workflow_id }) => [...queueKeys(queue_name), ...workflowKeys(workflow_id)],
    stepAside: 'recreate',
  },
  ...handlers(async (ctx, { workflow_id, input, params }) => {
    const env = { ...objectOf(params.env), notification: MESSAGE };
    return {
      subscriber: `trust+${await ctx.cloud.service(MISTRAL).url()}/executions`,
      options: { post_data: JSON.stringify({ workflow_id, params: { ...params, env }, input }) },
    };
  }),
  observe({ ttl, options }, wanted) {
    const { workflow_id, input, params } = objectOf(parseJson(String(options.post_data)));
    const { env: sent, ...others } = objectOf(params);
    const { notification: _message, ...env } = objectOf(sent);
    const hasEnv = wanted.params.env !== undefined || Object.keys(env).length > 0;
    return { ttl, workflow_id, input, params: hasEnv ? { ...others, env } : others };
  },
});
