name: prod
kubernetesVersion: 1.34.3
ssh: {publicKeys: ["ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA \"é\""]}
api:
  access: private
  extraSANs: [a.example, b.example]
  dns: [{zoneId: /subscriptions/5a4db0c5-0000-4000-8000-000000000001/resourceGroups/corp/providers/Microsoft.Network/dnsZones/corp.example}]
  authentication:
    jwt:
      - {issuerURL: "https://a.example", audiences: [a, b], groupsClaim: groups}
      - {issuerURL: "https://b.example", audiences: [c]}
controlPlane:
  image: "a:b:c:1.0.0"
  imagePlan: true
  apiServer: {extraArgs: {v: "2", event-ttl: 2h}}
  certificateLifetime: 90m
cloudConfig:
  rateLimit: {readQPS: 0.00005, readBurst: 2, writeQPS: 10000, writeBurst: 4}
  backoff: {retries: 5, delay: 70s}
  useInstanceMetadata: true
software: {containerd: 2.0.0, runc: 1.2.0, cniPlugins: 1.2.0}
mirrors:
  files: https://files.example
  registries: {quay.io: {endpoint: "https://q.example"}, docker.io: {endpoint: "https://d.example"}}
nodePools:
  plain: {image: "a:b:c:1.0.0"}
  full:
    image: "a:b:c:1.0.0"
    imagePlan: true
    trustedLaunch: true
    acceleratedNetworking: true
    zones: [1, 2]
    osDisk: {ephemeral: true}
    spot: {enabled: true, maxPrice: 0.25}
    dataDisks: {scratch: {lun: 0, sizeGB: 1, mountPath: /scratch}}
    extensions: {a: {publisher: a, type: b, version: "1.0", settings: {a: [1, "<"]}, protectedSettings: {b: c}}}
    keyVaultCertificates:
      - vaultId: /subscriptions/5a4db0c5-0000-4000-8000-000000000001/resourceGroups/corp/providers/Microsoft.KeyVault/vaults/corp
        urls: ["https://corp.vault.azure.net/secrets/a/00000000000000000000000000000000"]
