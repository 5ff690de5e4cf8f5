import type { Cloud, ServiceName } from '../../src/openstack/cloud.ts';
import type { Clock } from '../../src/runtime/clock.ts';

type Made = { id: string } & Record<string, string>;

/** Makes objects through the services' APIs, as a person without a template would. */
export class ByHand {
  readonly #cloud: Cloud;
  readonly #clock: Clock;

  constructor(cloud: Cloud, clock: Clock) {
    this.#cloud = cloud;
    this.#clock = clock;
  }

  /** Waits long enough for the sandbox to finish what the request began. */
  async post(
    service: ServiceName,
    path: string,
    key: string | undefined,
    fields: object,
    microversion?: string,
  ): Promise<Made> {
    const reply = await this.#cloud
      .service(service)
      .post<Made>(path, key ? { [key]: fields } : fields, { microversion });
    await this.#clock.sleep(60_000);
    return (key ? reply[key] : reply) as Made;
  }

  neutron(kind: string, fields: object): Promise<Made> {
    return this.post('neutron', `/${kind.replaceAll('_', '-')}s`, kind, fields);
  }

  octavia(kind: string, fields: object, path = `/${kind}s`): Promise<Made> {
    return this.post('octavia', `/lbaas${path}`, kind, fields);
  }

  volume(fields: object): Promise<Made> {
    return this.post('cinder', '/volumes', 'volume', { size: 1, ...fields });
  }

  async server(name: string, fields: object): Promise<Made> {
    const server = { name, flavorRef: '1', imageRef: await this.idOf('glance', '/images', 'cirros'), ...fields };
    return this.post('nova', '/servers', 'server', server, '2.60');
  }

  async idOf(service: ServiceName, path: string, name: string): Promise<string> {
    const all = await this.#cloud.service(service).list<Made>(path, path.slice(1).replace('-', '_'));
    return all.find((each) => each.name === name)?.id as string;
  }

  async portOf(server: Made): Promise<Made> {
    const query = { device_id: server.id };
    return (await this.#cloud.service('neutron').list<Made>('/ports', 'ports', { query }))[0] as Made;
  }

  /** Two tiers behind a router and a load balancer, with a DNS name. */
  async shop() {
    const neutron = this.#cloud.service('neutron');
    const [external, image] = [
      await this.idOf('neutron', '/networks', 'public'),
      await this.idOf('glance', '/images', 'cirros'),
    ];
    const front = await this.neutron('network', { name: 'front', description: 'For the web tier' });
    const back = await this.neutron('network', { name: 'Back Café', mtu: 1400 });
    const frontNet = await this.neutron('subnet', {
      name: 'front',
      network_id: front.id,
      cidr: '10.1.0.0/24',
      ip_version: 4,
      dns_nameservers: ['192.0.2.53'],
    });
    const backNet = await this.neutron('subnet', {
      network_id: back.id,
      cidr: '10.2.0.0/24',
      ip_version: 4,
      gateway_ip: null,
      allocation_pools: [{ start: '10.2.0.10', end: '10.2.0.99' }],
    });
    const router = await this.neutron('router', { name: 'edge', external_gateway_info: { network_id: external } });
    await neutron.put(`/routers/${router.id}/add_router_interface`, { subnet_id: frontNet.id });
    await neutron.put(`/routers/${router.id}`, {
      router: { routes: [{ destination: '10.9.0.0/24', nexthop: '10.1.0.200' }] },
    });

    const [webGroup, dbGroup] = [
      await this.neutron('security_group', { name: 'web', description: 'web' }),
      await this.neutron('security_group', { name: 'db', description: 'The database' }),
    ] as [Made, Made];
    const allow = (group: string, port: number, more: object = {}) =>
      this.neutron('security_group_rule', {
        security_group_id: group,
        direction: 'ingress',
        protocol: 'tcp',
        port_range_min: port,
        port_range_max: port,
        ...more,
      });
    await allow(webGroup.id, 80, { remote_ip_prefix: '0.0.0.0/0' });
    await allow(webGroup.id, 9000, { remote_group_id: dbGroup.id });
    await allow(dbGroup.id, 5432, { remote_group_id: webGroup.id });
    await allow(await this.idOf('neutron', '/security-groups', 'default'), 22);

    const web = await this.server('web', {
      networks: [{ uuid: front.id }],
      security_groups: [{ name: 'web' }],
      tags: ['prod'],
      description: 'web',
      metadata: { get_param: 'no' },
    });
    const dbPort = await this.neutron('port', {
      name: 'db',
      network_id: back.id,
      security_groups: [dbGroup.id],
      fixed_ips: [{ ip_address: '10.2.0.5' }],
    });
    const root = await this.volume({ imageRef: image });
    const db = await this.server('db', {
      flavorRef: '2',
      imageRef: '',
      networks: [{ port: dbPort.id }],
      block_device_mapping_v2: [{ source_type: 'volume', destination_type: 'volume', uuid: root.id, boot_index: 0 }],
    });
    const data = await this.volume({ name: 'db-data', size: 2, metadata: { role: '' } });
    await this.post('nova', `/servers/${db.id}/os-volume_attachments`, 'volumeAttachment', { volumeId: data.id });
    const webPort = await this.portOf(web);
    await this.neutron('floatingip', { floating_network_id: external, port_id: webPort.id });

    const balancer = await this.octavia('loadbalancer', { name: 'shop', vip_subnet_id: frontNet.id });
    const listener = await this.octavia('listener', {
      name: 'http',
      loadbalancer_id: balancer.id,
      protocol: 'HTTP',
      protocol_port: 80,
    });
    const pool = await this.octavia('pool', {
      name: 'webs',
      listener_id: listener.id,
      protocol: 'HTTP',
      lb_algorithm: 'ROUND_ROBIN',
    });
    const address = (webPort.fixed_ips as unknown as Made[])[0]?.ip_address;
    await this.octavia('member', { address, protocol_port: 80, subnet_id: frontNet.id }, `/pools/${pool.id}/members`);
    await this.octavia('healthmonitor', { pool_id: pool.id, type: 'HTTP', delay: 5, timeout: 3, max_retries: 2 });
    const policy = await this.octavia('l7policy', { listener_id: listener.id, action: 'REJECT' }, '/l7policies');
    await this.octavia(
      'rule',
      { type: 'PATH', compare_type: 'STARTS_WITH', value: '/admin' },
      `/l7policies/${policy.id}/rules`,
    );
    const ip = await this.neutron('floatingip', { floating_network_id: external, port_id: balancer.vip_port_id });

    const zone = await this.post('designate', '/zones', undefined, {
      name: 'shop.example.',
      email: 'dns@shop.example',
    });
    const www = { name: 'www.shop.example.', type: 'A', records: [ip.floating_ip_address] };
    await this.post('designate', `/zones/${zone.id}/recordsets`, undefined, www);
    return { web, db, data, front, backNet, balancer };
  }
}
