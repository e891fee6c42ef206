package rig

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

const evidence = `tail -n 300 /var/log/lazuli/*
for unit in lazuli-node kubelet containerd; do echo "==> $unit <=="; journalctl --unit=$unit --lines=1000; done
for log in /var/log/pods/kube-system_*/*/*.log; do echo "==> $log <=="; tail -n 100 $log; done
for listing in 'nodes,pods --output=wide' 'events --sort-by=.lastTimestamp' 'nodes,volumeattachments,leases --output=yaml'; do
	timeout 10 kubectl --kubeconfig=/etc/kubernetes/super-admin.conf get --all-namespaces $listing
done 2>&1`

// keepEvidence writes each machine's logs to bin/failures. It leaves out whatever cannot be had.
func (s Sandbox) keepEvidence(t testing.TB) {
	var listed struct {
		Value []struct {
			Properties struct{ OSProfile struct{ ComputerName string } }
		}
	}
	resources, _ := s.ARM("GET", "/resources").Try()
	dir := filepath.Join(Checkout(), "bin", "failures", strings.ReplaceAll(t.Name(), "/", "-")+"-"+filepath.Base(s.Home))
	if json.Unmarshal([]byte(resources), &listed) != nil || os.MkdirAll(dir, 0o755) != nil {
		return
	}
	for _, each := range listed.Value {
		if machine := each.Properties.OSProfile.ComputerName; machine != "" {
			logs, _ := s.Shell(machine, evidence).Try()
			_ = os.WriteFile(filepath.Join(dir, machine+".txt"), []byte(logs), 0o600)
		}
	}
	_ = os.WriteFile(filepath.Join(dir, "resources.json"), []byte(resources), 0o600)
	t.Logf("the machines' logs are in %s", dir)
}
