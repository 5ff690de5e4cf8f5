heat_template_version: 2021-04-16

description: One server of load-balancer.yaml, and its place in the pool.

parameters:
  image: { type: string }
  flavor: { type: string }
  subnet: { type: string }
  security_group: { type: string }
  pool: { type: string }

resources:
  server:
    type: OS::Nova::Server
    properties:
      image: { get_param: image }
      flavor: { get_param: flavor }
      security_groups: [{ get_param: security_group }]
      networks:
        - subnet: { get_param: subnet }
      user_data_format: RAW
      user_data: |
        #cloud-config
        packages: [nginx]
        runcmd: [systemctl enable --now nginx]

  member:
    type: OS::Octavia::PoolMember
    properties:
      pool: { get_param: pool }
      subnet: { get_param: subnet }
      address: { get_attr: [server, first_address] }
      protocol_port: 80
