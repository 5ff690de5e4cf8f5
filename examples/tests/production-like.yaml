# `brazier sandbox capture` writes such a file from a real cloud.
settings:
  builtInObjects: false
  regions: [north-1]
  zones: [north-1a, north-1b]
  images: [ubuntu-24.04, debian-13]
  flavors:
    - { name: c2-r4, vcpus: 2, ram: 4096, disk: 20 }
  networks:
    - { name: ext-net, external: true, subnets: [{ cidr: 203.0.113.0/24 }] }
  quotas: { nova.instances: 2, neutron.floatingip: 1 }
