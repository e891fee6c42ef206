# yaml-language-server: $schema=schema.json
# One control-plane node and one worker: cheap, and down whenever either is.
# With a rollout it takes 6 cores of the quota standardDSv5Family, which a new subscription may have to ask for.
config:
  azure-native:location: swedencentral
  lazuli:cluster:
    kubernetesVersion: 1.37.3
    protect: false
    tags:
      environment: dev
    api:
      allowedCIDRs: [203.0.113.0/24] # An example range: put your own here.
    controlPlane:
      count: 1
      size: Standard_D2s_v5
      osDisk: {sizeGB: 32}
    etcd:
      diskSizeGB: 16
    nodePools:
      general:
        size: Standard_D2s_v5
        count: 1
        osDisk: {sizeGB: 64}
