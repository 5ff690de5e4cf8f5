heat_template_version: 2021-04-16

description: >
  A server that can be reached over SSH, on a routed network of its own. Its port is a resource,
  so both of its addresses stay the same when the server is replaced.

parameters:
  image: { type: string, default: cirros, constraints: [{ custom_constraint: glance.image }] }
  flavor: { type: string, default: m1.tiny, constraints: [{ custom_constraint: nova.flavor }] }
  external_network: { type: string, default: public }
  ssh_from:
    type: string
    default: 192.0.2.0/24
    description: The addresses that may connect.
    constraints: [{ custom_constraint: net_cidr }]

resources:
  network:
    type: OS::Neutron::Net

  subnet:
    type: OS::Neutron::Subnet
    properties:
      network: { get_resource: network }
      cidr: 10.20.0.0/24

  router:
    type: OS::Neutron::Router
    properties:
      external_gateway_info: { network: { get_param: external_network } }

  router_interface:
    type: OS::Neutron::RouterInterface
    properties:
      router: { get_resource: router }
      subnet: { get_resource: subnet }

  security_group:
    type: OS::Neutron::SecurityGroup
    properties:
      rules:
        - { protocol: icmp }
        - { protocol: tcp, port_range_min: 22, port_range_max: 22, remote_ip_prefix: { get_param: ssh_from } }

  port:
    type: OS::Neutron::Port
    properties:
      network: { get_resource: network }
      security_groups: [{ get_resource: security_group }]

  floating_ip:
    type: OS::Neutron::FloatingIP
    properties:
      floating_network: { get_param: external_network }
      port_id: { get_resource: port }

  key:
    type: OS::Nova::KeyPair
    properties:
      name: { list_join: ["-", [{ get_param: OS::stack_name }, key]] }
      save_private_key: true

  server:
    type: OS::Nova::Server
    properties:
      image: { get_param: image }
      flavor: { get_param: flavor }
      key_name: { get_resource: key }
      networks:
        - port: { get_resource: port }

outputs:
  address:
    value: { get_attr: [floating_ip, floating_ip_address] }
  private_key:
    description: Save it to a file that only you can read, and pass that to ssh -i.
    value: { get_attr: [key, private_key] }
