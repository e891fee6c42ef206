package e2e_test

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/lazuli-k8s/lazuli/tests/internal/rig"
)

// The sandbox has no Envoy, and its machines may lack the capabilities SYS_MODULE, SYS_RESOURCE and SYSLOG.
const ciliumValues = `{envoy: {enabled: false}, l7Proxy: false, securityContext: {capabilities: {
	ciliumAgent: [CHOWN, KILL, NET_ADMIN, NET_RAW, IPC_LOCK, SYS_ADMIN, DAC_OVERRIDE, FOWNER, SETGID, SETUID],
	cleanCiliumState: [NET_ADMIN, SYS_ADMIN]}}}`

func TestLongCilium(t *testing.T) {
	s := newSandbox(t, "--kubernetes="+rig.Kubernetes, "--cilium")
	s.LoadProgram(t, rig.WireProgram, rig.WireImage)
	chart, err := filepath.EvalSymlinks(filepath.Join(s.Home, "bin", "cilium-chart"))
	require.NoError(t, err)
	c := startIn(t, s, oneMember, "network: {cni: cilium}",
		fmt.Sprintf("addons: {cilium: {chart: %q, values: %s}}", chart, strings.ReplaceAll(ciliumValues, "\t", " ")))
	c.Lazuli("status").Must(t)
	a, b := c.startWires(t)

	t.Run("a pod reaches one on another node, with its own address", func(t *testing.T) {
		assert.Contains(t, c.Shell(a.Node, "ip route get "+b.Address).Must(t), "cilium_host")
		assert.Equal(t, a.Address, eventuallyWorks(t, a.Run("get", b.URL())))
		assert.NotEqual(t, "0", a.Run("measure", b.Address+":8080").Must(t), "full-sized packets pass")
	})
	t.Run("a host port answers", func(t *testing.T) { a.Run("get", "http://"+b.NodeAddress+":8000").Must(t) })
	t.Run("the metadata service is out of reach", func(t *testing.T) { c.checkMetadataIsClosed(t, a) })
	t.Run("a policy tells pods of another node apart", func(t *testing.T) { c.checkPolicyBetweenNodes(t, a, b) })
	c.during(t, "a roll", noFailure, func(t *testing.T) {
		c.changePool(t, "nodePools: {general: {kubelet: {maxPods: 100}}}", rig.Names(c.Nodes(t, general)))
	})
	c.checkSettled(t, 1, 2)
	checkNoLinkLocalPacket(t, s)
}
