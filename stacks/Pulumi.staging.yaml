# yaml-language-server: $schema=schema.json
# The shape of prod on smaller machines.
config:
  azure-native:location: swedencentral
  lazuli:cluster:
    kubernetesVersion: 1.37.3
    tags:
      environment: staging
    api:
      allowedCIDRs: [203.0.113.0/24] # An example range: put your own here.
    network:
      policy: true
    controlPlane:
      size: Standard_D2s_v5
      zones: [1, 2, 3]
    nodePools:
      general:
        size: Standard_D2s_v5
        count: 3
        zones: [1, 2, 3]
