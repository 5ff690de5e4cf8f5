import type { JsonObject } from '../../runtime/json.ts';
import {
  badRequest,
  type CloudState,
  defineTable,
  defineTransition,
  type HttpError,
  notFound,
  paginate,
  preciseTimestamp,
  type Request,
} from '../kit/index.ts';

/** A zone or a record set. The other fields are those on the wire. */
export type Entry = JsonObject & {
  readonly id: string;
  readonly project_id: string;
  readonly name: string;
  readonly type: string;
  readonly version: number;
  readonly status: 'PENDING' | 'ACTIVE';
  readonly action: 'CREATE' | 'UPDATE' | 'DELETE' | 'NONE';
};

export const zones = defineTable<Entry>('designate.zone', {
  missing: () => notFound('Could not find Zone', 'zone_not_found'),
});
export const recordSets = defineTable<Entry>('designate.recordset', {
  missing: () => notFound('Could not find RecordSet', 'recordset_not_found'),
});

const PROPAGATION_TIME = 500;
const DEFAULT_PAGE = 20;

const propagate = defineTransition<string>('designate.propagate', (cloud, zoneId) => {
  const zone = zones(cloud).require(zoneId);
  for (const [table, entries] of [
    [recordSets, recordSets(cloud).where('zone_id', zoneId)],
    [zones, [zone]],
  ] as const) {
    for (const { id, action } of entries) {
      if (action === 'DELETE' || zone.action === 'DELETE') table(cloud).delete(id);
      else if (action !== 'NONE') table(cloud).update(id, { status: 'ACTIVE', action: 'NONE' });
    }
  }
});

/** Schedules the change on the name servers, and returns the status fields of an entry that is pending until then. */
export function pending(cloud: CloudState, zoneId: string, action: Entry['action'], before?: Entry): Partial<Entry> {
  propagate(cloud, PROPAGATION_TIME, zoneId);
  const now = preciseTimestamp(cloud);
  const times = before ? { updated_at: now } : { created_at: now, updated_at: null };
  return { ...times, status: 'PENDING', action, version: (before?.version ?? 0) + 1 };
}

export const nextSerial = (cloud: CloudState, zone?: Entry): number =>
  Math.max(Math.floor(cloud.now() / 1000), Number(zone?.serial ?? 0) + 1);

export const invalidObject = (detail: string): HttpError =>
  badRequest(`Provided object does not match schema: ${detail}`, 'invalid_object');

export function refuseOtherFields(input: JsonObject, allowed: readonly string[]): void {
  const other = Object.keys(input).filter((field) => !allowed.includes(field));
  if (other.length > 0) throw invalidObject(`keys ${other.join(', ')} are not valid`);
}

export const isDomainName = (name: unknown): boolean => /^(\*\.)?((?!-)[\w-]{1,63}(?<!-)\.)+$/.test(String(name));

export const pageOf =
  (key: string) =>
  (request: Request<string>, rows: readonly Entry[], view: (row: Entry) => object): object => {
    const { items, next } = paginate(request, rows, DEFAULT_PAGE);
    const links = { self: request.url.href, next: next?.href };
    return { [key]: items.map(view), links, metadata: { total_count: rows.length } };
  };
