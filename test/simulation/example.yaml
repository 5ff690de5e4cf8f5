heat_template_version: 2021-04-16

description: A server with a volume, a floating IP and a generated password, on a routed network of its own.

parameters:
  image: { type: string, default: cirros }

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
      external_gateway_info: { network: public }

  router_interface:
    type: OS::Neutron::RouterInterface
    properties:
      router: { get_resource: router }
      subnet: { get_resource: subnet }

  port:
    type: OS::Neutron::Port
    properties:
      network: { get_resource: network }
      fixed_ips: [{ subnet: { get_resource: subnet } }]

  floating_ip:
    type: OS::Neutron::FloatingIP
    depends_on: router_interface
    properties:
      floating_network: public
      port_id: { get_resource: port }

  password:
    type: OS::Heat::RandomString

  server:
    type: OS::Nova::Server
    properties:
      flavor: m1.tiny
      image: { get_param: image }
      image_update_policy: REPLACE
      metadata: { password: { get_attr: [password, value] } }
      networks: [{ port: { get_resource: port } }]

  volume:
    type: OS::Cinder::Volume
    properties:
      size: 1

  attachment:
    type: OS::Cinder::VolumeAttachment
    properties:
      instance_uuid: { get_resource: server }
      volume_id: { get_resource: volume }

outputs:
  address:
    value: { get_attr: [floating_ip, floating_ip_address] }
  password:
    value: { get_attr: [password, value] }
