import { ZONE } from '../cinder/tables.ts';
import { namesOf } from '../faults/declarations.ts';
import {
  badRequest,
  bodyOf,
  type CloudState,
  collection,
  conflict,
  notFound,
  ok,
  queryFilter,
  type Request,
  type Route,
  route,
} from '../kit/index.ts';
import type { TextMap } from '../kit/nova-cinder.ts';
import { type Aggregate, aggregates, HOSTS } from './tables.ts';

type Input = { readonly name?: string; readonly availability_zone?: string | null };
type Changes = Readonly<Record<string, string | null | undefined>>;

/** The default zone comes first. */
export function zonesOf(cloud: CloudState): string[] {
  const inUse = aggregates(cloud)
    .all()
    .flatMap(({ hosts, metadata }) => (hosts.length > 0 && metadata.availability_zone) || []);
  return [...new Set([...namesOf(cloud.faults.settings, 'zones', ZONE), ...inUse])];
}

const view = (aggregate: Aggregate): object => ({
  ...aggregate,
  id: Number(aggregate.id),
  availability_zone: aggregate.metadata.availability_zone ?? null,
  deleted: false,
});

/** A null value removes its key. The availability zone cannot be removed. */
function merged(metadata: TextMap, changes: Changes): TextMap {
  if (changes.availability_zone === null || changes.availability_zone === '')
    throw badRequest('Cannot update aggregate. Reason: it does not support empty named availability zone.');
  const given = Object.entries(changes).filter(([, value]) => value !== undefined);
  const all = Object.entries({ ...metadata, ...Object.fromEntries(given) });
  return Object.fromEntries(all.filter((entry): entry is [string, string] => entry[1] !== null));
}

function freeName(cloud: CloudState, name = ''): string {
  if (aggregates(cloud).count('name', name) > 0) throw conflict(`Aggregate ${name} already exists.`);
  return name;
}

function actionRoute(
  name: string,
  action: string,
  act: (aggregate: Aggregate, details: { host: string; metadata: Changes }) => Partial<Aggregate>,
): Route {
  const handle = (request: Request<'id'>) => {
    const table = aggregates(request.cloud);
    const aggregate = table.require(request.params.id);
    return ok({ aggregate: view(table.update(aggregate.id, act(aggregate, bodyOf(request, action)))) });
  };
  return route(name, 'POST /os-aggregates/:id/action', handle, { admin: true, action });
}

export const aggregateRoutes = [
  ...collection<Aggregate, Input>({
    noun: 'Aggregate',
    path: '/os-aggregates',
    key: 'aggregate',
    table: aggregates,
    admin: 'all',
    statuses: { create: 200, delete: 200 },
    view: (_request, aggregate) => view(aggregate),
    create: ({ cloud }, { name, availability_zone }) => ({
      id: String(1 + cloud.random.below(2 ** 30)),
      name: freeName(cloud, name),
      hosts: [],
      metadata: merged({}, { availability_zone: availability_zone || undefined }),
    }),
    update: ({ cloud }, aggregate, { name = aggregate.name, availability_zone }) => ({
      name: name === aggregate.name ? name : freeName(cloud, name),
      metadata: merged(aggregate.metadata, { availability_zone }),
    }),
    remove(_request, { id, hosts }) {
      if (hosts.length > 0)
        throw badRequest(`Cannot remove host from aggregate ${id}. Reason: Host aggregate is not empty.`);
    },
  }),
  actionRoute('addAggregateHost', 'add_host', ({ id, hosts }, { host }) => {
    if (!HOSTS.includes(host)) throw notFound(`Compute host ${host} could not be found.`);
    if (hosts.includes(host)) throw conflict(`Aggregate ${id} already has host ${host}.`);
    return { hosts: [...hosts, host] };
  }),
  actionRoute('removeAggregateHost', 'remove_host', ({ id, hosts }, { host }) => {
    if (!hosts.includes(host)) throw notFound(`Cannot remove host ${host} in aggregate ${id}`);
    return { hosts: hosts.filter((each) => each !== host) };
  }),
  actionRoute('setAggregateMetadata', 'set_metadata', (aggregate, { metadata }) => ({
    metadata: merged(aggregate.metadata, metadata),
  })),
  route('listZones', 'GET /os-availability-zone', ({ cloud }) =>
    ok({
      availabilityZoneInfo: zonesOf(cloud).map((zoneName) => ({
        zoneName,
        zoneState: { available: true },
        hosts: null,
      })),
    }),
  ),
  route(
    'listServices',
    'GET /os-services',
    ({ query }) => {
      const services = HOSTS.map((host, index) => ({
        id: index + 1,
        binary: 'nova-compute',
        host,
        zone: ZONE,
        status: 'enabled',
        state: 'up',
      }));
      return ok({ services: services.filter(queryFilter(query)) });
    },
    { admin: true },
  ),
];
