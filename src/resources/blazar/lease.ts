import { problemIf } from '../../provider/problems.ts';
import { byName, recoveryByName, restResource } from '../../provider/rest/rest-resource.ts';
import { must, type PropsOf, prop } from '../../provider/schema-builders.ts';
import type { JsonObject } from '../../runtime/json.ts';
import { BLAZAR } from './api.ts';

const time = (doc: string) => ({
  constraints: [must.match('\\d{4}-\\d{2}-\\d{2}\\s\\d{2}:\\d{2}')],
  doc: `${doc}, in UTC, as \`2030-01-31 12:00\`.`,
});

const size = (doc: string) => prop.integer({ constraints: [must.range(0, 2 ** 31 - 1)], doc: `For instances: ${doc}` });

const reservationFields = {
  resource_type: prop.string({
    required: true,
    constraints: [must.oneOf('virtual:instance', 'physical:host')],
    doc: 'Whether it reserves room for instances, or whole hosts.',
  }),
  resource_properties: prop.string({ doc: "A filter on the hosts' capabilities, in Blazar's JSON syntax." }),
  min: prop.integer({ constraints: [must.range(1)], doc: 'For hosts: the fewest.' }),
  max: prop.integer({ constraints: [must.range(1)], doc: 'For hosts: the most.' }),
  hypervisor_properties: prop.string({ doc: 'For hosts: a filter on the hypervisors.' }),
  before_end: prop.string({
    default: 'default',
    constraints: [must.oneOf('default', 'snapshot')],
    doc: 'For hosts: what happens to their servers at `before_end_date`.',
  }),
  amount: size('how many.'),
  vcpus: size('virtual processors of each.'),
  memory_mb: size('memory of each, in MB.'),
  disk_gb: size('disk of each, in GB.'),
  affinity: prop.boolean({
    default: false,
    doc: 'For instances: true puts them on one host, false on different ones.',
  }),
};

const REQUIRED: Readonly<Record<string, readonly (keyof typeof reservationFields)[]>> = {
  'physical:host': ['min', 'max'],
  'virtual:instance': ['amount', 'vcpus', 'memory_mb', 'disk_gb'],
};

/** Blazar wants the filters present even if they are empty, and only the fields of the reservation's own kind. */
function reservationBody(given: PropsOf<typeof reservationFields>): JsonObject {
  const {
    resource_type,
    resource_properties = '',
    min,
    max,
    hypervisor_properties = '',
    before_end,
    ...instances
  } = given;
  const own = resource_type === 'physical:host' ? { min, max, hypervisor_properties, before_end } : instances;
  return { resource_type, resource_properties, ...own };
}

/** Blazar shows `2030-01-31 12:00` as `2030-01-31T12:00:00.000000`. */
const asGiven = (shown: unknown): string => String(shown).slice(0, 16).replace('T', ' ');

export const lease = restResource({
  type: 'OS::Blazar::Lease',
  doc: 'Reserves hosts, or room for instances, for a period.',
  properties: {
    name: prop.string({ required: true, doc: 'Its name.' }),
    start_date: prop.string({ ...time('When it starts'), required: true }),
    end_date: prop.string({ ...time('When it ends'), required: true }),
    before_end_date: prop.string(time('When the `before_end` action runs')),
    reservations: prop.listOf(prop.mapOf(reservationFields, { doc: 'A reservation.' }), {
      required: true,
      doc: 'What it reserves.',
    }),
    events: prop.listOf(
      prop.mapOf(
        {
          event_type: prop.string({ required: true, doc: 'The type of the event.' }),
          time: prop.string({ required: true, doc: 'When it happens.' }),
        },
        { doc: 'An event.' },
      ),
      { default: [], doc: 'Events besides its start and end.' },
    ),
  },
  attributes: {
    created_at: { type: 'string', doc: 'When it was created.' },
    degraded: { type: 'boolean', live: true, doc: 'Whether a reserved host has failed.' },
    end_date: { type: 'string', doc: 'When it ends.' },
    events: { type: 'list', live: true, doc: 'Its events.' },
    name: { type: 'string', doc: 'Its name.' },
    project_id: { type: 'string', doc: 'Project that owns it.' },
    reservations: { type: 'list', doc: "Its reservations, whose ids go in servers' scheduler hints." },
    start_date: { type: 'string', doc: 'When it starts.' },
    status: { type: 'string', live: true, doc: 'Its status.' },
    trust_id: { type: 'string', doc: 'The trust with which Blazar acts for it.' },
    updated_at: { type: 'string', live: true, doc: 'When it was last changed.' },
    user_id: { type: 'string', doc: 'User who created it.' },
  },
  validate: ({ start_date: start, end_date: end, reservations = [] }, { has, known }) => [
    ...problemIf(start && end && end <= start, 'end_date', 'end_date must be later than start_date'),
    ...reservations.flatMap((each, index) =>
      (REQUIRED[each?.resource_type ?? ''] ?? []).flatMap((key) =>
        problemIf(
          known('reservations', index, key) && !has('reservations', index, key),
          ['reservations', index],
          `a reservation of ${each?.resource_type} needs ${key}`,
        ),
      ),
    ),
  ],
  dataLoss: () => 'any servers that run on its reservations are deleted',
  api: {
    ...BLAZAR,
    path: '/leases',
    key: 'lease',
    marker: { ...byName, query: undefined },
    fields: {
      start_date: { observe: (live) => asGiven(live.start_date) },
      end_date: { observe: (live) => asGiven(live.end_date) },
      before_end_date: { observe: false },
      reservations: { send: (all) => all.map(reservationBody), observe: false },
      events: { observe: false },
    },
    status: { ready: ['PENDING', 'STARTING', 'ACTIVE', 'TERMINATING', 'TERMINATED'], failed: ['ERROR'] },
  },
  override: recoveryByName,
});
