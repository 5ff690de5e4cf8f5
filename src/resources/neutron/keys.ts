import type { LinkView } from '../../provider/resource-type.ts';
import { canonicalAddress } from '../../runtime/ip.ts';

// The keys of hidden edges and of exclusive things. A key with an unknown part cannot match, so it is left out.

/** `KIND:PART:...` as a list of one, or of none. */
export const keyFor = (kind: string, ...parts: (string | number | undefined)[]): string[] =>
  parts.some((part) => part === undefined || part === '') ? [] : [[kind, ...parts].join(':')];

export const addressKey = (network: string, address: string): string =>
  `address:${network}:${canonicalAddress(address)}`;

export const addressKeys = (
  network: string | undefined,
  requests: readonly ({ readonly ip_address?: string } | undefined)[] = [],
): string[] => requests.flatMap((each) => (network && each?.ip_address ? [addressKey(network, each.ip_address)] : []));

export const subnetsOf = (network: string): string => `subnet-of:${network}`;

export const subnetKeys = (network: string | undefined): string[] => (network ? [subnetsOf(network)] : []);

/** Provided by whatever gives a router its way out. */
export const ANY_GATEWAY = 'router-gateway';

const ANY_INTERFACE = 'router-interface';
const interfaceOn = (network = 'unknown'): string => `${ANY_INTERFACE}:${network}`;

/** The network of a sibling subnet or port, if that is a sibling too: only then is it always spelled the same. */
function networkOf(view: LinkView, reference: string | undefined): string | undefined {
  const { network } = view.peer(reference)?.properties ?? {};
  return typeof network === 'string' && view.peer(network) ? network : undefined;
}

/** What an interface on this subnet or port provides. */
export const interfaceKeys = (view: LinkView, subnetOrPort: string | undefined): string[] => [
  ANY_INTERFACE,
  interfaceOn(networkOf(view, subnetOrPort)),
];

/** What a floating IP on this port needs: every gateway, and every interface that may be on the port's network. */
export function routerPathKeys(view: LinkView, port?: string): string[] {
  const network = networkOf(view, port);
  return [ANY_GATEWAY, ...(network ? [interfaceOn(network), interfaceOn()] : [ANY_INTERFACE])];
}
