template: ../database.yaml
steps:
  - expect:
      outputs:
        url: { matches: 'postgresql://app:\w{24}@[\d.]+/app' }

  - name: the disk grows in place
    parameters: { size: 20 }
    expect:
      plan: { disk: update, server: keep }
      kept: [disk, password]

  - name: a disk that is too small is refused
    parameters: { size: 1 }
    expect:
      refused: out of range
