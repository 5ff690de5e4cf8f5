import { isIPv4, isIPv6 } from 'node:net';
import type { JsonObject } from '../../runtime/json.ts';
import { badRequest, collection, conflict, type Request, type Route } from '../kit/index.ts';
import {
  type Entry,
  invalidObject,
  isDomainName,
  nextSerial,
  pageOf,
  pending,
  recordSets,
  refuseOtherFields,
  zones,
} from './tables.ts';

const CHANGEABLE = ['records', 'ttl', 'description'];
const RECORD_FORMS: Readonly<Record<string, (record: string) => boolean>> = {
  A: isIPv4,
  AAAA: isIPv6,
  CNAME: isDomainName,
  NS: isDomainName,
  PTR: isDomainName,
  MX: (record) => /^\d+ \S+\.$/.test(record),
  SRV: (record) => /^\d+ \d+ \d+ \S+\.$/.test(record),
  TXT: (record) => /^(".*"|\S+)$/.test(record),
};

const zoneOf = ({ cloud, caller, params }: Request<string>): Entry =>
  zones(cloud).require(params.zone as string, ({ project_id }) => project_id === caller.projectId);

/** A change to a record set is a change to its zone. */
function change(request: Request<string>, action: Entry['action'], before?: Entry): Partial<Entry> {
  const [{ cloud }, zone] = [request, zoneOf(request)];
  if (zone.action === 'DELETE') throw badRequest('Can not update a deleting zone', 'bad_request');
  if (before && before.name === zone.name && ['SOA', 'NS'].includes(before.type))
    throw badRequest('Managed records may not be changed', 'bad_request');
  zones(cloud).update(zone.id, { status: 'PENDING', action: 'UPDATE', serial: nextSerial(cloud, zone) });
  return pending(cloud, zone.id, action, before);
}

function checked(set: Entry): Entry {
  const records = Array.isArray(set.records) ? set.records.map(String) : [];
  const malformed = records.find((record) => RECORD_FORMS[set.type]?.(record) === false);
  if (malformed !== undefined) throw invalidObject(`'${malformed}' is not a valid ${set.type} record`);
  return set;
}

function create(request: Request<string>, input: JsonObject): Entry {
  refuseOtherFields(input, [...CHANGEABLE, 'name', 'type']);
  const [{ cloud }, zone, name] = [request, zoneOf(request), String(input.name)];
  const misplaced = (why: string): Error => badRequest(why, 'invalid_recordset_location');
  if (!isDomainName(name)) throw invalidObject(`'${name}' is not a 'domainname'`);
  if (input.type === 'SOA') throw badRequest('Creating a SOA recordset is not allowed', 'bad_request');
  if (!`.${name}`.endsWith(`.${zone.name}`)) throw misplaced("RecordSet is not contained within it's parent zone");
  for (const other of recordSets(cloud).where('name', name)) {
    if (other.zone_id !== zone.id || other.action === 'DELETE') continue;
    if (other.type === input.type) throw conflict('Duplicate RecordSet', 'duplicate_recordset');
    if ([other.type, input.type].includes('CNAME'))
      throw misplaced('CNAME recordsets may not share a name with any other records');
  }
  const place = { id: cloud.random.uuid(), project_id: zone.project_id, zone_id: zone.id, zone_name: zone.name };
  return checked({ ttl: null, description: null, ...input, ...place, ...change(request, 'CREATE') } as Entry);
}

export const recordSetRoutes: Route[] = collection<Entry>({
  noun: 'RecordSet',
  path: '/zones/:zone/recordsets',
  table: recordSets,
  statuses: { create: 202, update: 202, delete: 202 },
  visible: (request, set) => set.zone_id === zoneOf(request).id,
  view: ({ root }, set) => ({ ...set, links: { self: `${root}/zones/${set.zone_id}/recordsets/${set.id}` } }),
  page: pageOf('recordsets'),
  create,
  update(request, set, input) {
    refuseOtherFields(input, CHANGEABLE);
    return checked({ ...set, ...input, ...change(request, 'UPDATE', set) });
  },
  remove(request, set) {
    recordSets(request.cloud).update(set.id, change(request, 'DELETE', set));
    return 'later';
  },
});
