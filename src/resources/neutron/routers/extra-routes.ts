import { hasStatus, ignoreNotFound } from '../../../openstack/errors.ts';
import { neutronApi, type Route, type Router } from '../../../openstack/neutron.ts';
import { type Context, type ObjectContext, ResourceFailure } from '../../../provider/context.ts';
import { type Draft, defineResource, type LeafType } from '../../../provider/resource-type.ts';
import { prop } from '../../../provider/schema-builders.ts';
import { canonicalAddress, contains, parseBlock } from '../../../runtime/ip.ts';
import { isRace } from '../errors.ts';
import { unmarked } from '../fields.ts';
import { interfaceKey, keyFor, routerGatewayKey } from '../keys.ts';
import * as common from '../schema.ts';
import { changeRouter } from './router-calls.ts';

/** Static routes of one router. */
interface Routes {
  readonly router: string;
  readonly routes: readonly Route[];
}

const nameOf = ({ destination, nexthop }: Route): string =>
  `${canonicalAddress(destination)} via ${canonicalAddress(nexthop)}`;
const isAmong = (routes: readonly Route[], route: Route): boolean =>
  routes.some((each) => nameOf(each) === nameOf(route));
const without = (routes: readonly Route[], others: readonly Route[]): Route[] =>
  routes.filter((each) => !isAmong(others, each));
const distinct = (routes: readonly Route[]): Route[] => [
  ...new Map(routes.map((each) => [nameOf(each), each])).values(),
];

/** Adds and removes routes without losing those that another writer sets meanwhile. */
async function rewrite(ctx: Context, id: string, wanted: readonly Route[], unwanted: readonly Route[]): Promise<void> {
  const api = neutronApi(ctx.cloud);
  const atomic = (await ctx.cloud.networkExtensions()).has('extraroute-atomic');
  await changeRouter(
    ctx,
    id,
    'change its routes',
    (error) => isRace(error) || hasStatus(error, 412),
    async () => {
      const { routes: present, revision_number } = await api.get('router', id);
      const adding = distinct(without(wanted, present));
      const removing = present.filter((route) => isAmong(unwanted, route));
      if (atomic) {
        if (adding.length > 0) await api.act('router', id, 'add_extraroutes', { router: { routes: adding } });
        if (removing.length > 0) await api.act('router', id, 'remove_extraroutes', { router: { routes: removing } });
      } else if (adding.length + removing.length > 0) {
        const headers =
          revision_number === undefined ? undefined : { 'if-match': `revision_number=${revision_number}` };
        await api.update('router', id, { routes: [...without(present, removing), ...adding] }, { headers });
      }
    },
  );
}

/** A route cannot carry a marker, so a resource owns a route only if the route was absent before it added it. */
async function requireAbsent(ctx: Context, { router, routes }: Routes): Promise<void> {
  if (routes.length === 0) return;
  const taken = (await neutronApi(ctx.cloud).get('router', router)).routes.filter((route) => isAmong(routes, route));
  if (taken.length > 0)
    throw new ResourceFailure(`router ${router} already has the route to ${taken.map(nameOf).join(', ')}`);
}

const owned = (ctx: Context, given: Routes): readonly Route[] => ctx.memo.get<Route[]>('routes') ?? given.routes;

/** Makes `wanted` the routes that this resource has on the router. */
async function converge(ctx: ObjectContext, given: Routes, wanted: readonly Route[]): Promise<void> {
  const before = owned(ctx, given);
  const fresh = without(wanted, before);
  await requireAbsent(ctx, { router: given.router, routes: fresh });
  if (fresh.length > 0) await ctx.memo.set('routes', [...before, ...fresh]);
  const changing = rewrite(ctx, given.router, wanted, without(before, wanted));
  await (wanted.length > 0 ? changing : ignoreNotFound(changing));
  await ctx.memo.set('routes', wanted);
}

const keysOf = (router: string | undefined, route: Draft<Route> | undefined): string[] =>
  route?.destination && route.nexthop ? keyFor('route', router, nameOf(route as Route)) : [];

/** The keys that this resource's live routes are bound to: for each, the interface that reaches its next hop. */
async function bindingsOf(ctx: Context, given: Routes): Promise<(readonly [Route, string])[]> {
  const api = neutronApi(ctx.cloud);
  const bindings: (readonly [Route, string])[] = [];
  for (const { network_id, fixed_ips, device_owner } of await api.list('port', { device_id: given.router })) {
    for (const { subnet_id } of fixed_ips) {
      const range = parseBlock((await api.find('subnet', subnet_id))?.cidr ?? '');
      for (const route of owned(ctx, given)) {
        const nexthop = parseBlock(route.nexthop);
        if (range && nexthop && device_owner.includes('interface') && contains(range, nexthop))
          bindings.push([route, interfaceKey(network_id, subnet_id, given.router)]);
      }
    }
  }
  return bindings;
}

type Lifecycle<P> = Pick<LeafType<P, Router>, 'recover' | 'locate' | 'create' | 'ready' | 'delete' | 'ordering'>;

function lifecycle<P>(routesOf: (properties: P) => Routes, idOf: (properties: P) => string): Lifecycle<P> {
  const draftOf = routesOf as (properties: unknown) => Draft<Routes>;
  const install = (ctx: ObjectContext, properties: P): Promise<void> =>
    converge(ctx, routesOf(properties), routesOf(properties).routes);
  return {
    // `create` sends no change, so there is nothing to recover.
    recover: async () => [],
    async locate(ctx, properties) {
      const { router, routes } = routesOf(properties);
      const present = (await readRouter(ctx, router))?.routes ?? [];
      return routes.length === 0 || routes.some((route) => isAmong(present, route)) ? [idOf(properties)] : [];
    },
    async create(ctx, properties) {
      await requireAbsent(ctx, routesOf(properties));
      return idOf(properties);
    },
    ready: install,

    delete: (ctx, properties) => converge(ctx, routesOf(properties), []),
    ordering: {
      holds(properties) {
        const { router: id, routes = [] } = draftOf(properties);
        return routes.flatMap((route) => keysOf(id, route));
      },
      needs: (properties) => [
        interfaceKey(undefined, undefined, draftOf(properties).router),
        routerGatewayKey(draftOf(properties).router),
      ],
      boundTo: async (ctx, properties) => (await bindingsOf(ctx, routesOf(properties))).map(([, key]) => key),
      stepAside: {
        downtime: 'the route is missing for a while',
        async release(ctx, properties, keys) {
          const given = routesOf(properties);
          const cutOff = (await bindingsOf(ctx, given)).flatMap(([route, key]) => (keys.includes(key) ? route : []));
          const isTaken = (route: Route): boolean => keysOf(given.router, route).some((key) => keys.includes(key));
          await converge(
            ctx,
            given,
            without(owned(ctx, given), cutOff).filter((route) => !isTaken(route)),
          );
        },
        restore: install,
      },
    },
  };
}

async function readRouter({ cloud }: Context, id: string): Promise<Router | undefined> {
  const router = await neutronApi(cloud).find('router', id);
  return router && unmarked(router);
}

const router = common.idOf('neutron.router', { required: true, doc: 'Router that gets the routes.' });

export const extraRouteSet = defineResource({
  type: 'OS::Neutron::ExtraRouteSet',
  borrowsId: true,
  doc: 'Static routes on a router. Its other routes are left alone.',
  service: 'neutron',
  extensions: ['extraroute-atomic'],
  properties: { router, routes: prop.listOf(common.route, { default: [], updatable: true, doc: 'The routes.' }) },

  ...lifecycle<Routes>(
    (given) => given,
    (given) => given.router,
  ),
  update: (ctx, { before, after }) => converge(ctx, before, after.routes),
  read: (ctx, given) => readRouter(ctx, given.router),
  observe: (live, { routes }) => ({ routes: routes.filter((route) => isAmong(live.routes, route)) }),
});

export const extraRoute = defineResource({
  type: 'OS::Neutron::ExtraRoute',
  doc: 'One static route on a router.',
  support: 'UNSUPPORTED',
  successor: 'OS::Neutron::ExtraRouteSet',
  service: 'neutron',
  extensions: ['extraroute'],
  properties: {
    router_id: router,
    destination: prop.string({ required: true, doc: 'CIDR that the route leads to.' }),
    nexthop: prop.string({ required: true, doc: 'Address to send its traffic to.' }),
  },

  ...lifecycle<Route & { readonly router_id: string }>(
    ({ router_id, destination, nexthop }) => ({ router: router_id, routes: [{ destination, nexthop }] }),
    ({ router_id, destination, nexthop }) => `${router_id}:${destination}:${nexthop}`,
  ),
  async read(ctx, { router_id, ...route }) {
    const live = await readRouter(ctx, router_id);
    return live && isAmong(live.routes, route) ? live : undefined;
  },
});
