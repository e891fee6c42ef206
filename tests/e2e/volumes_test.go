package e2e_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/lazuli-k8s/lazuli/internal/contract/disk"
	"github.com/lazuli-k8s/lazuli/tests/internal/rig"
)

func (c cluster) defaultClass(t *testing.T) storagev1.StorageClass {
	return rig.Decode[storagev1.StorageClass](t, c.Kubectl("get", "storageclass/azure-disk", "--output=json"))
}

// moveVolume takes a claim from one node to another, which has the same number in another scale set.
func (c cluster) moveVolume(t *testing.T, first, second string) {
	require.Equal(t, first[len(first)-6:], second[len(second)-6:], "the two must have the same number")
	class := c.defaultClass(t)
	assert.Equal(t, "true", class.Annotations["storageclass.kubernetes.io/is-default-class"])
	assert.True(t, *class.AllowVolumeExpansion)
	assert.Equal(t, storagev1.VolumeBindingWaitForFirstConsumer, *class.VolumeBindingMode)

	ledger := c.StartLedger(t, "moving", "", "kubernetes.io/hostname: "+first)
	before, own := ledger.CheckMoved(t, []string{}), ledger.Disk(t)
	assert.Contains(t, own.ID, "/resourceGroups/lazuli-sandbox/")
	assert.Contains(t, c.ARM("GET", own.ID).Must(t), rig.EncryptionSet)

	c.StartLedger(t, "moving", "", "kubernetes.io/hostname: "+second)
	c.Kubectl("rollout", "status", "statefulset/moving", "--timeout=4m").Must(t)
	assert.Equal(t, []string{first, second}, ledger.CheckMoved(t, before))
	assert.Equal(t, own.ID, ledger.Remove(t).ID)
	assert.Len(t, c.Resources(t, "/disks"), 2)
}

func (c cluster) growVolumes(t *testing.T) {
	// Growing a mounted ext4 takes CAP_SYS_RESOURCE, which a host may withhold from the sandbox. XFS does not.
	class := c.defaultClass(t)
	class.ObjectMeta, class.Parameters["csi.storage.k8s.io/fstype"] = metav1.ObjectMeta{Name: "xfs"}, "xfs"
	manifest, err := json.Marshal(class)
	require.NoError(t, err)
	c.Apply(t, string(manifest))

	ledger := c.StartLedger(t, "growing", "storageClassName: xfs", "")
	before := ledger.Nodes(t)
	const fill = "fallocate -l 1500M /data/large"
	assert.Contains(t, ledger.Run(fill).MustFail(t), "No space left")
	c.Kubectl("patch", "pvc/"+ledger.Claim(), `--patch={"spec": {"resources": {"requests": {"storage": "2Gi"}}}}`).Must(t)
	c.Kubectl("wait", "pvc/"+ledger.Claim(), "--for=jsonpath={.status.capacity.storage}=2Gi", "--timeout=4m").Must(t)
	ledger.Run(fill).Must(t)
	assert.Regexp(t, `"diskSizeGB": ?2\b`, c.ARM("GET", ledger.Disk(t).ID).Must(t))
	assert.Equal(t, before, ledger.Nodes(t), "its pod must have kept running")
	ledger.Remove(t)
}

const snapshot = `{apiVersion: snapshot.storage.k8s.io/v1, kind: VolumeSnapshot, metadata: {name: early}, spec: {source: {%s}}}`

func (c cluster) restoreSnapshot(t *testing.T) {
	original := c.StartLedger(t, "original", "", "")
	before := original.Nodes(t)
	c.Apply(t, fmt.Sprintf(snapshot, "persistentVolumeClaimName: "+original.Claim()))
	c.Kubectl("wait", "volumesnapshot/early", "--for=jsonpath={.status.readyToUse}=true", "--timeout=3m").Must(t)
	taken := c.Resources(t, "/snapshots")
	require.Len(t, taken, 1)
	assert.Contains(t, taken[0].ID, "/resourceGroups/lazuli-sandbox/")
	assert.Contains(t,
		c.Kubectl("patch", "volumesnapshot/early", "--type=merge",
			`--patch={"spec": {"source": {"persistentVolumeClaimName": "other"}}}`).MustFail(t), "cannot change")
	original.Run("echo later >>/data/ledger && sync /data/ledger").Must(t)
	original.Remove(t)

	restored := c.StartLedger(t, "restored",
		"dataSource: {apiGroup: snapshot.storage.k8s.io, kind: VolumeSnapshot, name: early}", "")
	after := restored.Nodes(t)
	require.Len(t, after, 2, after)
	assert.Equal(t, before[0], after[0])
	restored.Remove(t)

	c.Try(t, func() { c.Up().Must(t) }, "addons: {snapshots: null}")
	assert.NotContains(t, c.Kubectl("get", "deployments", "--namespace=kube-system").Must(t), "snapshot")
	c.Up().Must(t)
	assert.Equal(t, "true",
		strings.TrimSpace(c.Kubectl("get", "volumesnapshot/early", "--output=jsonpath={.status.readyToUse}").Must(t)),
		"switching the add-on off must lose no snapshot")
	rig.Eventually(t, time.Minute, func() error {
		_, err := c.Kubectl("delete", "volumesnapshot/early", "--ignore-not-found", "--timeout=30s").Try()
		return err
	})
	assert.Contains(t, rig.Decode[rig.Resource](t, c.ARM("GET", taken[0].ID)).Tags, disk.DeletedTag)
}
