template: ../cluster.yaml
steps:
  - parameters: { count: 2 }
    expect:
      properties:
        nodes/1/server: { name: test-1 }

  - name: growing and changing the image keeps the data
    parameters: { count: 3, image: fedora }
    expect:
      plan: { nodes/2: create }
      kept: [nodes/0/data, nodes/0/port, nodes/1/data, nodes/1/port]
