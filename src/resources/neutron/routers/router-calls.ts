import { ignoreNotFound, isNotFound } from '../../../openstack/errors.ts';
import { isRefusal, neutronApi, type Port } from '../../../openstack/neutron.ts';
import type { Context } from '../../../provider/context.ts';
import type { JsonObject } from '../../../runtime/json.ts';
import { isInUse, isRace, withBlockersNamed } from '../errors.ts';

/** The subnet or port of a router's interface. */
export type Attachment = { readonly subnet_id: string } | { readonly port_id: string };

export const routerLockKey = (id: string): string => `router:${id}`;

/**
 * Changes a router under its lock. The lock is released between tries, as the step that blocks this one may need it.
 */
export function changeRouter<T>(
  ctx: Context,
  id: string,
  what: string,
  isRetryable: (error: unknown) => boolean,
  call: () => Promise<T>,
): Promise<T> {
  return ctx.retry(`router ${id} to ${what}`, isRetryable, () => ctx.withLock(routerLockKey(id), call));
}

async function floatingIpsOf(ctx: Context, router_id: string): Promise<string[]> {
  const found = await neutronApi(ctx.cloud).list('floatingip', { router_id });
  return found.map(({ id, floating_ip_address }) => `floating IP ${floating_ip_address} (${id})`);
}

export async function findInterface(ctx: Context, router: string, to: Attachment): Promise<Port | undefined> {
  const ports = await neutronApi(ctx.cloud).list('port', { device_id: router });
  return ports.find(
    ({ id, device_owner, fixed_ips }) =>
      device_owner.includes('interface') &&
      ('port_id' in to ? id === to.port_id : fixed_ips.some(({ subnet_id }) => subnet_id === to.subnet_id)),
  );
}

export async function addInterface(ctx: Context, router: string, to: Attachment): Promise<void> {
  const call = (): Promise<unknown> => neutronApi(ctx.cloud).act('router', router, 'add_router_interface', to);
  await changeRouter(ctx, router, 'take the interface', isRace, call);
}

export async function ensureInterface(ctx: Context, router: string, to: Attachment): Promise<void> {
  if (!(await findInterface(ctx, router, to))) await addInterface(ctx, router, to);
}

/** Removes an interface, retrying while floating IPs or routes need it. A missing interface counts as removed. */
export async function removeInterface(ctx: Context, router: string, to: Attachment): Promise<void> {
  const remove = (): Promise<unknown> => neutronApi(ctx.cloud).act('router', router, 'remove_router_interface', to);
  const isRetryable = (error: unknown): boolean => isInUse(error) || isRefusal(error, 'PortNotFound');
  await changeRouter(ctx, router, 'let go of the interface', isRetryable, async () => {
    try {
      await withBlockersNamed(remove, () => floatingIpsOf(ctx, router));
    } catch (error) {
      // Some backends report PortNotFound about another port that is being deleted at the same time.
      const isStray = isRefusal(error, 'PortNotFound') && (await findInterface(ctx, router, to));
      if (isStray || !isNotFound(error)) throw error;
    }
  });
}

export async function setGateway(ctx: Context, router: string, external_gateway_info: JsonObject): Promise<void> {
  const call = (): Promise<unknown> => neutronApi(ctx.cloud).update('router', router, { external_gateway_info });
  await changeRouter(ctx, router, 'change its gateway', isRace, call);
}

/** Removes the gateway if it still leads to this network, once no floating IP needs it. */
export async function clearGateway(ctx: Context, router: string, network: string): Promise<void> {
  const api = neutronApi(ctx.cloud);
  await changeRouter(ctx, router, 'let go of its gateway', isInUse, async () => {
    if ((await api.find('router', router))?.external_gateway_info?.network_id !== network) return;
    const clear = (): Promise<unknown> => ignoreNotFound(api.update('router', router, { external_gateway_info: {} }));
    await withBlockersNamed(clear, () => floatingIpsOf(ctx, router));
  });
}
