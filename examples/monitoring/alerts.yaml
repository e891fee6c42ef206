groups:
  - name: lazuli
    rules:
      - alert: ControlPlaneTargetDown
        expr: up{job=~"lazuli-node|etcd|kube-controller-manager|kube-scheduler"} == 0
        for: 10m
        labels: {severity: warning}
        annotations: {summary: "{{ $labels.job }} on {{ $labels.instance }} does not answer."}

      - alert: MemberUnwell
        expr: lazuli_member_healthy == 0
        for: 5m
        labels: {severity: critical}
        annotations: {summary: "etcd or the API server on {{ $labels.instance }} fails. Run lazuli status."}

      # Only etcd's leader knows the newest backup.
      - alert: EtcdBackupsStopped
        expr: time() - max(lazuli_backup_timestamp_seconds) > 2 * max(lazuli_backup_interval_seconds) + 300
        for: 5m
        labels: {severity: critical}
        annotations: {summary: "The newest backup of etcd is {{ $value | humanizeDuration }} old."}

      - alert: EtcdNearItsQuota
        expr: lazuli_etcd_database_bytes / lazuli_etcd_quota_bytes > 0.8
        for: 15m
        labels: {severity: warning}
        annotations: {summary: "etcd on {{ $labels.instance }} will soon refuse writes. Raise etcd.quotaGB."}

      - alert: EtcdDiskNearlyFull
        expr: lazuli_etcd_disk_free_bytes / lazuli_etcd_disk_bytes < 0.2
        for: 15m
        labels: {severity: warning}
        annotations: {summary: "The etcd disk of {{ $labels.instance }} is nearly full. Raise etcd.diskSizeGB."}

      - alert: EtcdDiskSlow
        expr: histogram_quantile(0.99, rate(etcd_disk_wal_fsync_duration_seconds_bucket[5m])) > 0.1
        for: 15m
        labels: {severity: warning}
        annotations: {summary: "etcd on {{ $labels.instance }} waits for its disk. On Azure a larger disk is faster."}

      # This suits the default lifetime of a year, of which a renewal always leaves more than eight months.
      - alert: CertificatesNotRenewed
        expr: lazuli_certificate_expiry_timestamp_seconds - time() < 60 * 86400
        for: 1h
        labels: {severity: warning}
        annotations: {summary: "A certificate on {{ $labels.instance }} expires in {{ $value | humanizeDuration }}."}

      - alert: WorkersMissing
        expr: max(lazuli_workers_missing) > 0
        for: 30m
        labels: {severity: warning}
        annotations: {summary: "The pools lack {{ $value }} workers. Run lazuli status."}

      - alert: WorkersKeepBreaking
        expr: sum(increase(lazuli_repairs_total[6h])) > 3
        labels: {severity: warning}
        annotations: {summary: "Several workers were replaced within six hours."}

      - alert: JoinsRefused
        expr: sum(increase(lazuli_joins_refused_total[10m])) > 0
        for: 20m
        labels: {severity: warning}
        annotations: {summary: "A machine keeps failing to join. See journalctl -u lazuli-node on the members."}
