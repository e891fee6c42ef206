package e2e_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/lazuli-k8s/lazuli/tests/internal/rig"
)

func restoreFrom(backup string) string { return "etcd: {restoreFrom: {backup: " + backup + "}}" }

// spoil changes a backup's content with a command that takes a file, and keeps its metadata.
func (c cluster) spoil(t *testing.T, backup, command string) {
	c.asMachine(members(1)[0], storage, fmt.Sprintf(`call -f -D /tmp/headers -o /tmp/backup %[1]s; %[2]s/tmp/backup
		grep -i ^x-ms-meta- /tmp/headers | tr -d '\r' >/tmp/metadata; call -f -T /tmp/backup -H @/tmp/metadata -H x-ms-blob-type:BlockBlob %[1]s`,
		c.storeURL(t)+"/backups/"+backup, command)).Must(t)
}

func TestRestore(t *testing.T) {
	c, all := start(t, "etcd: {backup: {every: 30s}}"), members(3)
	checkObjects, token := c.plant(t), c.Kubectl("create", "token", "default", "--duration=2h").Must(t)
	exists := func(configMap string) bool {
		return c.Kubectl("get", "configmap/"+configMap, "--ignore-not-found").Must(t) != ""
	}
	backup := c.nextBackup(t)
	c.Kubectl("create", "configmap", "later").Must(t)

	c.during(t, "a missing, truncated or altered backup stops no member", noFailure, func(t *testing.T) {
		before := c.processes(t, all...)
		refused := func(backup, want string) {
			c.Try(t, func() { assert.Contains(t, c.Up().MustFail(t), want) }, restoreFrom(backup))
		}
		refused("20200101T000000Z", "has no such backup")
		for _, damage := range []string{"truncate --size=-4096 ", "printf spoilt | dd bs=1 seek=20000 conv=notrunc of="} {
			spoilt := c.nextBackup(t)
			c.spoil(t, spoilt, damage)
			refused(spoilt, "backup "+spoilt+" is truncated, altered")
		}
		c.up(t, "nodePools: {general: {count: 3}}")
		assert.Equal(t, before, c.processes(t, all...))
	})
	rig.Step(t, "over a live cluster, interrupted, with a worker that the backup does not know", func(t *testing.T) {
		workers := rig.Names(c.Nodes(t, general))
		update := c.startUp(t, restoreFrom(backup))
		update.Until(t, func() bool { return c.Shell(all[1], "ls /etc/kubernetes/manifests").Must(t) == "" })
		update.Kill(t)
		c.ARM("POST", vmPath(all[0])+"/restart").Must(t)
		c.Pulumi("cancel", "--yes").Must(t)
		c.Up().Must(t)
		c.Pulumi("refresh", "--yes", "--clear-pending-creates").Must(t)
		checkObjects(t)
		assert.False(t, exists("later"))
		assert.Equal(t, workers, rig.Names(c.Nodes(t, general)))
		c.checkSettled(t, 3, 3)
	})
	rig.Step(t, "only once", func(t *testing.T) {
		c.Kubectl("create", "configmap", "later").Must(t)
		c.up(t, "etcd: {restoreFrom: null}")
		c.up(t, restoreFrom(backup))
		assert.True(t, exists("later"))
	})
	// With fewer members than the backup knows, there are stale endpoints to get rid of.
	rig.Step(t, "after losing every member and disk", func(t *testing.T) {
		newest := c.nextBackup(t)
		for i, disk := range c.Resources(t, "/disks") {
			c.ARM("DELETE", vmPath(all[i])).Must(t)
			c.ARM("DELETE", disk.ID).Must(t)
		}
		assert.Contains(t, c.Pulumi("preview", "--refresh").Must(t), "set etcd.restoreFrom.backup; the newest is 2")
		c.Edit(t, "{controlPlane: {count: 1}, nodePools: {general: {count: 3}}}")
		c.up(t, restoreFrom(newest), "--refresh")
		checkObjects(t)
		c.checkSettled(t, 1, 3)
		c.awaitKubelets(t)
		c.awaitShop(t)

		server := c.Kubectl("config", "view", "--output=jsonpath={.clusters[0].cluster.server}").Must(t)
		assert.Contains(t,
			c.Kubectl("--kubeconfig=/dev/null", "--server="+server, "--insecure-skip-tls-verify",
				"--token="+strings.TrimSpace(token), "auth", "whoami").Must(t),
			"system:serviceaccount:default:default")
		require.Equal(t, "10.0.0.5",
			c.Kubectl("get", "endpointslice/kubernetes", "--output=jsonpath={.endpoints[*].addresses[*]}").Must(t))
	})
}

func TestARestoreOfAProgramWithItsSettingsInGo(t *testing.T) {
	c := cluster{Stack: newSandbox(t).Project(t, "examples/smallest", "smallest", exampleConfig)}
	c.Up().Must(t)
	c.SaveKubeconfig(t)
	c.Kubectl("create", "configmap", "earlier").Must(t)
	backup := strings.TrimSpace(c.Lazuli("backup").Must(t))
	c.Kubectl("create", "configmap", "later").Must(t)

	c.Pulumi("config", "set", "--path", "lazuli:cluster.etcd.restoreFrom.backup", backup).Must(t)
	assert.Contains(t, c.Pulumi("up", "--yes").Must(t), "warning: this update restores the backup "+backup)
	assert.Equal(t, "configmap/earlier\n",
		c.Kubectl("get", "configmap/earlier", "configmap/later", "--ignore-not-found", "--output=name").Must(t))
	c.Up("--expect-no-changes").Must(t)
}
