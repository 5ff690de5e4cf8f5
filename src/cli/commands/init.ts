import type { Context } from '../context.ts';
import { writeNewFile } from '../files.ts';
import { strong } from '../render/text.ts';

const STARTER = `heat_template_version: 2021-04-16

description: A server on its own network, with a public address and a data volume.

# The defaults are the sandbox's names. On another cloud, pass yours with --parameter.
parameters:
  image:
    type: string
    default: cirros
  flavor:
    type: string
    default: m1.tiny
  public_network:
    type: string
    default: public
  ssh_from:
    type: string
    description: The addresses that may reach port 22. Put your own here.
    default: 192.0.2.0/24
    constraints:
      - custom_constraint: net_cidr

resources:
  network:
    type: OS::Neutron::Net

  subnet:
    type: OS::Neutron::Subnet
    properties:
      network: { get_resource: network }
      cidr: 10.10.0.0/24

  router:
    type: OS::Neutron::Router
    properties:
      external_gateway_info:
        network: { get_param: public_network }

  router_interface:
    type: OS::Neutron::RouterInterface
    properties:
      router: { get_resource: router }
      subnet: { get_resource: subnet }

  firewall:
    type: OS::Neutron::SecurityGroup
    properties:
      rules:
        - protocol: tcp
          port_range_min: 22
          port_range_max: 22
          remote_ip_prefix: { get_param: ssh_from }

  port:
    type: OS::Neutron::Port
    properties:
      network: { get_resource: network }
      fixed_ips:
        - subnet: { get_resource: subnet }
      security_groups:
        - { get_resource: firewall }

  server:
    type: OS::Nova::Server
    properties:
      image: { get_param: image }
      flavor: { get_param: flavor }
      networks:
        - port: { get_resource: port }

  address:
    type: OS::Neutron::FloatingIP
    properties:
      floating_network: { get_param: public_network }
      port_id: { get_resource: port }

  data:
    type: OS::Cinder::Volume
    properties:
      size: 1

  data_attachment:
    type: OS::Cinder::VolumeAttachment
    properties:
      instance_uuid: { get_resource: server }
      volume_id: { get_resource: data }

outputs:
  address:
    description: The server's public address.
    value: { get_attr: [address, floating_ip_address] }
`;

export async function init(context: Context, file = 'stack.yaml'): Promise<void> {
  writeNewFile(context, file, STARTER);
  const next = context.command('up', 'web', '-t', file);
  context.say(
    `Wrote ${file}. Try it with:\n  ${strong(next.includes('--os-cloud') ? next : `${next} --os-cloud sandbox`)}`,
  );
}
