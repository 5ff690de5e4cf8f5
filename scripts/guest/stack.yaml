heat_template_version: 2021-04-16
description: Two guests, one for each format in which Brazier wraps user data.

parameters:
  greeting: { type: string }

resources:
  handle: { type: OS::Heat::WaitConditionHandle }
  booted:
    type: OS::Heat::WaitCondition
    properties: { handle: { get_resource: handle }, timeout: 1500 }
  files:
    type: OS::Heat::CloudConfig
    properties:
      cloud_config:
        write_files: [{ path: /etc/motto, content: 'café: "<&>"', permissions: "0640" }]
  report:
    type: OS::Heat::SoftwareConfig
    properties:
      config:
        str_replace:
          params: { NOTIFY: { get_attr: [handle, curl_cli] } }
          template: |
            #!/bin/sh
            NOTIFY --data-binary "{\"id\": \"motto\", \"data\": \"$(stat -c %a /etc/motto) $(base64 /etc/motto)\"}"
  parts:
    type: OS::Heat::MultipartMime
    properties:
      parts: [{ config: { get_resource: files } }, { config: { get_resource: report } }]
  agent:
    type: OS::Nova::Server
    properties:
      name: agent
      image: fedora
      flavor: m1.tiny
      user_data_format: SOFTWARE_CONFIG
      user_data: { get_resource: parts }
  script:
    type: OS::Heat::SoftwareConfig
    properties:
      group: script
      inputs: [{ name: greeting }]
      outputs: [{ name: history }]
      config: |
        echo "$deploy_action $greeting" >> /root/history
        cp /root/history "$heat_outputs_path.history"
        hostname
  deployment:
    type: OS::Heat::SoftwareDeployment
    properties:
      server: { get_resource: agent }
      config: { get_resource: script }
      input_values: { greeting: { get_param: greeting } }

  cfn_handle: { type: AWS::CloudFormation::WaitConditionHandle }
  cfn_booted:
    type: AWS::CloudFormation::WaitCondition
    properties: { Handle: { get_resource: cfn_handle }, Timeout: 1500 }
  cfntools:
    type: OS::Nova::Server
    metadata: { role: web }
    properties:
      name: cfntools
      image: fedora
      flavor: m1.tiny
      admin_user: deployer
      user_data:
        str_replace:
          params: { HANDLE: { get_resource: cfn_handle } }
          # Without --id, cfn-signal would ask a metadata service for one.
          template: |
            #!/bin/sh
            /opt/aws/bin/cfn-signal --id guest --data "$(id -un deployer) $(cat /var/lib/heat-cfntools/cfn-init-data)" 'HANDLE'

outputs:
  motto: { value: { get_attr: [booted, data] } }
  hostname: { value: { get_attr: [deployment, deploy_stdout] } }
  history: { value: { get_attr: [deployment, history] } }
  cfntools: { value: { get_attr: [cfn_booted, Data] } }
