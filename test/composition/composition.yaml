heat_template_version: 2018-08-31
resources:
  script:
    type: OS::Heat::SoftwareConfig
    properties:
      group: script
      config: "#!/bin/sh\necho hello\n"
      inputs: [{ name: a }, { name: n, type: Number, default: "5", replace_on_change: true }, { name: s, default: 7 }]
      outputs: [{ name: result }]
  structured:
    type: OS::Heat::StructuredConfig
    properties:
      config: { packages: [a, b] }
  cloud:
    type: OS::Heat::CloudConfig
    properties:
      cloud_config:
        users: [{ name: ann, groups: [a, b], lock: no }, default]
        runcmd: [[sh, -c, "echo a: b"], "reboot now", []]
        bootcmd: { mode: "0644", when: "2020-01-01", ratio: 1.0, none: null, "yes": "on", empty: "", deep: {} }
  inner:
    type: OS::Heat::MultipartMime
    properties:
      parts:
        - config: { get_resource: cloud }
        - { config: "#!/bin/sh\ntrue", filename: x-shellscript.sh }
  mime:
    type: OS::Heat::MultipartMime
    properties:
      parts:
        - { config: { get_resource: inner }, type: multipart }
        - { config: { get_resource: script }, subtype: x-shellscript, filename: run.sh }
        - { config: "größe\n", filename: größe.txt, subtype: plain }
  group:
    type: OS::Heat::ResourceGroup
    properties:
      count: 3
      removal_policies: [{ resource_list: [1, "10", "nobody"] }]
      resource_def:
        type: OS::Heat::Value
        properties: { value: { ip: "10.0.0.%index%", tags: [x, "%index%"] }, type: null }
  empty:
    type: OS::Heat::ResourceGroup
    properties: { count: 0, resource_def: { type: OS::Heat::None } }
  chain:
    type: OS::Heat::ResourceChain
    properties:
      resources: [OS::Heat::Value, OS::Heat::None, OS::Heat::Value]
      resource_properties: { value: { k: v } }
  scaled:
    type: OS::Heat::AutoScalingGroup
    properties:
      min_size: 1
      desired_capacity: 2
      max_size: 4
      resource: { type: OS::Heat::Value, properties: { value: { k: v } } }
  number: { type: OS::Heat::Value, properties: { type: number, value: "1.50" } }
  text: { type: OS::Heat::Value, properties: { type: string, value: 12 } }
  flag: { type: OS::Heat::Value, properties: { type: boolean, value: "True" } }
  test: { type: OS::Heat::TestResource }
  nothing: { type: OS::Heat::None, properties: { any: thing } }
outputs:
  script: { value: { get_attr: [script, config] } }
  script_inputs: { value: { get_attr: [script, show, inputs] } }
  script_outputs: { value: { get_attr: [script, show, outputs] } }
  structured: { value: { get_attr: [structured, config] } }
  cloud: { value: { get_attr: [cloud, config] } }
  mime: { value: { get_attr: [mime, config] } }
  group_path: { value: { get_attr: [group, value, tags, 1] } }
  group_map: { value: { get_attr: [group, attributes, value, ip] } }
  group_member: { value: { get_attr: [group, resource.2.value, ip] } }
  group_member_path: { value: { get_attr: [group, resource.3, value, ip] } }
  group_removed: { value: { get_attr: [group, removed_rsrc_list] } }
  group_names: { value: { yaql: { expression: $.data.keys().orderBy($), data: { get_attr: [group, refs_map] } } } }
  group_same_ref:
    {
      value:
        {
          yaql:
            {
              expression: "$.data[0] = $.data[1]",
              data: [{ get_attr: [group, refs, 1] }, { get_attr: [group, resource.2] }],
            },
        },
    }
  empty: { value: [{ get_attr: [empty, refs] }, { get_attr: [empty, refs_map] }, { get_attr: [empty, anything] }] }
  chain: { value: { get_attr: [chain, value, k] } }
  chain_map: { value: { get_attr: [chain, attributes, value] } }
  chain_member: { value: { get_attr: [chain, resource.2.value] } }
  scaled_size: { value: { get_attr: [scaled, current_size] } }
  scaled_list: { value: { get_attr: [scaled, outputs_list, value, k] } }
  scaled_member: { value: { get_attr: [scaled, resource.0.value] } }
  scaled_last: { value: { get_attr: [scaled, resource.-1, value] } }
  values: { value: [{ get_attr: [number, value] }, { get_attr: [text, value] }, { get_attr: [flag, value] }] }
  test: { value: { get_attr: [test, output] } }
  nothing: { value: { get_attr: [nothing, anything, at, all] } }
