import { deploymentCodec, feedCodec } from '../../engine/index.ts';
import type { Deployments } from '../../provider/host.ts';
import type { JsonObject } from '../../runtime/json.ts';
import type { Store } from '../../store/contracts/store.ts';

const DEPLOYMENT = 'deployment';
const FEED = 'feed';

export function deploymentsOf(store: Store, projectId: string): Deployments {
  async function own<T>(
    kind: string,
    id: string,
    { decode }: { decode(body: JsonObject, id: string): T },
  ): Promise<T | undefined> {
    const found = await store.getDocument(kind, id);
    return found?.projectId === projectId ? decode(found.body, id) : undefined;
  }
  // Any project may name any server id, so each has feeds of its own.
  const feedId = (serverId: string): string => `${projectId} ${serverId}`;
  return {
    get: (id) => own(DEPLOYMENT, id, deploymentCodec),
    list: async (key) =>
      (await store.listDocuments({ kind: DEPLOYMENT, projectId, key })).map(({ body, id }) =>
        deploymentCodec.decode(body, id),
      ),
    count: () => store.countDocuments({ kind: DEPLOYMENT, projectId }),
    async put(deployment) {
      const { id, serverId: key, createdAt } = deployment;
      // An adopted resource brings its id along, which may be another project's.
      const owner = (await store.getDocument(DEPLOYMENT, id))?.projectId ?? projectId;
      if (owner !== projectId) throw new Error(`the deployment id ${id} is taken`);
      await store.putDocument({
        kind: DEPLOYMENT,
        id,
        projectId,
        key,
        createdAt,
        body: deploymentCodec.encode(deployment),
      });
    },
    async delete(id) {
      if (await own(DEPLOYMENT, id, deploymentCodec)) await store.deleteDocument(DEPLOYMENT, id);
    },
    feed: (serverId) => own(FEED, feedId(serverId), feedCodec),
    setFeed: (serverId, feed) =>
      feed
        ? store.putDocument({ kind: FEED, id: feedId(serverId), projectId, createdAt: 0, body: feedCodec.encode(feed) })
        : store.deleteDocument(FEED, feedId(serverId)),
  };
}
