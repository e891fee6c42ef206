package e2e_test

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/lazuli-k8s/lazuli/tests/internal/rig"
)

// awaitNodes is for a cluster whose API may still be away.
func (c cluster) awaitNodes(t *testing.T, count int) {
	t.Helper()
	rig.Eventually(t, 10*time.Minute, func() error {
		for _, member := range members(3) {
			if _, err := c.Shell(member, "curl -skf https://127.0.0.1:6443/readyz").Try(); err != nil {
				return err
			}
		}
		if _, err := c.Kubectl("get", "nodes", "--request-timeout=5s").Try(); err != nil {
			return err
		}
		return c.CheckNodes(t, "", count)
	})
}

// awaitKubelets waits until the API server reaches every kubelet, and each has renewed its lease since the call.
func (c cluster) awaitKubelets(t *testing.T) {
	t.Helper()
	since := time.Now().UTC().Format(time.RFC3339)
	for _, node := range rig.Names(c.Nodes(t, "")) {
		rig.Eventually(t, 10*time.Minute, func() error {
			renewed, err := c.Kubectl("get", "--namespace=kube-node-lease", "lease/"+node,
				"--output=jsonpath={.spec.renewTime}").Try()
			if err == nil && renewed < since {
				return fmt.Errorf("%s was last heard at %s", node, renewed)
			}
			_, unreachable := c.Kubectl("get", "--raw=/api/v1/nodes/"+node+"/proxy/healthz").Try()
			return errors.Join(err, unreachable)
		})
	}
}

func (c cluster) loseMembers(t *testing.T) {
	all := members(3)
	checkObjects := c.plant(t)
	lose := func(t *testing.T, lost ...string) {
		for _, member := range lost {
			c.ARM("DELETE", vmPath(member)).Must(t)
		}
	}
	checkWhole := func(t *testing.T) {
		checkObjects(t)
		c.checkSettled(t, 3, 2)
	}
	const gone = "the VM of sandbox-cp-0 is gone; pulumi up --refresh makes it again"
	c.during(t, "with a member down, new VMs for the others are refused", memberCrashes, func(t *testing.T) {
		before := c.memberVMs(t)
		c.ARM("POST", vmPath(all[0])+"/powerOff").Must(t)
		c.Try(t, func() {
			for _, command := range []rig.Command{c.Pulumi("preview"), c.Up()} {
				assert.Regexp(t, `would disturb healthy control-plane nodes.*the VM of sandbox-cp-0 is stopped`, command.MustFail(t))
			}
		}, "controlPlane: {image: "+newImage+"}")
		assert.Equal(t, before, c.memberVMs(t))
		assert.Regexp(t, "the control plane is damaged: .*az vm start", c.Up().MustFail(t))
	})
	c.during(t, "one for that member is not", noFailure, func(t *testing.T) {
		before := c.processes(t, all[1:]...)
		lose(t, all[0])
		c.Up("--refresh").Must(t)
		assert.Equal(t, before, c.processes(t, all[1:]...))
		checkWhole(t)
	})
	rig.Step(t, "all VMs without their disks", func(t *testing.T) {
		lose(t, all...)
		assert.Contains(t, c.Up().MustFail(t), gone)
		c.Up("--refresh").Must(t)
		checkWhole(t)
	})
	c.during(t, "a blank disk", memberCrashes, func(t *testing.T) {
		lose(t, all[0])
		assert.Contains(t, c.Up().MustFail(t), gone)
		c.ARM("DELETE", c.Resources(t, "/disks")[0].ID).Must(t)
		c.Up("--refresh").Must(t)
		checkWhole(t)
	})
	c.during(t, "corrupt data", memberCrashes, func(t *testing.T) {
		c.Shell(all[1],
			"dd if=/dev/urandom of=/var/lib/etcd/data/member/snap/db bs=64k count=8 conv=notrunc,fsync").Must(t)
		c.ARM("POST", vmPath(all[1])+"/restart").Must(t)
		time.Sleep(30 * time.Second)
		assert.Contains(t, c.Up().Must(t), "warning: sandbox-cp-1 reports: ")
		checkWhole(t)
	})
}

func (c cluster) sufferOutages(t *testing.T) {
	checkObjects, first := c.plant(t), c.nextBackup(t)
	rig.Step(t, "Secrets are encrypted on disk and in backups", func(t *testing.T) {
		found := c.asMachine(members(1)[0], storage,
			"call -f -o /tmp/backup "+c.storeURL(t)+"/backups/"+first+
				"; grep -rao 'hunter2-in-[a-z-]*' /tmp/backup /var/lib/etcd/data").Must(t)
		assert.Contains(t, found, "/tmp/backup:"+plainText)
		assert.Contains(t, found, ".wal:"+plainText)
		assert.NotContains(t, found, secretText)
	})
	c.during(t, "the state store is away", noFailure, func(t *testing.T) {
		c.nextBackup(t)
		nodes := rig.Names(c.Nodes(t, ""))
		processes := c.processes(t, nodes...)
		c.Command("fault", "--no-blobs").Must(t)
		rig.Eventually(t, 3*time.Minute, func() error {
			if events := c.Kubectl("get", "events", "--field-selector=reason=BackupFailed").Must(t); !strings.Contains(
				events, "etcd was not backed up") {
				return errors.New("no failure is reported")
			}
			return nil
		})
		assert.Equal(t, processes, c.processes(t, nodes...))
		c.Command("fault").Must(t)
		assert.NotEmpty(t, c.backups(t), "the last good one must outlast keep")
	})
	rig.Step(t, "backups resume, and old ones go", func(t *testing.T) {
		c.nextBackup(t)
		rig.Eventually(t, time.Minute, func() error {
			if slices.Contains(c.backups(t), first) {
				return fmt.Errorf("%s is still there", first)
			}
			return nil
		})
	})
	rig.Step(t, "a zone is cut off", func(t *testing.T) {
		c.Command("fault", "--cut-zone", "1").Must(t)
		time.Sleep(20 * time.Second) // For an election and the load balancer's probes.
		for i := range 20 {
			c.Kubectl("create", "configmap", fmt.Sprint("cut-", i), "--request-timeout=10s").Must(t)
		}
		c.Kubectl("wait", "--for=condition=Ready=Unknown", "--timeout=3m", "node/"+members(1)[0]).Must(t)
		c.Command("fault").Must(t)
		c.awaitNodes(t, 5)
	})
	c.during(t, "each node reboots", allReboot, func(t *testing.T) {
		const device = "readlink /dev/disk/azure/scsi1/lun0 || true"
		for _, node := range c.Nodes(t, "") {
			before := c.Shell(node.Name, device).Must(t)
			c.ARM("POST", strings.TrimPrefix(node.Spec.ProviderID, "azure://")+"/restart").Must(t)
			if before != "" {
				require.NotEqual(t, before, c.Shell(node.Name, device).Must(t))
			}
			c.awaitNodes(t, 5)
		}
		c.awaitKubelets(t)
		c.awaitShop(t)
	})
	checkObjects(t)
	c.checkSettled(t, 3, 2)
}
