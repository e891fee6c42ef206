# What the default class offers, for Kubernetes' external storage tests.
StorageClass: {FromExistingClassName: azure-disk}
SnapshotClass: {FromExistingClassName: azure-disk}
DriverInfo:
  Name: disk.csi.azure.com
  SupportedSizeRange: {Min: 1Gi}
  TopologyKeys: [topology.disk.csi.azure.com/zone]
  Capabilities:
    persistence: true
    block: true
    exec: true
    fsGroup: true
    multipods: true
    singleNodeVolume: true
    readWriteOncePod: true
    topology: true
    controllerExpansion: true
    nodeExpansion: true
    onlineExpansion: true
    snapshotDataSource: true
    pvcDataSource: true
