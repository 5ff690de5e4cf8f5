heat_template_version: 2021-04-16

parameters:
  image: { type: string }
  subnet: { type: string }
  size: { type: number }
  password: { type: string, hidden: true }

resources:
  server:
    type: OS::Nova::Server
    properties:
      image: { get_param: image }
      flavor: m1.small
      admin_pass: { get_param: password }
      networks:
        - subnet: { get_param: subnet }

  volume:
    type: OS::Cinder::Volume
    properties:
      size: { get_param: size }

  attachment:
    type: OS::Cinder::VolumeAttachment
    properties:
      instance_uuid: { get_resource: server }
      volume_id: { get_resource: volume }

outputs:
  address:
    value: { get_attr: [server, first_address] }
