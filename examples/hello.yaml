heat_template_version: 2021-04-16

description: One server on the project's network.

resources:
  server:
    type: OS::Nova::Server
    properties:
      image: cirros
      flavor: m1.tiny
      networks:
        - network: private
      user_data_format: RAW
      user_data: |
        #!/bin/sh
        echo "Hello from Brazier" > /etc/motd

outputs:
  address:
    value: { get_attr: [server, networks, private, 0] }
