# For a Prometheus in a cluster with controlPlane.metrics. Its service account must be able to list and watch nodes, and
# to get the non-resource URL /metrics.
rule_files: [alerts.yaml]

scrape_configs:
  - job_name: lazuli-node
    kubernetes_sd_configs: &members
      - role: node
        selectors: [{role: node, label: node-role.kubernetes.io/control-plane}]
    relabel_configs:
      - {source_labels: [__meta_kubernetes_node_address_InternalIP], target_label: __address__, replacement: "$1:6445"}

  - job_name: etcd
    kubernetes_sd_configs: *members
    relabel_configs:
      - {source_labels: [__meta_kubernetes_node_address_InternalIP], target_label: __address__, replacement: "$1:2381"}

  # These two sign their own certificates.
  - job_name: kube-controller-manager
    kubernetes_sd_configs: *members
    scheme: https
    tls_config: {insecure_skip_verify: true}
    authorization: {credentials_file: /var/run/secrets/kubernetes.io/serviceaccount/token}
    relabel_configs:
      - {source_labels: [__meta_kubernetes_node_address_InternalIP], target_label: __address__, replacement: "$1:10257"}

  - job_name: kube-scheduler
    kubernetes_sd_configs: *members
    scheme: https
    tls_config: {insecure_skip_verify: true}
    authorization: {credentials_file: /var/run/secrets/kubernetes.io/serviceaccount/token}
    relabel_configs:
      - {source_labels: [__meta_kubernetes_node_address_InternalIP], target_label: __address__, replacement: "$1:10259"}
