kubernetesVersion: 1.37.3
protect: false
api:
  allowedCIDRs: [198.18.0.0/24] # An example range: put your office's here.
controlPlane: {count: 1, size: Standard_D2s_v5}
nodePools:
  general: {count: 1, size: Standard_D2s_v5}
