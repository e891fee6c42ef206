package e2e_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	"github.com/lazuli-k8s/lazuli/internal/node/kube"
	"github.com/lazuli-k8s/lazuli/tests/internal/rig"
)

func machinePath(node corev1.Node) string {
	return strings.TrimPrefix(node.Spec.ProviderID, "azure://")
}

// awaitPrinted waits until a command succeeds and prints the text.
func awaitPrinted(t *testing.T, limit time.Duration, command rig.Command, text string) {
	t.Helper()
	rig.Eventually(t, limit, func() error {
		printed, err := command.Try()
		if err == nil && !strings.Contains(printed, text) {
			return fmt.Errorf("%q is not in:\n%s", text, printed)
		}
		return err
	})
}

func (c cluster) relabel(t *testing.T) {
	workers := rig.Names(c.Nodes(t, general))
	before := c.processes(t, workers...)
	c.Kubectl("label", "node/"+workers[0], "--overwrite", "own=kept").Must(t)
	c.up(t, "nodePools: {general: {labels: {example.com/tier: null, team: shop}, taints: ['team=shop:PreferNoSchedule']}}")
	require.NoError(t, c.CheckNodes(t, "team=shop,!example.com/tier", 2))
	require.NoError(t, c.CheckNodes(t, "own=kept", 1))
	for _, node := range c.Nodes(t, general) {
		assert.Equal(t, []corev1.Taint{{Key: "team", Value: "shop", Effect: "PreferNoSchedule"}}, node.Spec.Taints)
	}
	assert.Equal(t, before, c.processes(t, workers...))
}

func (c cluster) undergoMaintenance(t *testing.T) {
	for i, action := range []string{"redeploy", "performMaintenance"} {
		c.during(t, action, outagesAllowed, func(t *testing.T) {
			node := c.Nodes(t, general)[i]
			drained, before := c.expectDrained(t, node.Name), c.processes(t, node.Name)
			c.ARM("POST", machinePath(node)+"/"+action).Must(t)
			c.Kubectl("wait", "--for=condition="+string(kube.InMaintenance), "node/"+node.Name).Must(t)
			// Sooner than the notice runs out.
			rig.Eventually(t, 5*time.Minute, func() error {
				if now := c.Nodes(t, general)[i]; kube.IsClosed(&now) || kube.Condition(&now, kube.InMaintenance).Status != "" {
					return fmt.Errorf("%s is still in maintenance", node.Name)
				}
				return c.CheckNodes(t, general, 2)
			})
			drained()
			assert.NotEqual(t, before, c.processes(t, node.Name))
		})
	}
	c.awaitStatus(t, "")

	// The sandbox's image leaves logind off.
	worker := rig.Names(c.Nodes(t, general))[0]
	c.Shell(worker, "systemctl unmask systemd-logind && systemctl start systemd-logind && systemctl restart kubelet").Must(t)
	awaitPrinted(t, time.Minute, c.Shell(worker, "systemd-inhibit --list"), "kubelet")
	assert.Equal(t, "on='0'\n", c.Shell(worker, "apt-config shell on APT::Periodic::Enable").Must(t))
}

func (c cluster) refillThroughACorruptDownload(t *testing.T) {
	c.up(t, "nodePools: {general: {labels: {team: shop}, repair: {enabled: false}}}")
	c.Command("fault", "--corrupt", "/kubelet$").Must(t)
	before := c.Nodes(t, general)
	c.ARM("DELETE", machinePath(before[1])).Must(t)
	c.awaitStatus(t, "pool general has 1 of 2 workers Ready")
	failure := c.Up().MustFail(t)
	assert.Contains(t, failure, "warning: pool general has 1 of 2 workers Ready")
	assert.Contains(t, failure, "wrong checksum")

	c.Command("fault").Must(t)
	rig.Eventually(t, 7*time.Minute, func() error { return c.CheckNodes(t, general+",team=shop", 2) })
	added := c.Nodes(t, general)[1]
	require.NotContains(t, rig.Names(before), added.Name)
	assert.Equal(t, before[0].Spec.Taints, added.Spec.Taints)
	awaitPrinted(t, time.Minute, c.Shell(added.Name, "systemctl is-enabled lazuli-boot || true"), "disabled")
	c.awaitStatus(t, "")
	c.Up().Must(t)
	c.checkSettled(t, 3, 2)
}

func (c cluster) repairAWorker(t *testing.T) {
	c.up(t, "nodePools: {general: {repair: {enabled: true, after: 2m}}}")
	broken := rig.Names(c.Nodes(t, general))[0]
	c.during(t, "a kubelet stays down", outagesAllowed, func(t *testing.T) {
		c.Shell(broken, "systemctl stop lazuli-node kubelet").Must(t)
		c.awaitStatus(t, broken+" is not Ready")
		awaitPrinted(t, 6*time.Minute, c.Kubectl("get", "events", "--field-selector=reason=Repairing"), broken)
		awaitPrinted(t, 5*time.Minute, c.Lazuli("status"), "1 in the last day: "+broken+" was not Ready")
	})
	working := slices.DeleteFunc(rig.Names(c.Nodes(t, general)), func(name string) bool { return name == broken })
	assert.Len(t, working, 2)
}

func (c cluster) scrapeMembers(t *testing.T) {
	c.Apply(t, `{apiVersion: v1, kind: Pod, metadata: {name: scraper}, spec: {terminationGracePeriodSeconds: 0,
		containers: [{name: idle, image: busybox, command: [sleep, "3600"]}]}}`)
	c.Kubectl("wait", "--for=condition=Ready", "--timeout=2m", "pod/scraper").Must(t)
	inPod := func(args ...string) rig.Command {
		return c.Kubectl(append([]string{"exec", "scraper", "--"}, args...)...)
	}
	c.Apply(t, `{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRoleBinding, metadata: {name: scraper},
		roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: "system:monitoring"},
		subjects: [{kind: ServiceAccount, name: default, namespace: default}]}`)
	token, worker := strings.TrimSpace(c.Kubectl("create", "token", "default").Must(t)), rig.Names(c.Nodes(t, general))[0]
	var ofAgents string
	for _, address := range []string{"10.0.0.5", "10.0.0.6", "10.0.0.7"} {
		assert.Contains(t, inPod("wget", "-qO-", "http://"+address+":2381/metrics").Must(t), "etcd_disk_wal_fsync_duration_seconds_bucket")
		ofAgents += inPod("wget", "-qO-", "http://"+address+":6445/metrics").Must(t)
		for _, port := range []string{"10257", "10259"} {
			// The pod's wget has no TLS.
			inPod("nc", "-w3", address, port, "-e", "true").Must(t)
			call := "curl -sSfk https://" + address + ":" + port + "/metrics"
			assert.Contains(t, c.Shell(worker, call).MustFail(t), "403")
			assert.Contains(t, c.Shell(worker, call+" -H 'Authorization: Bearer "+token+"'").Must(t), "leader_election_master_status")
		}
	}
	for _, metric := range []string{"backup_timestamp_seconds", "certificate_expiry_timestamp_seconds", "etcd_database_bytes", "member_healthy"} {
		assert.Regexp(t, "\nlazuli_"+metric+" [1-9]", ofAgents)
	}
	assert.Regexp(t, "\nlazuli_joins_admitted_total [12]", ofAgents)
}

func (c cluster) fillADisk(t *testing.T) {
	member := members(3)[1]
	c.during(t, "it is named, and its data stays", outagesAllowed, func(t *testing.T) {
		c.Shell(member, "fallocate --length 7G /var/lib/etcd/most || true").Must(t)
		c.awaitStatus(t, "the etcd disk of "+member+" is ")
		c.Shell(member, "fallocate --length 7G /var/lib/etcd/rest || true").Must(t)
		c.ARM("POST", vmPath(member)+"/restart").Must(t)
		c.awaitStatus(t, member+" reports: the etcd disk at /var/lib/etcd is full")
		assert.Regexp(t, member+" failed at step .*the etcd disk at /var/lib/etcd is full", c.Up().MustFail(t))
		c.Shell(member, "rm /var/lib/etcd/most /var/lib/etcd/rest").Must(t)
		c.Up().Must(t)
	})
	assert.NotContains(t, c.Shell(member, "ls /var/lib/etcd").Must(t), "data.removed")
	c.checkSettled(t, 3, 2)
}

func (c cluster) reachTheQuota(t *testing.T) {
	first := members(1)[0]
	alarms := c.Shell(first, "etcdctl alarm list")
	c.up(t, "etcd: {quotaGB: 1}")
	rig.Step(t, "status and up name it", func(t *testing.T) {
		c.Shell(first, `head -c 1400000 /dev/zero | tr '\0' x >/tmp/value
			for i in $(seq 2000); do
				etcdctl put /ballast/$i </tmp/value >/dev/null || etcdctl alarm list | { ! grep -q NOSPACE; } || break
			done`).Must(t)
		require.Contains(t, alarms.Must(t), "NOSPACE")
		c.awaitStatus(t, "its database has reached its quota")
		assert.Regexp(t, `failed at step "wait until etcd takes writes": .*raise etcd.quotaGB`, c.Up().MustFail(t))
	})
	rig.Step(t, "a larger quota ends it", func(t *testing.T) {
		c.up(t, "etcd: {quotaGB: 2}")
		assert.Empty(t, alarms.Must(t))
	})
	rig.Step(t, "so does deleting, with no Pulumi", func(t *testing.T) {
		c.Shell(first, "etcdctl del --prefix /ballast/").Must(t)
		require.Contains(t, c.Shell(first, rig.CallEtcd+
			`/v3/maintenance/alarm -d '{"action": "ACTIVATE", "memberID": "1", "alarm": "NOSPACE"}'`).Must(t), "NOSPACE")
		rig.Eventually(t, 8*time.Minute, func() error {
			_, err := c.Shell(first, `etcdctl put /written yes &&
				test "$(etcdctl endpoint status --cluster --write-out=fields | grep -cE '"DBSize" : [0-9]{1,8}$')" = 3`).Try()
			return err
		})
		c.awaitStatus(t, "")
	})
	c.checkSettled(t, 3, 2)
}
