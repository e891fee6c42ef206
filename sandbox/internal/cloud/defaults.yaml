# What Azure adds to a resource that does not have it, by type. "name[]" applies to each entry of a list, and "name?"
# only where the resource has that object. $guid, $created and $etag stand for the resource's own.
# TestRecordingsOfAzure holds this to real replies.

Microsoft.Resources/resourceGroups:
  properties: {provisioningState: Succeeded}

Microsoft.ManagedIdentity/userAssignedIdentities:
  tags: {}

Microsoft.Storage/storageAccounts:
  tags: {}
  sku: {tier: Standard}
  properties:
    allowCrossTenantReplication: false
    creationTime: $created
    encryption?:
      services: {blob: {lastEnabledTime: $created}, file: {lastEnabledTime: $created}}
    keyCreationTime: {key1: $created, key2: $created}
    networkAcls: {bypass: AzureServices, defaultAction: Allow, ipRules: [], virtualNetworkRules: []}
    privateEndpointConnections: []
    provisioningState: Succeeded
    statusOfPrimary: available
    supportsHttpsTrafficOnly: true

Microsoft.Storage/storageAccounts/blobServices/containers:
  etag: $etag
  properties:
    defaultEncryptionScope: $account-encryption-key
    deleted: false
    denyEncryptionScopeOverride: false
    hasImmutabilityPolicy: false
    hasLegalHold: false
    lastModifiedTime: $created
    leaseState: Available
    leaseStatus: Unlocked
    legalHold: {hasLegalHold: false, tags: []}
    remainingRetentionDays: 0

Microsoft.Network/virtualNetworks:
  properties:
    enableDdosProtection: false
    privateEndpointVNetPolicies: Disabled
    resourceGuid: $guid
    subnets: []
    subnets[]:
      etag: $etag
      type: Microsoft.Network/virtualNetworks/subnets
      properties: {delegations: [], privateEndpointNetworkPolicies: Disabled, privateLinkServiceNetworkPolicies: Enabled}
    virtualNetworkPeerings: []

Microsoft.Network/routeTables:
  properties: {disableBgpRoutePropagation: false, resourceGuid: $guid, routes: []}

Microsoft.Network/networkSecurityGroups:
  properties: {resourceGuid: $guid, securityRules: []}

Microsoft.Network/publicIPAddresses:
  sku: {tier: Regional}
  properties:
    ddosSettings: {protectionMode: VirtualNetworkInherited}
    idleTimeoutInMinutes: 4
    ipTags: []
    publicIPAddressVersion: IPv4
    resourceGuid: $guid

Microsoft.Network/natGateways:
  properties: {idleTimeoutInMinutes: 4, resourceGuid: $guid}

Microsoft.Network/loadBalancers:
  sku: {tier: Regional}
  properties:
    backendAddressPools: []
    frontendIPConfigurations[]:
      etag: $etag
      type: Microsoft.Network/loadBalancers/frontendIPConfigurations
      properties: {privateIPAllocationMethod: Dynamic}
    inboundNatPools: []
    inboundNatRules: []
    loadBalancingRules: []
    outboundRules: []
    probes: []
    resourceGuid: $guid

Microsoft.Network/networkInterfaces:
  properties:
    auxiliaryMode: None
    auxiliarySku: None
    defaultOutboundConnectivityEnabled: false
    disableTcpStateTracking: false
    dnsSettings: {dnsServers: [], appliedDnsServers: [], internalDomainNameSuffix: sandbox.internal.cloudapp.net}
    enableAcceleratedNetworking: false
    enableIPForwarding: false
    hostedWorkloads: []
    ipConfigurations[]:
      etag: $etag
      type: Microsoft.Network/networkInterfaces/ipConfigurations
      properties: {privateIPAddressVersion: IPv4}
    nicType: Standard
    resourceGuid: $guid
    tapConfigurations: []
    vnetEncryptionSupported: false

Microsoft.Compute/disks:
  properties: &disk
    encryption: {type: EncryptionAtRestWithPlatformKey}
    networkAccessPolicy: AllowAll
    publicNetworkAccess: Enabled
    timeCreated: $created

Microsoft.Compute/snapshots:
  sku: {name: Standard_LRS, tier: Standard}
  properties: {<<: *disk, diskState: Unattached, incremental: false}

Microsoft.Compute/virtualMachines:
  properties:
    osProfile: &osProfile {allowExtensionOperations: true, requireGuestProvisionSignal: true, secrets: []}
    storageProfile:
      dataDisks: []
      osDisk: {osType: Linux, caching: ReadWrite}
    timeCreated: $created

Microsoft.Compute/virtualMachineScaleSets:
  sku: {tier: Standard}
  properties:
    doNotRunExtensionsOnOverprovisionedVMs: false
    platformFaultDomainCount: 1
    singlePlacementGroup: true
    timeCreated: $created
    upgradePolicy:
      automaticOSUpgradePolicy?: {useRollingUpgradePolicy: false}
    virtualMachineProfile:
      timeCreated: $created
      osProfile: *osProfile
      networkProfile: &networkProfile
        networkInterfaceConfigurations[]:
          properties:
            disableTcpStateTracking: false
            dnsSettings: {dnsServers: []}
            enableAcceleratedNetworking: false
            ipConfigurations[]:
              properties: {privateIPAddressVersion: IPv4}

Microsoft.Compute/virtualMachineScaleSets/virtualMachines:
  sku: {tier: Standard}
  properties:
    modelDefinitionApplied: VirtualMachineScaleSet
    networkProfileConfiguration: *networkProfile
    osProfile: *osProfile
    storageProfile: {dataDisks: []}
    timeCreated: $created
