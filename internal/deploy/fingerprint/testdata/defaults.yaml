{name: prod, kubernetesVersion: 1.34.3, api: {access: private}}
