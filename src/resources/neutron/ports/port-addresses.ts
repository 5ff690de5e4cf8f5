import { ignoreNotFound } from '../../../openstack/errors.ts';
import { type FixedIp, isRefusal, neutronApi } from '../../../openstack/neutron.ts';
import type { Context, ObjectContext } from '../../../provider/context.ts';
import { describePort, retryBriefly, retryRaces, withExplanation } from '../errors.ts';
import { addressKey } from '../keys.ts';

const RELEASED = 'released-addresses';

/** Takes these addresses off the port, which lives on. */
export async function releaseAddresses(ctx: ObjectContext, isReleased: (address: string) => boolean): Promise<void> {
  const api = neutronApi(ctx.cloud);
  const port = await api.find('port', ctx.id);
  const leaving = port?.fixed_ips.filter(({ ip_address }) => isReleased(ip_address)) ?? [];
  if (!port || leaving.length === 0) return;
  await ctx.memo.set(RELEASED, [...(ctx.memo.get<FixedIp[]>(RELEASED) ?? []), ...leaving]);
  const fixed_ips = port.fixed_ips.filter((each) => !leaving.includes(each));
  await ignoreNotFound(retryRaces(ctx, () => api.update('port', ctx.id, { fixed_ips })));
}

export async function restoreAddresses(ctx: ObjectContext): Promise<void> {
  const released = ctx.memo.get<FixedIp[]>(RELEASED);
  if (!released) return;
  const api = neutronApi(ctx.cloud);
  const { fixed_ips: kept } = await api.get('port', ctx.id);
  const byAddress = new Map([...released, ...kept].map((each) => [each.ip_address, each]));
  await retryRaces(ctx, () => api.update('port', ctx.id, { fixed_ips: [...byAddress.values()] }));
  await ctx.memo.set(RELEASED, undefined);
}

/** Sends a request for these addresses. One that is taken names its holder, and is awaited if the stack may be moving it. */
export function sendAddressRequest<T>(
  ctx: Context,
  network_id: string,
  keys: readonly string[],
  send: () => Promise<T>,
): Promise<T> {
  let mayBeMoving = false;
  return retryBriefly(
    ctx,
    'another port of the stack to give up an address',
    () => mayBeMoving,
    async () => {
      mayBeMoving = false;
      try {
        return await send();
      } catch (error) {
        if (!isRefusal(error, 'IpAddressAlreadyAllocated', 'IpAddressInUse')) throw error;
        const holder = (await neutronApi(ctx.cloud).list('port', { network_id })).find(
          ({ id, fixed_ips }) =>
            id !== (ctx as ObjectContext).id &&
            fixed_ips.some(({ ip_address }) => keys.includes(addressKey(network_id, ip_address))),
        );
        mayBeMoving = keys.length > 0 && (!holder || ctx.peer(holder.id) !== undefined);
        throw holder ? withExplanation(error, `It is held by ${describePort(holder)}.`) : error;
      }
    },
  );
}
