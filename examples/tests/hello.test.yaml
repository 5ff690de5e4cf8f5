template: ../hello.yaml
steps:
  - expect:
      plan: { server: create }
      outputs:
        address: { matches: '10\.0\.\d+\.\d+' }
