# yaml-language-server: $schema=schema.json
# For the local sandbox: make up.
config:
  azure-native:location: westeurope
  lazuli:cluster:
    kubernetesVersion: 1.37.3
    protect: false
    tags:
      environment: sandbox
    api:
      allowedCIDRs: [203.0.113.0/24] # Where "lazuli-sandbox exec" calls from.
    controlPlane:
      count: 3
      zones: [1, 2, 3]
    etcd:
      diskSizeGB: 8
    nodePools:
      general:
        count: 2
        zones: [1, 2] # A volume stays in its zone, so each zone needs a worker.
        labels:
          example.com/tier: general
        taints: ["example.com/rehearsal=true:PreferNoSchedule"]
    mirrors:
      files: https://mirror.sandbox.test/files
      registries:
        registry.k8s.io: {endpoint: "https://mirror.sandbox.test"}
        mcr.microsoft.com: {endpoint: "https://mirror.sandbox.test"}
encryptionsalt: v1:t/P0G/FgNH8=:v1:c7hfxdLCdeIxvUdC:pCBmi2VfmKqj+SZE9FaL+di1SlPOww==
