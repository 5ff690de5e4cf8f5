import { isJsonObject, type Json, type JsonObject } from '../../runtime/json.ts';
import {
  badRequest,
  type Collection,
  collection,
  conflict,
  defineTable,
  notFound,
  preciseTimestamp,
  type Request,
  type Route,
  type Row,
  type SandboxService,
} from '../kit/index.ts';
import { HOSTS } from '../nova/tables.ts';

type Entry = Row & JsonObject;

const missing = (id: string): ReturnType<typeof notFound> => notFound(`Object with {'id': '${id}'} not found`);
const leases = defineTable<Entry>('blazar.lease', { missing });
const hosts = defineTable<Entry>('blazar.host', { missing });

/** Blazar wraps its replies in a key, but takes bare requests. */
const bareRequests = (spec: Collection<Entry> & { readonly key: string }): Route[] =>
  collection(spec).map((each) => ({
    ...each,
    handle: (request) => each.handle({ ...request, body: { [spec.key]: request.body } }),
  }));

const REQUIRED: Readonly<Record<string, readonly string[]>> = {
  'physical:host': ['min', 'max', 'hypervisor_properties', 'resource_properties'],
  'virtual:instance': ['amount', 'vcpus', 'memory_mb', 'disk_gb', 'affinity', 'resource_properties'],
};

function timeOf(text: Json | undefined): number {
  const time = /^\d{4}-\d\d-\d\d \d\d:\d\d$/.test(String(text)) ? Date.parse(`${text}Z`) : Number.NaN;
  if (Number.isNaN(time)) throw badRequest(`${text} is an invalid date. Required format: %Y-%m-%d %H:%M`);
  return time;
}

const shown = (time: number): string => new Date(time).toISOString().replace('Z', '000');
const listOf = (value: Json | undefined): JsonObject[] => (Array.isArray(value) ? value.filter(isJsonObject) : []);

function newLease({ cloud, caller }: Request<string>, input: JsonObject): Entry {
  const [start, end] = [timeOf(input.start_date), timeOf(input.end_date)];
  if (start < cloud.now()) throw badRequest('Start date must be later than current date');
  if (end <= start) throw badRequest('End date must be later than start date.');
  const reservations = listOf(input.reservations).map((each) => {
    const lacking = (REQUIRED[String(each.resource_type)] ?? ['resource_type']).find((field) => !(field in each));
    if (lacking) throw badRequest(`Missing parameter ${lacking}`);
    return { ...each, id: cloud.random.uuid(), status: 'pending' };
  });
  const times = { start_lease: input.start_date, before_end_lease: input.before_end_date, end_lease: input.end_date };
  const own = Object.entries(times).flatMap(([event_type, time]) =>
    time ? { event_type, time: shown(timeOf(time)) } : [],
  );
  return {
    id: cloud.random.uuid(),
    project_id: caller.projectId,
    user_id: caller.userId,
    trust_id: cloud.random.hex(32),
    name: input.name,
    start_date: shown(start),
    end_date: shown(end),
    reservations,
    events: [...listOf(input.events), ...own],
    degraded: false,
    created_at: preciseTimestamp(cloud),
    updated_at: null,
  };
}

function statusOf(now: string, { start_date, end_date }: Entry): string {
  if (now < String(start_date)) return 'PENDING';
  return now < String(end_date) ? 'ACTIVE' : 'TERMINATED';
}

function newHost({ cloud }: Request<string>, { name, ...capabilities }: JsonObject): Entry {
  if (!HOSTS.includes(String(name))) throw notFound(`Host '${name}' not found!`);
  if (hosts(cloud).count('hypervisor_hostname', name) > 0)
    throw conflict(`Conflict while adding host ${name} to aggregate freepool`);
  return {
    ...capabilities,
    id: cloud.random.uuid(),
    hypervisor_hostname: name,
    service_name: name,
    hypervisor_type: 'fake',
    hypervisor_version: 1000,
    cpu_info: '{}',
    vcpus: 64,
    memory_mb: 262_144,
    local_gb: 4096,
    reservable: true,
    status: null,
    trust_id: cloud.random.hex(32),
    created_at: preciseTimestamp(cloud),
    updated_at: null,
  };
}

/** It counts no capacity: every lease can be had. */
export const blazar: SandboxService = {
  name: 'blazar',
  type: 'reservation',
  root: '/v1',
  rootInCatalog: true,
  errors: ({ status, message }) => ({ error_code: status, error_message: message, error_name: status }),
  routes: [
    ...bareRequests({
      noun: 'Lease',
      path: '/leases',
      key: 'lease',
      table: leases,
      view: ({ cloud }, lease) => ({ ...lease, status: statusOf(preciseTimestamp(cloud), lease) }),
      create: newLease,
    }),
    ...bareRequests({ noun: 'Host', path: '/os-hosts', key: 'host', table: hosts, admin: 'all', create: newHost }),
  ],
};
