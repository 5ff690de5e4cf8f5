template: ../public-server.yaml
cloud: production-like.yaml
parameters: { image: ubuntu-24.04, flavor: c2-r4, external_network: ext-net }
steps:
  - expect:
      outputs:
        address: { matches: '203\.0\.113\.\d+' }

  - name: the cloud has no such image
    parameters: { image: cirros }
    expect:
      refused: no image

  - name: the addresses outlive a change of image
    parameters: { image: debian-13 }
    expect:
      kept: [port, floating_ip]
