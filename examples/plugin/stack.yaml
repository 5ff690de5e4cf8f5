heat_template_version: 2021-04-16
description: A volume and a snapshot of it. It needs --plugin ./snapshot.ts.

parameters:
  label:
    type: string
    default: first

resources:
  volume:
    type: OS::Cinder::Volume
    properties:
      size: 2

  copy:
    type: Example::Cinder::Snapshot
    properties:
      volume: { get_resource: volume }
      name: { get_param: label }

outputs:
  size:
    value: { get_attr: [copy, size] }
