import { looksLikeId } from '../../openstack/find.ts';
import type { FixedIp } from '../../openstack/neutron.ts';
import type { Context } from '../../provider/context.ts';
import { inDescription } from '../../provider/rest/rest-resource.ts';
import { canonicalAddress } from '../../runtime/ip.ts';
import { isJsonObject, type Json, type JsonObject } from '../../runtime/json.ts';

const textsIn = (value: unknown): string[] => {
  if (typeof value === 'string') return [value];
  return typeof value === 'object' && value !== null ? Object.values(value).flatMap(textsIn) : [];
};

/** The live value, with each address or DNS name written as `wanted` writes the same one. */
export function respelled(seen: unknown, wanted: unknown): unknown {
  const spellings = new Map(textsIn(wanted).map((text) => [canonicalAddress(text), text]));
  const respell = (value: unknown): unknown => {
    if (typeof value === 'string') return spellings.get(canonicalAddress(value)) ?? value;
    if (Array.isArray(value)) return value.map(respell);
    return isJsonObject(value)
      ? Object.fromEntries(Object.entries(value).map(([key, each]) => [key, respell(each)]))
      : value;
  };
  return respell(seen);
}

/** Observes a field that Neutron may return in another spelling. If the cloud lacks the field, nothing is compared. */
export const anySpelling = (name: string): { observe(live: object, properties: object): unknown } => ({
  observe: (live, properties) => {
    const wanted = (properties as JsonObject)[name];
    return name in live ? respelled((live as JsonObject)[name], wanted) : wanted;
  },
});

/** An id that templates leave empty to mean none. */
export const optionalId = (wire: string): { wire: string; send(id: string): string | undefined } => ({
  wire,
  send: (id) => id || undefined,
});

export type FixedIpRequest = { readonly subnet?: string; readonly ip_address?: string };

export const sendFixedIps = (requests: readonly FixedIpRequest[]): JsonObject[] =>
  requests.map(({ subnet, ip_address }) => ({ subnet_id: subnet || undefined, ip_address: ip_address || undefined }));

/** For drift: the requests that a live address satisfies, followed by the live addresses that satisfy none. */
export function observeFixedIps(live: readonly FixedIp[], requests: readonly FixedIpRequest[]): FixedIpRequest[] {
  const left = [...live];
  const take = ({ subnet, ip_address }: FixedIpRequest): boolean => {
    const index = left.findIndex(
      (each) =>
        (!subnet || each.subnet_id === subnet) && (!ip_address || each.ip_address === canonicalAddress(ip_address)),
    );
    return index >= 0 && left.splice(index, 1).length > 0;
  };
  // Match requests that name an address first, so that a request for any address does not take theirs.
  const met = requests.toSorted((a, b) => Number(!a.ip_address) - Number(!b.ip_address)).filter(take);
  // On a SLAAC subnet every port gets an address, unasked, that is made from its MAC address.
  const extra = left.filter(({ ip_address }) => !/ff:fe\w\w:\w+$/.test(ip_address));
  return [
    ...requests.filter((each) => met.includes(each)),
    ...extra.map(({ subnet_id, ip_address }) => ({ subnet: subnet_id, ip_address })),
  ];
}

/** Resolves a name to an id. An id is not looked up, because Neutron refuses a wrong id anyway. */
export const resolve = (ctx: Context, kind: string, nameOrId: string): Promise<string> | string =>
  looksLikeId(nameOrId) ? nameOrId : ctx.lookup(kind, nameOrId);

export async function securityGroupIds(ctx: Context, groups: readonly Json[]): Promise<string[]> {
  return [...new Set(await Promise.all(groups.map((group) => resolve(ctx, 'neutron.security_group', String(group)))))];
}

/** Removes the marker from an object that was read directly, so that an attribute can show it. */
export const unmarked = <T extends JsonObject>(live: T): T => ({ ...live, ...inDescription.hide?.(live) });

/** An RBAC policy makes an object look shared too, so only losing the flag is drift. */
export const sharedByFlag = {
  observe: (live: JsonObject, { shared }: { shared: boolean }): unknown => shared && live.shared,
};
