heat_template_version: 2021-04-16

description: Web servers behind an Octavia load balancer that has a floating IP. Change `count` to add or remove some.

parameters:
  count: { type: number, default: 2, constraints: [{ range: { min: 1, max: 50 } }] }
  image: { type: string, default: fedora }
  flavor: { type: string, default: m1.small }
  subnet: { type: string, default: private-subnet }
  external_network: { type: string, default: public }

resources:
  balancer:
    type: OS::Octavia::LoadBalancer
    properties:
      vip_subnet: { get_param: subnet }

  listener:
    type: OS::Octavia::Listener
    properties:
      loadbalancer: { get_resource: balancer }
      protocol: HTTP
      protocol_port: 80

  pool:
    type: OS::Octavia::Pool
    properties:
      listener: { get_resource: listener }
      protocol: HTTP
      lb_algorithm: ROUND_ROBIN

  monitor:
    type: OS::Octavia::HealthMonitor
    properties:
      pool: { get_resource: pool }
      type: HTTP
      delay: 5
      timeout: 3
      max_retries: 3

  floating_ip:
    type: OS::Neutron::FloatingIP
    properties:
      floating_network: { get_param: external_network }
      port_id: { get_attr: [balancer, vip_port_id] }

  security_group:
    type: OS::Neutron::SecurityGroup
    properties:
      rules:
        - { protocol: tcp, port_range_min: 80, port_range_max: 80 }

  servers:
    type: OS::Heat::ResourceGroup
    properties:
      count: { get_param: count }
      resource_def:
        type: parts/web-server.yaml
        properties:
          image: { get_param: image }
          flavor: { get_param: flavor }
          subnet: { get_param: subnet }
          security_group: { get_resource: security_group }
          pool: { get_resource: pool }

outputs:
  url:
    value:
      make_url: { scheme: http, host: { get_attr: [floating_ip, floating_ip_address] } }
