import type { Cloud, ServiceName } from '../../src/openstack/cloud.ts';

export interface FixedIp {
  readonly subnet_id: string;
  readonly ip_address: string;
}

/** An object as its service shows it. Only the fields that the checks look into have types. */
export interface Live {
  readonly [field: string]: unknown;
  readonly id: string;
  readonly fixed_ips: readonly FixedIp[];
  readonly device_owner: string;
}

/** Everything in the project, read through the services' APIs so that the same checks run on any cloud. */
export class LiveCloud {
  readonly #byKind = new Map<string, Live[]>();
  readonly #byId = new Map<string, Live>();

  static async read(cloud: Cloud): Promise<LiveCloud> {
    const live = new LiveCloud();
    const { projectId: project_id } = await cloud.identity();
    const list = async (service: ServiceName, path: string, key: string, parent?: string): Promise<Live[]> => {
      if (!(await cloud.has(service))) return [];
      const query = service === 'neutron' && !parent ? { project_id } : undefined;
      const microversion = service === 'nova' ? '2.47' : undefined;
      const items = await cloud.service(service).list<Live>(path, key, { query, microversion });
      return items.map((item) => live.#add(key, item, parent));
    };
    const neutron = (key: string): Promise<Live[]> => list('neutron', `/${key.replaceAll('_', '-')}`, key);
    const octavia = (key: string): Promise<Live[]> => list('octavia', `/lbaas/${key}`, key);

    for (const key of 'networks subnets ports routers security_groups security_group_rules trunks'.split(' '))
      await neutron(key);
    for (const { id, port_id } of await neutron('floatingips'))
      if (!port_id) await list('neutron', `/floatingips/${id}/port_forwardings`, 'port_forwardings', id);
    await list('nova', '/servers/detail', 'servers');
    await list('nova', '/os-keypairs', 'keypairs');
    await list('cinder', '/volumes/detail', 'volumes');
    await list('glance', '/images', 'images');
    if ((await octavia('loadbalancers')).length > 0) {
      for (const key of ['listeners', 'healthmonitors', 'l7policies']) await octavia(key);
      for (const { id } of await octavia('pools')) await list('octavia', `/lbaas/pools/${id}/members`, 'members', id);
    }
    for (const { id } of await list('designate', '/zones', 'zones'))
      await list('designate', `/zones/${id}/recordsets`, 'recordsets', id);
    return live;
  }

  get(id: unknown): Live | undefined {
    return this.#byId.get(String(id));
  }

  /** The objects of a kind that have these values. `parent` is the object whose path they are listed under. */
  where(kind: string, values: Readonly<Record<string, unknown>> = {}): Live[] {
    return (this.#byKind.get(kind) ?? []).filter((live) =>
      Object.entries(values).every(([field, value]) => live[field] === value),
    );
  }

  /** Without images, and without what Neutron makes by itself: DHCP ports, and the default security group. */
  *made(): Iterable<{ kind: string; live: Live }> {
    for (const [kind, objects] of this.#byKind) {
      for (const live of kind === 'images' ? [] : objects) {
        const isDefault =
          kind.startsWith('security_group') && (this.get(live.security_group_id) ?? live).name === 'default';
        if (!isDefault && !/^network:(dhcp|distributed)/.test(live.device_owner)) yield { kind, live };
      }
    }
  }

  #add(kind: string, item: Live, parent: string | undefined): Live {
    const keypair = item.keypair as Live | undefined;
    const live = keypair ? { ...keypair, id: String(keypair.name) } : { ...item, parent };
    this.#byKind.set(kind, [...(this.#byKind.get(kind) ?? []), live]);
    this.#byId.set(live.id, live);
    return live;
  }
}
