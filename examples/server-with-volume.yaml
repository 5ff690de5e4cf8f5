heat_template_version: 2021-04-16

description: >
  A server with a data volume. Bring it up again with another image and the volume keeps its data:
  under REBUILD it stays attached, and under REPLACE it moves to the new server before the old one goes.

parameters:
  image: { type: string, default: cirros }
  flavor: { type: string, default: m1.tiny }
  network: { type: string, default: private }
  volume_size: { type: number, default: 1, description: In GB. It can be raised later. }
  image_update_policy:
    type: string
    default: REPLACE
    constraints:
      - allowed_values: [REBUILD, REPLACE]

resources:
  server:
    type: OS::Nova::Server
    properties:
      image: { get_param: image }
      image_update_policy: { get_param: image_update_policy }
      flavor: { get_param: flavor }
      networks:
        - network: { get_param: network }

  volume:
    type: OS::Cinder::Volume
    properties:
      size: { get_param: volume_size }

  attachment:
    type: OS::Cinder::VolumeAttachment
    properties:
      instance_uuid: { get_resource: server }
      volume_id: { get_resource: volume }

outputs:
  server_id:
    value: { get_resource: server }
  volume_id:
    value: { get_resource: volume }
  address:
    value: { get_attr: [server, first_address] }
