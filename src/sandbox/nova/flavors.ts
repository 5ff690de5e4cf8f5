import type { JsonObject } from '../../runtime/json.ts';
import {
  badRequest,
  bodyOf,
  type Caller,
  type CloudState,
  collection,
  conflict,
  linkedPage,
  notFound,
  ok,
  type Reply,
  type Request,
  route,
} from '../kit/index.ts';
import { invalidField, selfLinks, withoutKeys } from '../kit/nova-cinder.ts';
import { type Flavor, flavors } from './tables.ts';

const ADMIN = { admin: true };
const IS_PUBLIC = 'os-flavor-access:is_public';
const EPHEMERAL = 'OS-FLV-EXT-DATA:ephemeral';

const canUse = (caller: Caller, flavor: Flavor): boolean =>
  caller.admin || flavor.is_public || flavor.projects.includes(caller.projectId);

export function usableFlavor({ cloud, caller }: Request, id: string): Flavor {
  const flavor = flavors(cloud).get(id);
  if (!flavor || !canUse(caller, flavor)) throw badRequest(`Flavor ${id} could not be found.`);
  return flavor;
}

export function newFlavor(cloud: CloudState, input: JsonObject): Flavor {
  const [id, name] = [String(input.id ?? cloud.random.uuid()), String(input.name)];
  if (flavors(cloud).get(id)) throw conflict(`Flavor with ID ${id} already exists.`);
  if (flavors(cloud).count('name', name) > 0) throw conflict(`Flavor with name ${name} already exists.`);
  const amount = (field: string, least: number): number => {
    const value = Number(input[field] ?? 0);
    if (!Number.isInteger(value) || value < least) throw invalidField(field, `It is less than the minimum of ${least}`);
    return value;
  };
  return {
    id,
    name,
    vcpus: amount('vcpus', 1),
    ram: amount('ram', 1),
    disk: amount('disk', 0),
    ephemeral: amount(EPHEMERAL, 0),
    swap: amount('swap', 0),
    rxtx_factor: Number(input.rxtx_factor ?? 1),
    is_public: input[IS_PUBLIC] !== false,
    extra_specs: {},
    projects: [],
  };
}

function view(
  request: Request,
  { ephemeral, is_public, extra_specs, swap, projects: _projects, ...shown }: Flavor,
): object {
  return {
    ...shown,
    swap: swap || (request.atLeast('2.75') ? 0 : ''),
    [EPHEMERAL]: ephemeral,
    [IS_PUBLIC]: is_public,
    ...(request.atLeast('2.102') ? { rxtx_factor: undefined } : { 'OS-FLV-DISABLED:disabled': false }),
    extra_specs: request.atLeast('2.61') ? extra_specs : undefined,
    links: selfLinks(request, `/flavors/${shown.id}`),
  };
}

const flavorOf = ({ cloud, caller, params }: Request<'id'>): Flavor =>
  flavors(cloud).require(params.id, (each) => canUse(caller, each));

function listDetails(request: Request): Reply {
  const usable = flavors(request.cloud)
    .all()
    .filter((flavor) => canUse(request.caller, flavor));
  return ok(linkedPage(request, 'flavors', usable, (flavor) => view(request, flavor)));
}

function setSpecs(request: Request<'id'>): Reply {
  const { id, extra_specs: old } = flavorOf(request);
  const extra_specs = Object.fromEntries(
    Object.entries(bodyOf(request, 'extra_specs')).map(([key, value]) => [key, String(value)]),
  );
  flavors(request.cloud).update(id, { extra_specs: { ...old, ...extra_specs } });
  return ok({ extra_specs });
}

function unsetSpec(request: Request<'id' | 'key'>): Reply {
  const { id, extra_specs } = flavorOf(request);
  const { key } = request.params;
  if (!Object.hasOwn(extra_specs, key)) throw notFound(`Flavor ${id} has no extra specs with key ${key}.`);
  flavors(request.cloud).update(id, { extra_specs: withoutKeys(extra_specs, key) });
  return { status: 200 };
}

const accessView = ({ id, projects }: Flavor): Reply =>
  ok({ flavor_access: projects.map((tenant_id) => ({ flavor_id: id, tenant_id })) });

function listAccess(request: Request<'id'>): Reply {
  const flavor = flavorOf(request);
  if (flavor.is_public) throw notFound('Access list not available for public flavors.');
  return accessView(flavor);
}

function setAccess(request: Request<'id'>, action: string, grant: boolean): Reply {
  const { id, projects } = flavorOf(request);
  const tenant = String(bodyOf(request, action).tenant);
  if (grant && projects.includes(tenant))
    throw conflict(`Flavor access already exists for flavor ${id} and project ${tenant} combination.`);
  if (!grant && !projects.includes(tenant))
    throw notFound(`Flavor access not found for ${id} / ${tenant} combination.`);
  return accessView(
    flavors(request.cloud).update(id, {
      projects: grant ? [...projects, tenant] : projects.filter((each) => each !== tenant),
    }),
  );
}

export const flavorRoutes = [
  ...collection<Flavor>({
    noun: 'Flavor',
    path: '/flavors',
    key: 'flavor',
    table: flavors,
    admin: 'writes',
    statuses: { create: 200, delete: 202 },
    visible: ({ caller }, flavor) => canUse(caller, flavor),
    view,
    create: ({ cloud }, input) => newFlavor(cloud, input),
  }),
  route('listFlavorDetails', 'GET /flavors/detail', listDetails),
  route('listFlavorSpecs', 'GET /flavors/:id/os-extra_specs', (request) =>
    ok({ extra_specs: flavorOf(request).extra_specs }),
  ),
  route('setFlavorSpecs', 'POST /flavors/:id/os-extra_specs', setSpecs, ADMIN),
  route('unsetFlavorSpec', 'DELETE /flavors/:id/os-extra_specs/:key', unsetSpec, ADMIN),
  route('listFlavorAccess', 'GET /flavors/:id/os-flavor-access', listAccess, ADMIN),
  route('addFlavorAccess', 'POST /flavors/:id/action', (request) => setAccess(request, 'addTenantAccess', true), {
    ...ADMIN,
    action: 'addTenantAccess',
  }),
  route(
    'removeFlavorAccess',
    'POST /flavors/:id/action',
    (request) => setAccess(request, 'removeTenantAccess', false),
    { ...ADMIN, action: 'removeTenantAccess' },
  ),
];
