heat_template_version: 2021-04-16

description: >
  A group of nodes, each a nested stack with a server and a data volume. Change `count` to grow or
  shrink it; a new image or flavor reaches one node at a time.

parameters:
  count: { type: number, default: 3, constraints: [{ range: { min: 1, max: 50 } }] }
  image: { type: string, default: cirros }
  flavor: { type: string, default: m1.tiny }
  network: { type: string, default: private }

resources:
  spread:
    type: OS::Nova::ServerGroup
    properties:
      policies: [soft-anti-affinity]

  nodes:
    type: OS::Heat::ResourceGroup
    update_policy:
      rolling_update: { max_batch_size: 1 }
    properties:
      count: { get_param: count }
      resource_def:
        type: parts/node.yaml
        properties:
          name: { list_join: ["-", [{ get_param: OS::stack_name }, "%index%"]] }
          image: { get_param: image }
          flavor: { get_param: flavor }
          network: { get_param: network }
          server_group: { get_resource: spread }

outputs:
  addresses:
    value: { get_attr: [nodes, address] }
