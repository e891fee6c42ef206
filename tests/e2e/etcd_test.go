package e2e_test

import (
	"fmt"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/lazuli-k8s/lazuli/tests/internal/rig"
)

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
	c.during(t, "it is named, and its data stays", memberCrashes, func(t *testing.T) {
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

func reachTheQuota(t *testing.T, memberCount int) {
	c := start(t, fmt.Sprintf("{etcd: {quotaGB: 1}, controlPlane: {count: %d}}", memberCount))
	first := members(1)[0]
	alarms := c.Shell(first, "etcdctl alarm list")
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
				test "$(etcdctl endpoint status --cluster --write-out=fields | grep -cE '"DBSize" : [0-9]{1,8}$')" = `+strconv.Itoa(memberCount)).Try()
			return err
		})
		c.awaitStatus(t, "")
	})
	c.checkSettled(t, memberCount, 2)
}
