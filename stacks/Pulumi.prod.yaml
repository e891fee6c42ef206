# yaml-language-server: $schema=schema.json
# Three control-plane nodes and six workers over three zones, with etcd and the CAs protected.
config:
  azure-native:location: swedencentral
  lazuli:cluster:
    kubernetesVersion: 1.37.3
    tags:
      environment: prod
    api:
      allowedCIDRs: [203.0.113.0/24] # An example range: put your own here.
    network:
      policy: true
    controlPlane:
      size: Standard_D4s_v5
      zones: [1, 2, 3]
    etcd:
      diskSizeGB: 256 # A disk's IOPS grow with its size.
    nodePools:
      general:
        size: Standard_D8s_v5
        count: 6
        zones: [1, 2, 3]
