import { hostname } from 'node:os';
import type { JsonObject } from '../../runtime/json.ts';
import type { Mode } from '../modes/mode.ts';
import type { Services } from '../services.ts';

const KIND = 'service';
const REPORT_SECONDS = 60;
const HOUR = 3_600_000;
const DAY = 24 * HOUR;

/** Reports this process as alive, purges old records and deletes leaked trusts, until the server stops. */
export async function runMaintenance(services: Services, mode: Mode): Promise<void> {
  const { store, clock, random, log, stopping } = services;
  const record = { kind: KIND, id: random.uuid(), projectId: '', createdAt: clock.now() };
  let nextPurge = 0;
  while (!stopping.aborted) {
    try {
      await store.putDocument({ ...record, body: { host: hostname(), reportedAt: clock.now() } });
      if (clock.now() >= nextPurge) {
        nextPurge = clock.now() + HOUR;
        await purge(services);
      }
      await mode.releaseLeakedCredentials?.();
    } catch (err) {
      log.error({ err }, 'maintenance failed');
    }
    await clock.sleep(REPORT_SECONDS * 1000, stopping).catch(() => undefined);
  }
  await store
    .deleteDocument(KIND, record.id)
    .catch((err) => log.warn({ err }, 'could not remove this process from the list'));
}

async function purge({ store, clock, settings, log }: Services): Promise<void> {
  const before = (days: number): number | undefined => (days > 0 ? clock.now() - days * DAY : undefined);
  const purged = await store.purge({
    deletedStacks: before(settings.purge_deleted_after_days),
    events: before(settings.purge_events_after_days),
  });
  if (purged.stacks + purged.events > 0) log.info(purged, 'purged');
  for (const { id, body } of await store.listDocuments({ kind: KIND }))
    if (Number(body.reportedAt) < clock.now() - DAY) await store.deleteDocument(KIND, id);
}

/** The processes that share this state, as Heat lists its engines. */
export async function listServices({ store, clock }: Services): Promise<JsonObject[]> {
  const time = (milliseconds: number): string => new Date(milliseconds).toISOString().replace('Z', '000');
  return (await store.listDocuments({ kind: KIND })).map(({ id, createdAt, body }) => ({
    id,
    binary: 'brazier',
    engine_id: id,
    host: body.host,
    hostname: body.host,
    topic: 'engine',
    report_interval: REPORT_SECONDS,
    created_at: time(createdAt),
    updated_at: time(Number(body.reportedAt)),
    deleted_at: null,
    status: clock.now() - Number(body.reportedAt) <= 2 * REPORT_SECONDS * 1000 ? 'up' : 'down',
  }));
}
