heat_template_version: 2021-04-16

description: >
  A PostgreSQL server that boots from a volume and is set up by cloud-init with a generated password.
  The volume outlives any replacement of the server, and `brazier snapshot` backs it up.

parameters:
  image: { type: string, default: fedora }
  flavor: { type: string, default: m1.small }
  network: { type: string, default: private }
  size:
    type: number
    default: 10
    description: Of the disk, in GB. It can be raised later.
    constraints: [{ range: { min: 5 } }]
  clients: { type: string, default: 10.0.0.0/8, description: The addresses that may connect. }

resources:
  password:
    type: OS::Heat::RandomString
    properties:
      length: 24

  setup:
    type: OS::Heat::CloudConfig
    properties:
      cloud_config:
        packages: [postgresql-server]
        runcmd:
          - postgresql-setup --initdb
          - echo "listen_addresses = '*'" >> /var/lib/pgsql/data/postgresql.conf
          - echo "host app app all scram-sha-256" >> /var/lib/pgsql/data/pg_hba.conf
          - systemctl enable --now postgresql
          - str_replace:
              template: sudo -u postgres psql -c "create user app password '$secret'" -c "create database app owner app"
              params:
                $secret: { get_attr: [password, value] }

  security_group:
    type: OS::Neutron::SecurityGroup
    properties:
      rules:
        - { protocol: tcp, port_range_min: 5432, port_range_max: 5432, remote_ip_prefix: { get_param: clients } }

  port:
    type: OS::Neutron::Port
    properties:
      network: { get_param: network }
      security_groups: [{ get_resource: security_group }]

  disk:
    type: OS::Cinder::Volume
    properties:
      image: { get_param: image }
      size: { get_param: size }

  server:
    type: OS::Nova::Server
    properties:
      flavor: { get_param: flavor }
      block_device_mapping_v2:
        - volume_id: { get_resource: disk }
      networks:
        - port: { get_resource: port }
      user_data_format: RAW
      user_data: { get_resource: setup }

outputs:
  url:
    value:
      make_url:
        scheme: postgresql
        username: app
        password: { get_attr: [password, value] }
        host: { get_attr: [port, fixed_ips, 0, ip_address] }
        path: /app
