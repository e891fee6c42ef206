package e2e_test

import (
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/lazuli-k8s/lazuli/internal/contract/naming"
	"github.com/lazuli-k8s/lazuli/tests/internal/rig"
)

const twoKindsOfPool = "nodePools: {general: {zones: [1], repair: {after: 1m}}, auto: {minCount: 0, maxCount: 2}}"

func (c cluster) awaitImage(t *testing.T, selector, version string, count int) {
	rig.Eventually(t, 7*time.Minute, func() error { return c.CheckNodes(t, selector, count) })
	for _, node := range c.Nodes(t, selector) {
		assert.Equal(t, version, c.ImageVersion(t, machinePath(node)), node.Name)
	}
}

func TestLongAReleasedClusterWhoseImageIsWithdrawn(t *testing.T) {
	s := newSandbox(t, "--kubernetes="+rig.WithNodeRelease.Kubernetes(t))
	c := boot(t, rig.WithNodeRelease.Stack(t, s, "sandbox"), oneMember, twoKindsOfPool)
	rig.Step(t, "it is told so, and takes the node release", func(t *testing.T) {
		c.LeaveRelease(t)
		const remedy = `the marketplace does not have this version any more.*; set nodeRelease to `
		assert.Regexp(t, remedy, c.Pulumi("preview").Must(t))
		assert.Regexp(t, remedy, c.Lazuli("status").MustFail(t))
		vms := c.memberVMs(t)
		c.up(t, "nodeRelease: latest")
		assert.Equal(t, vms, c.memberVMs(t))
		c.awaitImage(t, general, rig.NewestUbuntu, 2)
		c.awaitStatus(t, "")
	})
	rig.Step(t, "it outlasts the next withdrawal", c.outlastAnImage)
}

func (c cluster) outlastAnImage(t *testing.T) {
	c.PublishUbuntu(t, rig.LaterUbuntu)
	c.WithdrawUbuntu(t, rig.NewestUbuntu, "0s")
	c.Kubectl("delete", "poddisruptionbudget/shop").Must(t) // It would hold the repair up.
	workers := c.Nodes(t, general)
	c.ARM("DELETE", machinePath(workers[0])).Must(t)
	c.Kubectl("wait", "--for=delete", "node/"+workers[0].Name, "--timeout=5m").Must(t)
	rig.Eventually(t, 7*time.Minute, func() error { return c.CheckNodes(t, general, 2) })
	c.Shell(workers[1].Name, "systemctl stop lazuli-node kubelet").Must(t)
	c.Kubectl("wait", "--for=delete", "node/"+workers[1].Name, "--timeout=12m").Must(t)
	c.awaitImage(t, general, rig.LaterUbuntu, 2)

	// The sandbox's autoscaler is a placeholder. The real one sends just this.
	sets := c.Resources(t, "/virtualMachineScaleSets")
	auto := slices.IndexFunc(sets, func(set rig.Resource) bool { return set.Tags[naming.PoolTag] == "auto" })
	require.GreaterOrEqual(t, auto, 0)
	c.ARM("PATCH", sets[auto].ID, `{"sku": {"capacity": 1}}`).Must(t)
	c.awaitImage(t, anyPool+"=auto", rig.LaterUbuntu, 1)
	c.awaitStatus(t, "")
	c.Up("--refresh", "--expect-no-changes").Must(t)
}

func TestImagesThatGoAway(t *testing.T) {
	c, plane := start(t, oneMember, twoKindsOfPool), members(1)[0]
	rig.Step(t, "with no update, pools refill, repair and scale out on a later version", c.outlastAnImage)
	rig.Step(t, "a lost control-plane VM is made again", func(t *testing.T) {
		workers := rig.Names(c.Nodes(t, anyPool))
		c.ARM("DELETE", vmPath(plane)).Must(t)
		c.Up("--refresh").Must(t)
		assert.Equal(t, rig.LaterUbuntu, c.ImageVersion(t, vmPath(plane)))
		assert.Equal(t, workers, rig.Names(c.Nodes(t, anyPool)))
		c.awaitShop(t)
	})
	rig.Step(t, "a container image that cannot be pulled stops nothing", func(t *testing.T) {
		const controller = "mcr.microsoft.com/oss/v2/kubernetes/azure-cloud-controller-manager"
		before := c.processes(t, plane)
		c.Try(t, func() {
			assert.Regexp(t, "(?s)pull images.*"+controller+":v1.37.999", c.Up().MustFail(t))
		}, "{images: {cloudController: '"+controller+":v1.37.999'}, etcd: {extraArgs: {snapshot-count: 5000}}}")
		assert.Equal(t, before, c.processes(t, plane))
	})
	rig.Step(t, "one that can takes the place of the pinned one", func(t *testing.T) {
		const etcd = "registry.k8s.io/etcd:3.7.0-0"
		c.up(t, "images: {etcd: '"+etcd+"'}")
		assert.Contains(t, c.Shell(plane, "cat /etc/kubernetes/manifests/etcd.yaml").Must(t), "image: "+etcd)
		c.awaitStatus(t, "")
	})
}
