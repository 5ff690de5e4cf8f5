import type { JsonObject } from '../../runtime/json.ts';
import {
  badRequest,
  collection,
  conflict,
  exceedsQuota,
  forbidden,
  HttpError,
  type Request,
  type Route,
} from '../kit/index.ts';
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

const CHANGEABLE = ['email', 'ttl', 'description', 'masters'];
const NAME_SERVER = 'ns1.sandbox.invalid.';
const POOL_ID = '794ccc2c-d751-44fe-b57f-8894c9f5c842';

const isUnder = (name: string, zone: string): boolean => name.toLowerCase().endsWith(`.${zone.toLowerCase()}`);

function checked(zone: Entry): Entry {
  const hasMasters = Array.isArray(zone.masters) && zone.masters.length > 0;
  if (zone.type === 'SECONDARY' && !hasMasters) throw invalidObject("'masters' is a required property");
  if (zone.type === 'PRIMARY' && hasMasters) throw invalidObject("'masters' has more items than allowed");
  if (!/^[^@\s]+@[^@\s]+$/.test(String(zone.email))) throw invalidObject("'email' must be an e-mail address");
  if (typeof zone.ttl !== 'number') throw invalidObject("'ttl' must be an integer");
  return zone;
}

function create({ cloud, caller }: Request<string>, input: JsonObject): Entry {
  refuseOtherFields(input, [...CHANGEABLE, 'name', 'type', 'attributes']);
  const [id, name, project_id] = [cloud.random.uuid(), String(input.name), caller.projectId];
  if (!isDomainName(name)) throw invalidObject(`'${name}' is not a 'domainname'`);
  if (name.indexOf('.') === name.length - 1) throw badRequest('More than one label is required', 'invalid_zone_name');
  if (input.type === 'SECONDARY' && (input.email || input.ttl))
    throw invalidObject("'email' and 'ttl' can't be specified when type is SECONDARY");
  for (const other of zones(cloud).all()) {
    if (other.name.toLowerCase() === name.toLowerCase()) throw conflict('Duplicate Zone', 'duplicate_zone');
    if (other.project_id !== project_id && (isUnder(name, other.name) || isUnder(other.name, name)))
      throw forbidden('Unable to create a zone above or under a zone of another tenant', 'forbidden');
  }
  if (exceedsQuota(cloud, project_id, 'designate.zones', () => zones(cloud).count('project_id', project_id) + 1))
    throw new HttpError(413, 'Quota exceeded for zones.', 'over_quota');

  const state = { project_id, ...pending(cloud, id, 'CREATE') };
  const email = input.type === 'SECONDARY' ? 'hostmaster@sandbox.invalid' : null;
  const defaults = { type: 'PRIMARY', email, ttl: 3600, description: null, masters: [], attributes: {} };
  const zone = checked({ ...defaults, ...input, ...state, id, pool_id: POOL_ID, serial: nextSerial(cloud) } as Entry);
  const soa = `${NAME_SERVER} ${String(zone.email).replace('@', '.')}. ${zone.serial} 3600 600 86400 3600`;
  for (const [type, record] of Object.entries({ SOA: soa, NS: NAME_SERVER })) {
    const own = { id: cloud.random.uuid(), zone_id: id, zone_name: name, ttl: null, description: null };
    recordSets(cloud).put({ ...state, ...own, name, type, records: [record] } as Entry);
  }
  return zone;
}

export const zoneRoutes: Route[] = collection<Entry>({
  noun: 'Zone',
  path: '/zones',
  table: zones,
  updateMethod: 'PATCH',
  statuses: { create: 202, update: 202, delete: 202 },
  // Even an administrator sees only their own project's, unless they ask for all.
  visible: ({ caller, headers }, zone) =>
    zone.project_id === caller.projectId || (caller.admin && /true/i.test(headers['x-auth-all-projects'] ?? '')),
  view: ({ root }, zone) => ({ ...zone, transferred_at: null, links: { self: `${root}/zones/${zone.id}` } }),
  page: pageOf('zones'),
  create,
  update({ cloud }, zone, input) {
    refuseOtherFields(input, CHANGEABLE);
    if (zone.action === 'DELETE') throw badRequest('Can not update a deleting zone', 'bad_request');
    const state = { ...pending(cloud, zone.id, 'UPDATE', zone), serial: nextSerial(cloud, zone) };
    return checked({ ...zone, ...input, ...state });
  },
  remove({ cloud }, zone) {
    const own = zones(cloud).where('project_id', zone.project_id);
    if (own.some(({ name, action }) => isUnder(name, zone.name) && action !== 'DELETE'))
      throw badRequest('Please delete any subzones before deleting this zone', 'zone_has_sub_zone');
    zones(cloud).update(zone.id, pending(cloud, zone.id, 'DELETE', zone));
    return 'later';
  },
});
