import { type CloudError, ignoreNotFound } from '../../../openstack/errors.ts';
import { type FloatingIp, isRefusal, neutronApi } from '../../../openstack/neutron.ts';
import { type Context, type ObjectContext, ResourceFailure } from '../../../provider/context.ts';
import type { Ordering } from '../../../provider/ordering.ts';
import type { LeafType } from '../../../provider/resource-type.ts';
import { retryBriefly, retryRaces, withExplanation } from '../errors.ts';
import { unmarked } from '../fields.ts';
import { neutronClashes } from '../keys.ts';
import { DISASSOCIATED_NOTICE, floatingIpBinding } from './ordering.ts';

/** The port and address that a floating IP forwards to. */
export type Target = { readonly port_id: string; readonly fixed_ip_address?: string | null };

const NO_PORT = { port_id: null };

/** Neutron answers 404 when no router joins the port to the external network, although the floating IP exists. */
const lacksRouterPath = (error: unknown): error is CloudError =>
  isRefusal(error, 'ExternalGatewayForFloatingIPNotFound');

/**
 * Sends a request that points a floating IP at one of these ports. It retries briefly for a router path that another
 * stack may be making, and for a floating IP of this stack that is leaving the port.
 */
export function sendAssociation<T>(ctx: Context, ports: readonly string[], send: () => Promise<T>): Promise<T> {
  let isRetryable = false;
  return retryBriefly(
    ctx,
    `port ${ports[0]} to be ready for a floating IP`,
    () => isRetryable,
    async () => {
      try {
        return await send();
      } catch (error) {
        isRetryable = lacksRouterPath(error);
        if (lacksRouterPath(error))
          throw withExplanation(
            error,
            "A router needs an interface on the port's subnet and a gateway to that network.",
          );
        if (!isRefusal(error, 'FloatingIPPortAlreadyAssociated')) throw error;
        const holders = (
          await Promise.all(ports.map((port_id) => neutronApi(ctx.cloud).list('floatingip', { port_id })))
        ).flat();
        isRetryable = holders.every(({ id }) => ctx.peer(id));

        const names = holders.map(({ id, floating_ip_address }) => `${floating_ip_address} (${id})`);
        throw holders.length > 0 ? withExplanation(error, `The port has ${names.join(', ')}.`) : error;
      }
    },
  );
}

const point = (ctx: Context, floatingIp: string, target: Target | typeof NO_PORT): Promise<FloatingIp> =>
  retryRaces(ctx, () => neutronApi(ctx.cloud).update('floatingip', floatingIp, target));

export async function disassociate(ctx: Context, floatingIp: string): Promise<void> {
  await ignoreNotFound(point(ctx, floatingIp, NO_PORT));
}

/** Points the floating IP at the first of these targets that a router can reach. */
export function associate(ctx: Context, floatingIp: string, targets: readonly Target[]): Promise<FloatingIp> {
  const send = async ([target, ...others]: readonly Target[]): Promise<FloatingIp> => {
    try {
      return unmarked(await point(ctx, floatingIp, target ?? NO_PORT));
    } catch (error) {
      if (others.length > 0 && lacksRouterPath(error)) return send(others);
      throw error;
    }
  };
  return sendAssociation(
    ctx,
    targets.map(({ port_id }) => port_id),
    () => send(targets),
  );
}

/** The first IPv4 address of each of the server's ports, oldest port first. */
export async function targetsOn({ cloud }: Context, server: string): Promise<Target[]> {
  const ports = await neutronApi(cloud).list('port', { device_id: server });
  return ports
    .toSorted((a, b) => (a.created_at ?? '').localeCompare(b.created_at ?? ''))
    .flatMap(({ id, fixed_ips }) => {
      const address = fixed_ips.find(({ ip_address }) => !ip_address.includes(':'));
      return address ? [{ port_id: id, fixed_ip_address: address.ip_address }] : [];
    });
}

export async function requireTargetsOn(ctx: Context, server: string): Promise<Target[]> {
  const targets = await targetsOn(ctx, server);
  if (targets.length === 0) throw new ResourceFailure(`server ${server} has no port with an IPv4 address`);
  return targets;
}

/** For drift: the id of the server that the floating IP points at. */
export async function serverOf({ cloud }: Context, { port_id }: FloatingIp): Promise<string | null> {
  return (port_id && (await neutronApi(cloud).find('port', port_id))?.device_id) || null;
}

/** A floating IP that this association has pointed, or was about to point, at one of `ports`. */
type Link = { readonly floatingIp: string; readonly ports: readonly string[] };

export interface AssociationSpec<P> extends Required<Pick<Ordering<P>, 'holds' | 'needs'>> {
  floatingIp(ctx: Context, properties: P): Promise<string> | string;
  targets(ctx: Context, properties: P): Promise<readonly Target[]> | readonly Target[];
  /** Runs before the floating IP is associated with the port. */
  prepare?(ctx: Context, floatingIp: string, targets: readonly Target[]): Promise<void>;
}

type Lifecycle<P> = Required<
  Pick<LeafType<P, FloatingIp>, 'recover' | 'locate' | 'create' | 'ready' | 'update' | 'delete' | 'read' | 'ordering'>
>;

/** The lifecycle of a resource that is only the link between a floating IP and a port. */
export function associationLifecycle<P>(spec: AssociationSpec<P>): Lifecycle<P> {
  const recorded = (ctx: Context): Link[] | undefined => ctx.memo.get<Link[]>('links');

  /** Disassociates the floating IPs that still point at the recorded ports. Others have been moved by somebody else. */
  async function undo(ctx: Context, links: readonly Link[]): Promise<void> {
    for (const { floatingIp, ports } of links) {
      const { port_id } = (await neutronApi(ctx.cloud).find('floatingip', floatingIp)) ?? {};
      if (port_id && ports.includes(port_id)) await disassociate(ctx, floatingIp);
    }
  }

  /** The links in the memo. An adopted association has none there, so its link is derived from its properties. */
  async function linksOf(ctx: Context, properties: P): Promise<Link[]> {
    const fromProperties = async (): Promise<Link> => ({
      floatingIp: await spec.floatingIp(ctx, properties),
      ports: (await spec.targets(ctx, properties)).map(({ port_id }) => port_id),
    });
    return recorded(ctx) ?? [await fromProperties()];
  }

  async function link(ctx: ObjectContext, properties: P, earlier = recorded(ctx) ?? []): Promise<FloatingIp> {
    const floatingIp = await spec.floatingIp(ctx, properties);
    const targets = await spec.targets(ctx, properties);
    await undo(
      ctx,
      earlier.filter((each) => each.floatingIp !== floatingIp),
    );
    const formerPorts = earlier.flatMap((each) => (each.floatingIp === floatingIp ? each.ports : []));
    const ports = targets.map(({ port_id }) => port_id);
    await ctx.memo.set('links', [{ floatingIp, ports: [...new Set([...formerPorts, ...ports])] }]);
    await spec.prepare?.(ctx, floatingIp, targets);
    const live = await associate(ctx, floatingIp, targets);
    if (formerPorts.length > 0) await ctx.memo.set('links', [{ floatingIp, ports }]);
    return live;
  }

  async function unlink(ctx: ObjectContext, properties: P): Promise<void> {
    await undo(ctx, await linksOf(ctx, properties));
    await ctx.memo.set('links', []);
  }

  return {
    // `create` sends no request, so there is nothing to recover.
    recover: async () => [],
    async locate(ctx, properties) {
      const live = await neutronApi(ctx.cloud).find('floatingip', await spec.floatingIp(ctx, properties));
      const target = (await spec.targets(ctx, properties)).find(({ port_id }) => port_id === live?.port_id);
      return live && target ? [`${live.id}:${target.port_id}`] : [];
    },
    async create(ctx) {
      await ctx.memo.set('links', []);
      return ctx.physicalName;
    },
    ready: (ctx, properties) => link(ctx, properties),
    update: async (ctx, { before, after }) => link(ctx, after, await linksOf(ctx, before)),
    delete: unlink,
    ordering: {
      holds: spec.holds,
      clashes: neutronClashes,
      needs: spec.needs,
      boundTo: async (ctx, properties) => floatingIpBinding(ctx, (await linksOf(ctx, properties))[0]?.floatingIp),
      stepAside: {
        downtime: DISASSOCIATED_NOTICE,
        release: unlink,
        restore: async (ctx, properties) => void (await link(ctx, properties)),
      },
    },
    async read(ctx, properties) {
      const id = recorded(ctx)?.[0]?.floatingIp ?? (await spec.floatingIp(ctx, properties));
      const live = await neutronApi(ctx.cloud).find('floatingip', id);
      return live?.port_id ? unmarked(live) : undefined;
    },
  };
}

/** For drift: the port that the floating IP leads to, unless that port no longer has the address that it leads to. */
export async function reachedPort(
  { cloud }: Context,
  { port_id, fixed_ip_address }: FloatingIp,
): Promise<string | null> {
  const port = port_id ? await neutronApi(cloud).find('port', port_id) : undefined;
  return port?.fixed_ips.some(({ ip_address }) => ip_address === fixed_ip_address) ? port.id : null;
}
