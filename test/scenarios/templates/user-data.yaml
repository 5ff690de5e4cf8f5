heat_template_version: 2021-04-16
resources:
  script:
    type: OS::Heat::SoftwareConfig
    properties: { config: "#!/bin/sh\necho one\n" }
  settings:
    type: OS::Heat::CloudConfig
    properties:
      cloud_config: { packages: [nginx], write_files: [{ path: /etc/motd, content: "héllo\n" }] }
  bundle:
    type: OS::Heat::MultipartMime
    properties:
      parts:
        - config: { get_resource: settings }
        - { config: { get_resource: script }, filename: one.sh }
        - { config: "#!/bin/sh\necho twø\n", type: text }
  cfntools:
    type: OS::Nova::Server
    metadata: { role: web }
    properties:
      <<: &server { image: cirros, flavor: m1.tiny, networks: [{ allocate_network: none }] }
      user_data_format: HEAT_CFNTOOLS
      user_data: "#!/bin/sh\necho héllo\n"
  cfntools_empty:
    type: OS::Nova::Server
    properties:
      <<: *server
      user_data_format: HEAT_CFNTOOLS
      user_data: ""
  raw_bundle:
    type: OS::Nova::Server
    properties:
      <<: *server
      user_data_format: RAW
      user_data: { get_resource: bundle }
  config_bundle:
    type: OS::Nova::Server
    properties:
      <<: *server
      user_data_format: SOFTWARE_CONFIG
      user_data: { get_resource: bundle }
  config_script:
    type: OS::Nova::Server
    properties:
      <<: *server
      user_data_format: SOFTWARE_CONFIG
      user_data: { get_resource: script }
  config_empty:
    type: OS::Nova::Server
    properties:
      <<: *server
      user_data_format: SOFTWARE_CONFIG
      user_data: ""
