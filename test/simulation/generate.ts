import type { Choices } from './dice.ts';
import { type ResourceSpec, TemplateBuilder } from './template-builder.ts';

/** Many objects of the stack, and strangers' too, have this as name and description. */
export const COMMON_NAME = 'web';

/** The name of each volume that a server is given at boot, and keeps until it is deleted. */
export const DISK = 'disk';

interface Lan {
  readonly network: ResourceSpec;
  readonly subnet: ResourceSpec;
  /** The first three bytes of its addresses. */
  readonly stem: string;
  /** Its ports can have floating IPs. */
  readonly floating: boolean;
}

/** What the resources of a template may refer to. */
interface Shared {
  readonly lans: readonly Lan[];
  readonly firewall?: ResourceSpec;
  readonly key?: ResourceSpec;
  readonly secret?: ResourceSpec;
}

/** Writes one template. Whatever the choices say, a healthy cloud accepts it. */
class Generator {
  readonly #choices: Choices;
  readonly #template: TemplateBuilder;

  constructor(choices: Choices, template: TemplateBuilder) {
    this.#choices = choices;
    this.#template = template;
  }

  #pick<T>(choice: string, options: readonly T[]): T {
    return this.#choices.pick(this.#template.prefix + choice, options);
  }

  #has(choice: string, tenths?: number): boolean {
    return this.#choices.has(this.#template.prefix + choice, tenths);
  }

  #includes(feature: string, tenths: number, index = 0): boolean {
    return this.#choices.allows(feature) && this.#has(`${feature}${index}`, tenths);
  }

  #label(choice: string): string | undefined {
    return this.#pick(choice, [COMMON_NAME, COMMON_NAME, 'db', undefined]);
  }

  /** A resource that is renamed is deleted and created, and so must hand over whatever only one can have. */
  #add(name: string, type: string, properties: Record<string, unknown>): ResourceSpec {
    return this.#template.add(this.#has(`${name} renamed`, 2) ? `new_${name}` : name, type, properties);
  }

  /**
   * OpenStack cannot swap a subnet for one that overlaps it while it has ports, nor a router under a floating IP. So each
   * new subnet has a new range, and only the first network has floating IPs and only the others get new routers.
   */
  #lan(index: number): Lan {
    const id = `lan${index}`;
    const network = this.#add(`${id}_net`, 'OS::Neutron::Net', {
      name: this.#label(`${id} name`),
      tags: this.#pick(`${id} tags`, [undefined, ['a'], ['a', 'b']]),
    });
    const stem = `10.${index + 1}.${this.#pick(`${id} range`, [0, 0, 0, 4]) + Number(network.name.startsWith('new'))}`;
    const subnet = this.#template.add(`${id}_subnet`, 'OS::Neutron::Subnet', {
      network,
      name: this.#label(`${id} subnet name`),
      cidr: `${stem}.0/24`,
      allocation_pools: [{ start: `${stem}.10`, end: `${stem}.99` }],
      dns_nameservers: this.#pick(`${id} dns`, [undefined, ['192.0.2.53']]),
    });
    const routed = this.#includes('router', 8, index);
    if (routed) {
      const add = index === 0 ? this.#template.add.bind(this.#template) : this.#add.bind(this);
      const properties = { name: this.#label(`${id} router name`), external_gateway_info: { network: 'public' } };
      const router = add(`${id}_router`, 'OS::Neutron::Router', properties);
      add(`${id}_interface`, 'OS::Neutron::RouterInterface', { router, subnet });
    }
    return { network, subnet, stem, floating: routed && index === 0 };
  }

  #firewall(): ResourceSpec {
    const rule = (port: number) => ({ protocol: 'tcp', port_range_min: port, port_range_max: port });
    const group = this.#add('firewall', 'OS::Neutron::SecurityGroup', {
      name: this.#label('firewall name'),
      description: this.#label('firewall description'),
      rules: this.#pick('firewall rules', [[], [22], [22, 80], [443]]).map(rule),
    });
    if (this.#has('rule', 4)) {
      const description = this.#label('rule description');
      const port = this.#pick('rule port', [8080, 8443]);
      this.#add('rule', 'OS::Neutron::SecurityGroupRule', { security_group: group, description, ...rule(port) });
    }
    return group;
  }

  #secret(): ResourceSpec {
    const secret = this.#add('secret', 'OS::Heat::RandomString', { length: this.#pick('secret length', [16, 16, 20]) });
    return this.#has('value') ? this.#add('value', 'OS::Heat::Value', { value: secret }) : secret;
  }

  #port(id: string, lan: Lan, { firewall }: Shared, host: number | undefined): ResourceSpec {
    const { network, subnet, stem } = lan;
    // The edge to the router's interface is a hidden one, which holds only within one template.
    const exposed = lan.floating && network.template === this.#template && this.#has(`${id} exposed`, 7);
    const ip_address = host !== undefined && this.#has(`${id} fixed`) ? `${stem}.${host}` : undefined;
    // A floating IP does not follow its port to another address.
    const name = exposed ? `${id}_port_${(ip_address ?? stem).replaceAll('.', '_')}` : `${id}_port`;
    const port = this.#add(name, 'OS::Neutron::Port', {
      network,
      name: this.#label(`${id} port name`),
      fixed_ips: [{ subnet, ip_address }],
      security_groups: firewall && this.#has(`${id} guarded`) ? [firewall] : undefined,
    });
    const floating = exposed && this.#pick(`${id} ip`, ['', 'direct', 'direct', 'associated', 'associated']);
    if (!floating) return port;
    const port_id = floating === 'direct' ? port : undefined;
    const floatingip_id = this.#add(`${id}_ip`, 'OS::Neutron::FloatingIP', { floating_network: 'public', port_id });
    if (!port_id) this.#add(`${id}_link`, 'OS::Neutron::FloatingIPAssociation', { floatingip_id, port_id: port });
    return port;
  }

  /** `host` is the last byte of an address that nothing else asks for. */
  #server(id: string, around: Shared, host: number | undefined): ResourceSpec {
    const lan = this.#pick(`${id} lan`, around.lans);
    const wiring = lan && this.#pick(`${id} wiring`, ['port', 'port', 'port', 'subnet', 'address', undefined]);
    let nic: object = { network: 'private' };
    if (wiring === 'port') nic = { port: this.#port(id, lan, around, host) };
    if (wiring === 'subnet') nic = { network: lan.network, subnet: lan.subnet };
    // Its edge to the subnet is a hidden one, which holds only within one template.
    if (wiring === 'address' && host && lan.network.template === this.#template)
      nic = { network: lan.network, fixed_ip: `${lan.stem}.${host + 5}` };
    const disk =
      this.#choices.allows('disk') &&
      this.#has(`${id} disk`, 8) &&
      this.#add(`${id}_disk`, 'OS::Cinder::Volume', { name: DISK, size: 1 });
    return this.#add(id, 'OS::Nova::Server', {
      name: this.#label(`${id} name`),
      flavor: this.#pick(`${id} flavor`, ['m1.tiny', 'm1.small']),
      image: this.#pick(`${id} image`, ['cirros', 'fedora']),
      image_update_policy: this.#pick(`${id} policy`, ['REBUILD', 'REPLACE', 'REPLACE']),
      key_name: this.#has(`${id} key`) ? around.key : undefined,
      metadata: around.secret && this.#has(`${id} secret`, 7) ? { secret: around.secret } : undefined,
      networks: [nic],
      block_device_mapping_v2: disk ? [{ volume_id: disk, boot_index: -1 }] : undefined,
    });
  }

  #volume(id: string, servers: readonly ResourceSpec[]): void {
    const labels = { name: this.#label(`${id} name`), description: this.#label(`${id} description`) };
    const volume_id = this.#add(id, 'OS::Cinder::Volume', { size: 1, ...labels });
    const instance_uuid = this.#has(`${id} attached`, 8) && this.#pick(`${id} server`, servers);
    if (instance_uuid) this.#add(`${id}_attachment`, 'OS::Cinder::VolumeAttachment', { instance_uuid, volume_id });
  }

  /** Returns the servers that the parent can refer to. `firstHost` is absent in a group, whose members are alike. */
  write(inherited: Shared, depth: number, firstHost?: number): ResourceSpec[] {
    const indexes = (feature: string, tenths: number[]) =>
      tenths.flatMap((each, index) => (this.#includes(feature, each, index) ? index : []));
    const lans = depth === 0 ? indexes('lan', [9, 3]).map((index) => this.#lan(index)) : inherited.lans;
    const key = () => ({
      name: this.#pick('key name', ['deploy', 'admin']),
      public_key: `ssh-ed25519 ${this.#pick('key material', ['AAAA', 'BBBB'])}`,
    });
    const around: Shared = {
      lans,
      firewall: depth === 0 && this.#includes('firewall', 7) ? this.#firewall() : inherited.firewall,
      key: depth === 0 && this.#includes('key', 6) ? this.#add('key', 'OS::Nova::KeyPair', key()) : inherited.key,
      secret: this.#includes('secret', depth === 0 ? 8 : 3) ? this.#secret() : inherited.secret,
    };
    const servers = indexes('server', depth === 0 ? [9, 2] : [7]).map((index) =>
      this.#server(`server${index}`, around, firstHost && firstHost + index),
    );
    if (depth < 2 && this.#includes('nested', depth === 0 ? 6 : 2)) {
      const generator = new Generator(this.#choices, this.#template.nest('nested'));
      servers.push(...generator.write(around, depth + 1, firstHost && firstHost + 10));
    }
    if (depth === 0 && this.#includes('group', 5)) {
      const policy = this.#has('rolling', 3) ? { rolling_update: { max_batch_size: 1 } } : undefined;
      new Generator(this.#choices, this.#template.nest('group', this.#pick('count', [0, 1, 2, 2, 3]), policy)).write(
        around,
        2,
      );
    }
    for (const index of indexes('volume', depth === 0 ? [8, 2] : [3])) this.#volume(`volume${index}`, servers);
    return servers;
  }
}

export function generate(choices: Choices): TemplateBuilder {
  const template = new TemplateBuilder();
  new Generator(choices, template).write({ lans: [] }, 0, 200);
  return template;
}
