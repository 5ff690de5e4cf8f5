import { createHash } from 'node:crypto';
import { isJsonObject, type Json, type JsonObject, parseJson } from '../../runtime/json.ts';
import {
  badRequest,
  conflict,
  created,
  defineTable,
  HttpError,
  noContent,
  notFound,
  ok,
  paginate,
  type Reply,
  type Request,
  type Row,
  route,
  type SandboxService,
} from '../kit/index.ts';

type Queue = Row & { readonly name: string; readonly metadata: JsonObject };
type Message = Row & { readonly queue: string; readonly body: Json; readonly ttl: number; readonly expires: number };
type Subscription = Row & {
  readonly queue: string;
  readonly subscriber: string;
  readonly ttl: number;
  readonly options: JsonObject;
};
type OfQueue = Request<'queue'>;

const queues = defineTable<Queue>('zaqar.queue');
const messages = defineTable<Message>('zaqar.message', { internal: true });
const subscriptions = defineTable<Subscription>('zaqar.subscription', {
  missing: (id) => notFound(`Subscription ${id} does not exist`),
});

const SETTINGS = { _max_messages_post_size: 262_144, _default_message_ttl: 3600, _default_message_delay: 0 };
const PAGE = 10;

function requireClient({ headers }: Request): void {
  if (!headers['client-id']) throw badRequest('The "Client-ID" header is required.');
}

function idOf(request: OfQueue): string {
  requireClient(request);
  if (!/^[\w.-]{1,64}$/.test(request.params.queue))
    throw badRequest('The format of the submitted queue name or project id is not valid.');
  return `${request.caller.projectId}/${request.params.queue}`;
}

/** Most requests make the queue if it is missing. */
function ensureQueue(request: OfQueue, metadata: JsonObject = {}): Queue {
  const { cloud, caller, params } = request;
  const id = idOf(request);
  return queues(cloud).get(id) ?? queues(cloud).put({ id, project_id: caller.projectId, name: params.queue, metadata });
}

function page<T extends Row>(request: Request, key: string, rows: readonly T[], view: (row: T) => object): Reply {
  const { items, next } = paginate(request, rows, PAGE);
  return ok({ [key]: items.map(view), links: next ? [{ rel: 'next', href: next.pathname + next.search }] : [] });
}

function patchQueue(request: OfQueue): Reply {
  if (request.headers['content-type'] !== 'application/openstack-messaging-v2.0-json-patch')
    throw new HttpError(415, 'Accepted media type for PATCH: application/openstack-messaging-v2.0-json-patch.');
  const queue = queues(request.cloud).get(idOf(request));
  if (!queue) throw notFound(`Queue ${request.params.queue} does not exist`);
  const metadata = new Map(Object.entries(queue.metadata));
  for (const { op, path, value } of parseJson(request.text) as JsonObject[]) {
    const key = String(path).replace('/metadata/', '').replaceAll('~1', '/').replaceAll('~0', '~');
    if (op !== 'remove') metadata.set(key, value);
    else if (!metadata.delete(key) && !(key in SETTINGS)) throw conflict(`Can't remove non-existent object ${key}.`);
  }
  return ok({
    ...SETTINGS,
    ...queues(request.cloud).update(queue.id, { metadata: Object.fromEntries(metadata) }).metadata,
  });
}

function deleteQueue(request: OfQueue): Reply {
  const [{ cloud }, id] = [request, idOf(request)];
  for (const table of [messages(cloud), subscriptions(cloud)])
    for (const row of table.where('queue', id)) table.delete(row.id);
  queues(cloud).delete(id);
  return noContent;
}

function share(request: OfQueue): Reply {
  const { cloud, caller, params } = request;
  const {
    paths = ['messages'],
    methods = ['GET'],
    expires,
  } = request.body as { paths?: string[]; methods?: string[]; expires?: string };
  const end = expires ? Date.parse(expires) : cloud.now() + 86_400_000;
  if (!(end > cloud.now())) throw badRequest('`expires` is lower than the current time');
  const signed = {
    paths: paths.map((path) => `/v2/queues/${params.queue}/${path}`).sort(),
    methods: methods.toSorted(),
    project: caller.projectId,
    expires: new Date(end).toISOString().slice(0, 19),
  };
  return ok({
    ...signed,
    signature: createHash('sha256')
      .update(JSON.stringify([idOf(request), signed]))
      .digest('hex'),
  });
}

function postMessages(request: OfQueue): Reply {
  const { cloud, body, url } = request;
  if (!Array.isArray(body.messages)) throw badRequest('No messages were found in the request body.');
  const queue = ensureQueue(request).id;
  const ids = (body.messages as JsonObject[]).map(
    ({ body: content = null, ttl: given = SETTINGS._default_message_ttl }) => {
      const ttl = Number(given);
      if (!(ttl >= 60)) throw badRequest('The TTL for a message must be at least 60 seconds long.');
      return messages(cloud).put({
        id: cloud.random.uuid(),
        queue,
        body: content,
        ttl,
        expires: cloud.now() + ttl * 1000,
      }).id;
    },
  );
  return created({ resources: ids.map((id) => `${url.pathname}/${id}`) });
}

function subscribe(request: OfQueue): Reply {
  const { cloud, caller } = request;
  const { subscriber, ttl = 3600, options } = request.body;
  if (!/^((trust\+)?https?|mailto):/.test(String(subscriber)))
    throw badRequest('The subscriber type of subscription must be supported.');
  const queue = ensureQueue(request).id;
  const trust = String(subscriber).startsWith('trust+') && { trust_id: cloud.random.hex(32) };
  const { id } =
    subscriptions(cloud)
      .where('queue', queue)
      .find((each) => each.subscriber === subscriber) ??
    subscriptions(cloud).put({
      id: cloud.random.uuid(),
      project_id: caller.projectId,
      queue,
      subscriber: String(subscriber),
      ttl: Number(ttl),
      options: { ...(isJsonObject(options) && options), ...trust },
    });
  return created({ subscription_id: id });
}

const subscriptionOf = (request: Request<'queue' | 'id'>): Subscription =>
  subscriptions(request.cloud).require(request.params.id, ({ queue }) => queue === idOf(request));

const showSubscription = ({ id, queue, subscriber, ttl, options }: Subscription): object => ({
  id,
  source: queue.split('/')[1],
  subscriber,
  ttl,
  options,
  confirmed: false,
});

function remover(table: typeof messages | typeof subscriptions): (request: Request<'queue' | 'id'>) => Reply {
  return (request) => {
    const { cloud, params } = request;
    if (table(cloud).get(params.id)?.queue === idOf(request)) table(cloud).delete(params.id);
    return noContent;
  };
}

/** As in the real service, a missing queue shows default settings, and every delete succeeds. */
export const zaqar: SandboxService = {
  name: 'zaqar',
  type: 'messaging',
  root: '/v2',
  rootInCatalog: false,
  withoutRequestIds: true,
  errors: ({ status, message }) => ({
    title: status === 404 ? 'Not found' : 'Invalid API request',
    description: message,
  }),
  routes: [
    route('listQueues', 'GET /queues', (request) => {
      requireClient(request);
      const own = queues(request.cloud).where('project_id', request.caller.projectId);
      return page(request, 'queues', own, ({ name }) => ({ name, href: `/v2/queues/${name}` }));
    }),
    route('getQueue', 'GET /queues/:queue', (request) =>
      ok({ ...SETTINGS, ...queues(request.cloud).get(idOf(request))?.metadata }),
    ),
    route('createQueue', 'PUT /queues/:queue', (request) => {
      if (queues(request.cloud).get(idOf(request))) return noContent;
      ensureQueue(request, request.body);
      return created();
    }),
    route('updateQueue', 'PATCH /queues/:queue', patchQueue),
    route('deleteQueue', 'DELETE /queues/:queue', deleteQueue),
    route('shareQueue', 'POST /queues/:queue/share', share),
    route('postMessages', 'POST /queues/:queue/messages', postMessages),
    route('listMessages', 'GET /queues/:queue/messages', (request) => {
      const live = messages(request.cloud)
        .where('queue', idOf(request))
        .filter(({ expires }) => expires > request.cloud.now());
      return page(request, 'messages', live, ({ id, body, ttl }) => ({ id, body, ttl }));
    }),
    route('deleteMessage', 'DELETE /queues/:queue/messages/:id', remover(messages)),
    route('createSubscription', 'POST /queues/:queue/subscriptions', subscribe),
    route('listSubscriptions', 'GET /queues/:queue/subscriptions', (request) =>
      page(request, 'subscriptions', subscriptions(request.cloud).where('queue', idOf(request)), showSubscription),
    ),
    route('getSubscription', 'GET /queues/:queue/subscriptions/:id', (request) =>
      ok(showSubscription(subscriptionOf(request))),
    ),
    route('updateSubscription', 'PATCH /queues/:queue/subscriptions/:id', (request) => {
      const before = subscriptionOf(request);
      const { subscriber, ttl, options } = { ...before, ...request.body } as Subscription;
      subscriptions(request.cloud).update(before.id, { subscriber, ttl, options });
      return noContent;
    }),
    route('deleteSubscription', 'DELETE /queues/:queue/subscriptions/:id', remover(subscriptions)),
  ],
};
