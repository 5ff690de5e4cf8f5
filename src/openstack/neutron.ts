import type { Cloud, RequestOptions } from './cloud.ts';
import { CloudError, ignoreNotFound, LookupError } from './errors.ts';

export type FixedIp = { readonly subnet_id: string; readonly ip_address: string };
export type Route = { readonly destination: string; readonly nexthop: string };

export type Network = {
  readonly id: string;
  readonly name: string;
  readonly project_id: string;
  readonly subnets: readonly string[];
  readonly port_security_enabled?: boolean;
};

export type Subnet = {
  readonly id: string;
  readonly network_id: string;
  readonly ip_version: number;
  readonly cidr: string;
  readonly allocation_pools: readonly { readonly start: string; readonly end: string }[];
};

export type Port = {
  readonly id: string;
  readonly name: string;
  readonly network_id: string;
  readonly device_id: string;
  readonly device_owner: string;
  readonly fixed_ips: readonly FixedIp[];
  readonly security_groups?: readonly string[];
  readonly created_at?: string;
};

export type Gateway = {
  readonly network_id: string;
  readonly enable_snat?: boolean;
  readonly external_fixed_ips?: readonly FixedIp[];
};

export type Router = {
  readonly id: string;
  readonly name: string;
  readonly routes: readonly Route[];
  readonly external_gateway_info: Gateway | null;
  readonly tags?: readonly string[];
  readonly revision_number?: number;
};

export type FloatingIp = {
  readonly id: string;
  readonly floating_ip_address: string;
  readonly floating_network_id: string;
  readonly port_id: string | null;
  readonly fixed_ip_address: string | null;
  readonly router_id: string | null;
};

/** What a security group rule lets through. */
export type Traffic = {
  readonly direction: string;
  readonly ethertype: string;
  readonly protocol?: string | null;
  readonly port_range_min?: number | null;
  readonly port_range_max?: number | null;
  readonly remote_ip_prefix?: string | null;
  readonly remote_group_id?: string | null;
  readonly remote_address_group_id?: string | null;
  readonly description?: string | null;
};

export type SecurityGroupRule = Traffic & { readonly id: string; readonly security_group_id: string };
export type SecurityGroup = { readonly id: string; readonly security_group_rules: readonly SecurityGroupRule[] };

interface Kinds {
  network: Network;
  subnet: Subnet;
  port: Port;
  router: Router;
  floatingip: FloatingIp;
  security_group: SecurityGroup;
  security_group_rule: SecurityGroupRule;
}

type Kind = keyof Kinds;

export interface NeutronApi {
  get<K extends Kind>(kind: K, id: string): Promise<Kinds[K]>;
  /** `undefined` if it is gone. */
  find<K extends Kind>(kind: K, id: string): Promise<Kinds[K] | undefined>;
  /** Those whose fields have these values. They are compared here too, as a cloud may ignore a filter. */
  list<K extends Kind>(kind: K, filter: Readonly<Record<string, string | boolean>>): Promise<Kinds[K][]>;
  update<K extends Kind>(kind: K, id: string, changes: object, options?: RequestOptions): Promise<Kinds[K]>;
  /** One of the calls under an object's own path: `add_router_interface`. */
  act(kind: Kind | 'trunk', id: string, action: string, body: object): Promise<unknown>;
  /** The cloud's one external network. Throws `LookupError` if it has none or several. */
  externalNetwork(): Promise<string>;
}

const collectionOf = (kind: string): string => `/${kind.replaceAll('_', '-')}s`;
const pathOf = (kind: string, id: string): string => `${collectionOf(kind)}/${encodeURIComponent(id)}`;

/** Whether Neutron refused with one of these error types. */
export const isRefusal = (error: unknown, ...types: string[]): error is CloudError =>
  error instanceof CloudError && types.includes(error.type ?? '');

export function neutronApi(cloud: Cloud): NeutronApi {
  const service = cloud.service('neutron');
  const api: NeutronApi = {
    get: async (kind, id) => (await service.get<Kinds>(pathOf(kind, id)))[kind],
    find: (kind, id) => ignoreNotFound(api.get(kind, id)),
    async list<K extends Kind>(kind: K, filter: Readonly<Record<string, string | boolean>>) {
      const listed = await service.list<Kinds[K]>(collectionOf(kind), `${kind}s`, { query: filter });
      return listed.filter((each: Record<string, unknown>) =>
        Object.entries(filter).every(([field, value]) => [each[field]].flat().includes(value)),
      );
    },
    update: async (kind, id, changes, options) =>
      (await service.put<Kinds>(pathOf(kind, id), { [kind]: changes }, options))[kind],
    act: (kind, id, action, body) => service.put(`${pathOf(kind, id)}/${action}`, body),
    async externalNetwork() {
      const found = await api.list('network', { 'router:external': true });
      if (found[0] && found.length === 1) return found[0].id;
      if (found.length === 0) throw new LookupError('missing', 'the cloud has no external network');
      const names = found.map(({ name, id }) => `${name} (${id})`).join(', ');
      throw new LookupError('ambiguous', `exactly one external network is needed, and the cloud has these: ${names}`);
    },
  };
  return api;
}
