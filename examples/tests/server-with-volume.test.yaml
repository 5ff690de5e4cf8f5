template: ../server-with-volume.yaml
steps:
  - expect:
      properties:
        volume: { size: 1 }

  - name: the volume moves to a new server, even if the first detach fails
    parameters: { image: fedora }
    faults:
      - { kind: fail-detach, times: 1 }
    expect:
      plan: { server: replace, attachment: update, volume: keep }
      kept: [volume]

  - name: a rebuild keeps the server
    parameters: { image: cirros, image_update_policy: REBUILD }
    expect:
      kept: [server, volume]
