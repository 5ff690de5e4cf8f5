import type { Deployment, Deployments, Feed } from '../../provider/host.ts';
import type { JsonObject } from '../../runtime/json.ts';
import type { Store } from '../../store/contracts/store.ts';

const DEPLOYMENT = 'deployment';
const FEED = 'feed';

export function deploymentsOf(store: Store, projectId: string): Deployments {
  async function own<T>(kind: string, id: string): Promise<T | undefined> {
    const found = await store.getDocument(kind, id);
    return found?.projectId === projectId ? (found.body as T) : undefined;
  }
  // Any project may name any server id, so each has feeds of its own.
  const feedId = (serverId: string): string => `${projectId} ${serverId}`;
  return {
    get: (id) => own<Deployment>(DEPLOYMENT, id),
    list: async (key) =>
      (await store.listDocuments({ kind: DEPLOYMENT, projectId, key })).map(({ body }) => body as Deployment),
    count: () => store.countDocuments({ kind: DEPLOYMENT, projectId }),
    async put(body) {
      const { id, serverId: key, createdAt } = body;
      // An adopted resource brings its id along, which may be another project's.
      const owner = (await store.getDocument(DEPLOYMENT, id))?.projectId ?? projectId;
      if (owner !== projectId) throw new Error(`the deployment id ${id} is taken`);
      await store.putDocument({ kind: DEPLOYMENT, id, projectId, key, createdAt, body });
    },
    async delete(id) {
      if (await own(DEPLOYMENT, id)) await store.deleteDocument(DEPLOYMENT, id);
    },
    feed: (serverId) => own<Feed>(FEED, feedId(serverId)),
    setFeed: (serverId, body?: JsonObject) =>
      body
        ? store.putDocument({ kind: FEED, id: feedId(serverId), projectId, createdAt: 0, body })
        : store.deleteDocument(FEED, feedId(serverId)),
  };
}
