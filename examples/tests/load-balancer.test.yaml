template: ../load-balancer.yaml
steps:
  - parameters: { count: 2 }
    expect:
      outputs:
        url: { matches: 'http://[\d.]+' }

  - name: shrinking keeps the public address
    parameters: { count: 1 }
    expect:
      plan: { servers/1: delete, balancer: keep }
      kept: [floating_ip, servers/0/server]
