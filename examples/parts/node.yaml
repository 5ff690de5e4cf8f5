heat_template_version: 2021-04-16

description: One node of cluster.yaml. Its address and its data outlive its server.

parameters:
  name: { type: string }
  image: { type: string }
  flavor: { type: string }
  network: { type: string }
  server_group: { type: string }

resources:
  port:
    type: OS::Neutron::Port
    properties:
      network: { get_param: network }

  server:
    type: OS::Nova::Server
    properties:
      name: { get_param: name }
      image: { get_param: image }
      flavor: { get_param: flavor }
      scheduler_hints: { group: { get_param: server_group } }
      networks:
        - port: { get_resource: port }

  data:
    type: OS::Cinder::Volume
    properties:
      size: 1

  attachment:
    type: OS::Cinder::VolumeAttachment
    properties:
      instance_uuid: { get_resource: server }
      volume_id: { get_resource: data }

outputs:
  address:
    value: { get_attr: [port, fixed_ips, 0, ip_address] }
