# A right value for every setting. Not all of them go together. Of a block on several lines, a message shows the first key.
name: prod
kubernetesVersion: 1.37.3
nodeRelease: latest
protect: true
tags: {team: shop}
resourceGroup: platform
diskEncryptionSetId: /subscriptions/0/resourceGroups/corp/providers/Microsoft.Compute/diskEncryptionSets/keys
ssh:
  publicKeys: [ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA]
  allowedCIDRs: [10.1.0.0/24]
api:
  allowedCIDRs: [203.0.113.0/24]
  access: public
  privateAddress: 10.0.0.4
  dns:
    - zoneId: /subscriptions/0/resourceGroups/corp/providers/Microsoft.Network/dnsZones/example.com
      name: api.prod
  extraSANs: [api.example.com]
  authentication:
    jwt:
      - issuerURL: https://login.microsoftonline.com/TENANT/v2.0
        audiences: [CLIENT_ID]
        usernameClaim: sub
        groupsClaim: groups
        prefix: "oidc:"
        certificateAuthority: "-----BEGIN CERTIFICATE-----..."
network:
  cidr: 10.0.0.0/16
  controlPlaneSubnetCIDR: 10.0.0.0/24
  nodeSubnetCIDR: 10.0.128.0/17
  podCIDR: 10.244.0.0/14
  serviceCIDR: 10.96.0.0/16
  cni: overlay
  mtu: 1350
  policy: true
  ignorePolicies: false
  dnsServers: [10.1.0.4]
  egress: {type: natGateway}
  securityRules:
    monitoring:
      priority: 300
      nodes: workers
      direction: inbound
      access: allow
      protocol: tcp
      sources: [10.1.0.0/24]
      destinations: [10.0.0.0/16]
      ports: ["9100"]
  serviceEndpoints: [Microsoft.KeyVault]
  existing:
    controlPlaneSubnetId: /subscriptions/0/resourceGroups/corp/providers/Microsoft.Network/virtualNetworks/corp/subnets/control-plane
    nodeSubnetId: /subscriptions/0/resourceGroups/corp/providers/Microsoft.Network/virtualNetworks/corp/subnets/nodes
    routeTableId: /subscriptions/0/resourceGroups/corp/providers/Microsoft.Network/routeTables/corp
stateStore:
  allowedCIDRs: [203.0.113.0/24]
  allowedSubnetIds: [/subscriptions/0/resourceGroups/corp/providers/Microsoft.Network/virtualNetworks/corp/subnets/runners]
controlPlane:
  count: 3
  size: Standard_D4s_v5
  zones: [1, 2, 3]
  addresses: [10.0.0.5, 10.0.0.6, 10.0.0.7]
  image: &image Canonical:ubuntu-24_04-lts:server:latest
  imagePlan: false
  trustedLaunch: true
  acceleratedNetworking: true
  osDisk: &osDisk {sizeGB: 128, ephemeral: false}
  apiServer:
    extraArgs: {event-ttl: 2h}
    auditPolicy: {rules: [{level: Metadata}]}
  controllerManager: {extraArgs: {v: "2"}}
  scheduler: {extraArgs: {v: "2"}}
  certificateLifetime: 365d
  metrics: true
  allow: {tenantPods: false, systemPriorities: false, externalIPs: false}
etcd:
  diskSizeGB: 64
  quotaGB: 8
  extraArgs: {snapshot-count: "5000"}
  diskSKU: Premium_LRS
  backup: {every: 15m, keep: 7d}
  restoreFrom: {backup: 20261225T101500Z, attempt: 2}
nodePools:
  general:
    count: 3
    size: Standard_D4s_v5
    minCount: 1
    maxCount: 9
    zones: [1, 2, 3]
    os: linux
    windows: {version: 2022, adminPassword: Sixteen-characters-1, taint: true}
    image: *image
    imagePlan: false
    trustedLaunch: true
    acceleratedNetworking: true
    subnetCIDR: 10.0.4.0/22
    subnetId: /subscriptions/0/resourceGroups/corp/providers/Microsoft.Network/virtualNetworks/corp/subnets/batch
    labels: {team: shop}
    taints: ["dedicated=batch:NoSchedule"]
    osDisk: *osDisk
    kubelet: {maxPods: 110, config: {imageGCHighThresholdPercent: 90}}
    sysctls: {vm.max_map_count: "262144"}
    rollout: {maxSurge: "1", maxUnavailable: "0", drainTimeout: 15m}
    repair: {enabled: true, after: 10m}
    spot: {enabled: true, maxPrice: 0.25}
    dataDisks:
      scratch: {lun: 0, sizeGB: 256, mountPath: /mnt/scratch, sku: Premium_LRS}
    extensions:
      monitor:
        publisher: Microsoft.Azure.Monitor
        type: AzureMonitorLinuxAgent
        version: "1.0"
        settings: {key: value}
        protectedSettings: {key: value}
    keyVaultCertificates:
      - vaultId: /subscriptions/0/resourceGroups/corp/providers/Microsoft.KeyVault/vaults/corp
        urls: ["https://corp.vault.azure.net/secrets/web/0123456789abcdef0123456789abcdef"]
addons:
  metricsServer: {enabled: true}
  azureDisk: {enabled: true}
  snapshots: {enabled: true}
  clusterAutoscaler: {enabled: true, extraArgs: {scan-interval: 20s}}
  cilium:
    version: 1.19.6
    chart: cilium
    repository: https://helm.cilium.io
    namespace: kube-system
    values: {key: value}
  charts:
    shop: {chart: shop, repository: "https://charts.example.com", version: 1.2.3, namespace: shop, values: {key: value}}
workloadIdentity:
  enabled: true
  identities:
    reports: {namespace: shop, serviceAccount: reports}
containerRegistryIds: [/subscriptions/0/resourceGroups/corp/providers/Microsoft.ContainerRegistry/registries/shop]
proxy: {url: "http://proxy.corp:3128", noProxy: [.corp]}
trustedCAs: ["-----BEGIN CERTIFICATE-----..."]
volumes: {keepDeleted: 7d}
rotate: {admin: 1, secretsKey: 1, serviceAccountKey: 1, certificateAuthorities: 1}
cloudConfig:
  rateLimit: {readQPS: 10, readBurst: 100, writeQPS: 5, writeBurst: 50}
  backoff: {retries: 6, delay: 5s}
  useInstanceMetadata: false
software: {containerd: 2.3.4, runc: 1.4.3, cniPlugins: 1.9.1}
images:
  etcd: registry.k8s.io/etcd:v3.7.3
  cloudController: registry.example.com/azure-cloud-controller-manager:v1.37.6
  pause: registry.k8s.io/pause:3.10.2
  kubeRouter: registry.example.com/kube-router:v2.11.1
  diskDriver: registry.example.com/azuredisk-csi:v1.34.11
  csiProvisioner: registry.example.com/csi-provisioner:v6.3.0
  csiAttacher: registry.example.com/csi-attacher:v4.12.0
  csiResizer: registry.example.com/csi-resizer:v2.2.0
  csiSnapshotter: registry.example.com/csi-snapshotter:v8.6.0
  csiNodeDriverRegistrar: registry.example.com/csi-node-driver-registrar:v2.17.0
  snapshotController: registry.example.com/snapshot-controller:v8.6.0
  clusterAutoscaler: registry.example.com/cluster-autoscaler:v1.37.0
  metricsServer: registry.example.com/metrics-server:v0.9.0
mirrors:
  files: https://mirror.example.com/files
  registries:
    registry.k8s.io: {endpoint: "https://mirror.example.com"}
agent:
  binaries:
    linux-amd64:
      url: https://example.com/lazuli-node-linux-amd64
      sha256: 0123456789abcdef0123456789abcdef0123456789abcdef0123456789abcdef
