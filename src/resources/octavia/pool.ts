import { ignoreNotFound } from '../../openstack/errors.ts';
import type { ObjectContext } from '../../provider/context.ts';
import type { Problem } from '../../provider/resource-type.ts';
import { must, prop } from '../../provider/schema-builders.ts';
import {
  adminStateProp,
  balancerPart,
  descriptionProp,
  isBusy,
  nameProp,
  type Parent,
  whenBalancerIdle,
} from './balancer-parts.ts';
import { PROTOCOLS } from './listener.ts';
import { reference } from './references.ts';

export const pool = balancerPart({
  type: 'OS::Octavia::Pool',
  doc: 'A group of back-end members, and the way connections are shared among them.',
  properties: {
    listener: reference('octavia.listener', { doc: 'Listener whose default pool this becomes.' }),
    loadbalancer: reference('octavia.loadbalancer', { doc: 'Load balancer of a pool that has no listener.' }),
    protocol: prop.string({ required: true, constraints: [PROTOCOLS], doc: 'Protocol that members speak.' }),
    lb_algorithm: prop.string({
      required: true,
      updatable: true,
      constraints: [must.oneOf('ROUND_ROBIN', 'LEAST_CONNECTIONS', 'SOURCE_IP', 'SOURCE_IP_PORT')],
      doc: 'How a member is chosen for a new connection.',
    }),
    name: nameProp,
    description: descriptionProp,
    admin_state_up: adminStateProp,
    session_persistence: prop.mapOf(
      {
        type: prop.string({
          required: true,
          constraints: [must.oneOf('SOURCE_IP', 'HTTP_COOKIE', 'APP_COOKIE')],
          doc: 'What a client is recognised by.',
        }),
        cookie_name: prop.string({ doc: "The application's cookie, for APP_COOKIE." }),
      },
      { updatable: true, doc: 'Keeps each client with one member.' },
    ),
    tls_enabled: prop.boolean({ updatable: true, default: false, doc: 'Whether members are reached over TLS.' }),
  },
  attributes: {
    healthmonitor_id: { type: 'string', live: true, doc: 'Its health monitor.' },
    listeners: { type: 'string', live: true, doc: 'Listeners that use it, each as a map with an `id`.' },
    members: { type: 'list', live: true, doc: 'Its members, each as a map with an `id`.' },
  },
  parent: ({ listener, loadbalancer }) =>
    loadbalancer ? { kind: 'loadbalancer', id: loadbalancer } : { kind: 'listener', id: listener as string },
  api: {
    path: '/lbaas/pools',
    key: 'pool',
    fields: { listener: 'listener_id', loadbalancer: 'loadbalancer_id', session_persistence: { reset: null } },
    // Octavia keeps an old cookie name unless told otherwise, and before API version 2.18 it has no tls_enabled.
    body: (body, { properties: { session_persistence: persistence }, change }) =>
      change && body.session_persistence
        ? { ...body, session_persistence: { ...persistence, cookie_name: persistence?.cookie_name ?? null } }
        : { ...body, tls_enabled: change ? body.tls_enabled : body.tls_enabled || undefined },
  },
  validate({ session_persistence: persistence }, { has, known }) {
    const problems: Problem[] = [];
    const path = ['session_persistence', 'cookie_name'];
    if (!has('listener') && !has('loadbalancer'))
      problems.push({ message: 'a pool needs a listener or a loadbalancer' });
    if (persistence?.type === 'APP_COOKIE' && !persistence.cookie_name && known(...path)) {
      problems.push({ path: ['session_persistence'], message: 'APP_COOKIE persistence needs a cookie_name' });
    }
    if (persistence?.type === 'SOURCE_IP' && persistence.cookie_name) {
      problems.push({ path, message: 'SOURCE_IP persistence takes no cookie_name' });
    }
    return problems;
  },
  ordering: {
    holds: ({ listener }) => (listener ? [`default-pool:${listener}`] : []),
    stepAside: {
      downtime: 'the listener has no default pool until the new one is ready',
      release: (ctx, { listener }) => swapDefaultPool(ctx, listener as string, ctx.id, null),
      restore: (ctx, { listener }) => swapDefaultPool(ctx, listener as string, null, ctx.id),
    },
  },
});

/** A listener has one default pool, so the old one steps aside, members and all, for its replacement. */
function swapDefaultPool(
  ctx: ObjectContext,
  listenerId: string,
  from: string | null,
  to: string | null,
): Promise<void> {
  const octavia = ctx.cloud.service('octavia');
  const path = `/lbaas/listeners/${listenerId}`;
  const parent: Parent = { kind: 'listener', id: listenerId };
  return ctx.retry(
    `Octavia to change the default pool of listener ${listenerId}`,
    (error) => isBusy(error, 'update'),
    () =>
      whenBalancerIdle(ctx, parent, async () => {
        const live = await ignoreNotFound(octavia.get<{ listener: { default_pool_id: string | null } }>(path));
        if (live?.listener.default_pool_id === from) await octavia.put(path, { listener: { default_pool_id: to } });
      }),
  );
}
