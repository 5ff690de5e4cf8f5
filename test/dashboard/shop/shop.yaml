heat_template_version: 2021-04-16

description: A web shop with its own network, a database and a group of web servers.

parameter_groups:
  - label: Servers
    description: They all boot from one image.
    parameters: [image, flavor, web_count]
  - label: Database
    parameters: [db_size, db_password]

parameters:
  image:
    type: string
    label: Image
    default: cirros
    constraints:
      - custom_constraint: glance.image
  flavor:
    type: string
    label: Flavor
    default: m1.tiny
    constraints:
      - allowed_values: [m1.tiny, m1.small, m1.medium]
  web_count:
    type: number
    label: Web servers
    default: 12
    constraints:
      - range: { min: 1, max: 20 }
  db_size:
    type: number
    label: Size in GB
    description: It can be raised later, and never lowered.
    default: 10
  db_password:
    type: string
    label: Password
    hidden: true
    constraints:
      - length: { min: 8 }
  cidr:
    type: string
    default: 10.20.0.0/24
    immutable: true
    constraints:
      - custom_constraint: net_cidr

resources:
  network:
    type: OS::Neutron::Net

  subnet:
    type: OS::Neutron::Subnet
    properties:
      network: { get_resource: network }
      cidr: { get_param: cidr }

  router:
    type: OS::Neutron::Router
    properties:
      external_gateway_info: { network: public }

  uplink:
    type: OS::Neutron::RouterInterface
    properties:
      router: { get_resource: router }
      subnet: { get_resource: subnet }

  firewall:
    type: OS::Neutron::SecurityGroup
    properties:
      rules:
        - { protocol: tcp, port_range_min: 443, port_range_max: 443 }

  database:
    type: parts/database.yaml
    properties:
      image: { get_param: image }
      subnet: { get_resource: subnet }
      size: { get_param: db_size }
      password: { get_param: db_password }

  web:
    type: OS::Heat::ResourceGroup
    depends_on: uplink
    properties:
      count: { get_param: web_count }
      resource_def:
        type: OS::Nova::Server
        properties:
          name: shop-web-%index%
          image: { get_param: image }
          flavor: { get_param: flavor }
          security_groups: [{ get_resource: firewall }]
          networks:
            - subnet: { get_resource: subnet }

  inventory:
    type: OS::Heat::Value
    properties:
      value:
        web: { get_attr: [web, first_address] }
        database: { get_attr: [database, address] }

outputs:
  addresses:
    description: Where the servers are.
    value: { get_attr: [inventory, value] }
  password:
    value: { get_param: db_password }
