package e2e_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/lazuli-k8s/lazuli/internal/node/kube"
	"github.com/lazuli-k8s/lazuli/tests/internal/rig"
)

// callFromEveryNode has a pod on each look the shop up and call it, and returns a check that no request has failed twice.
func (c cluster) callFromEveryNode(t *testing.T) (check func(t *testing.T)) {
	witness := members(1)[0]
	c.Install(t, witness, c.Build(t, rig.WireProgram))
	c.Shell(witness, "systemd-run --unit=wire wire serve").Must(t)
	c.Apply(t, fmt.Sprintf(`{apiVersion: apps/v1, kind: DaemonSet, metadata: {namespace: kube-system, name: callers},
		spec: {selector: {matchLabels: {app: caller}}, template: {metadata: {labels: {app: caller}}, spec: {terminationGracePeriodSeconds: 0,
		tolerations: [{key: node-role.kubernetes.io/control-plane, operator: Exists}],
		containers: [{name: a, image: %q, args: [call, "http://shop.default.svc.cluster.local.", "10.0.0.5:9999"]}]}}}}`, rig.WireImage))
	t.Cleanup(func() {
		c.Kubectl("delete", "--namespace=kube-system", "daemonset/callers").Must(t)
		c.Shell(witness, "systemctl stop wire").Must(t)
	})
	c.Kubectl("rollout", "status", "--namespace=kube-system", "daemonset/callers", "--timeout=3m").Must(t)
	return func(t *testing.T) {
		heard := c.Shell(witness, "wire get http://127.0.0.1:8080/heard").Must(t)
		assert.GreaterOrEqual(t, strings.Count(heard, "served "), 6, "new workers' pods must have called too")
		assert.NotContains(t, heard, "failed")
	}
}

func (c cluster) checkPodsPath(t *testing.T, path string, mtu int) {
	c.checkSettled(t, 3, 2)
	for _, node := range c.Nodes(t, "") {
		assert.Equal(t, path, kube.Condition(&node, kube.PodsReachable).Reason, node.Name)
		assert.Equal(t, path == "Overlay", strings.Contains(c.Shell(node.Name, "ip route").Must(t), "pods-tunnel"), node.Name)
		assert.Contains(t, c.Shell(node.Name, "cat /etc/cni/net.d/*").Must(t), fmt.Sprintf(`"mtu": %d,`, mtu), node.Name)
	}
	c.Lazuli("status").Must(t)
	c.Up("--refresh", "--expect-no-changes").Must(t)
}

func (c cluster) moveThePodNetwork(t *testing.T) {
	// The move could end while a preview builds the agent for Windows.
	windows := fmt.Sprintf(`{nodePools: {win: {os: windows, count: 0}},
		agent: {binaries: {windows-amd64: {url: 'https://agent.example', sha256: %s}}}}`, strings.Repeat("a", 64))
	refusal := func(t *testing.T, edit string) (printed string) {
		c.Try(t, func() { printed = c.Pulumi("preview").MustFail(t) }, edit)
		return printed
	}
	assert.Contains(t, refusal(t, windows), "Windows cannot join the overlay; set network.cni to routes")
	checkCalls, vms := c.callFromEveryNode(t), c.memberVMs(t)

	c.during(t, "to routes, killed while pools are on both", noFailure, func(t *testing.T) {
		update := c.startUp(t, "network: {cni: routes}")
		update.Until(t, func() bool { return len(c.Nodes(t, general)) > 2 })
		update.Kill(t)
		c.Pulumi("cancel", "--yes").Must(t)
		assert.Contains(t, refusal(t, windows), "finish the move")
		c.Up().Must(t)
	})
	c.Pulumi("refresh", "--yes", "--clear-pending-creates").Must(t)
	checkCalls(t)
	c.checkPodsPath(t, "Routes", 0)

	c.during(t, "a closed port holds the move back", noFailure, func(t *testing.T) {
		rule := c.Resources(t, "/networkSecurityGroups")[0].ID + "/securityRules/shut"
		c.Put(t, rule, `properties: {priority: 150, access: Deny, direction: Inbound, protocol: Udp, sourceAddressPrefix: '*', `+
			`destinationAddressPrefix: '*', sourcePortRange: '*', destinationPortRange: '4789'}`)
		update := c.startUp(t, "network: {cni: overlay}")
		update.Until(t, func() bool {
			printed, _ := c.Lazuli("status").Try() // It fails once it has this to say.
			return strings.Contains(printed, "UDP port 4789 must be open")
		})
		update.Kill(t)
		c.Pulumi("cancel", "--yes").Must(t)
		c.ARM("DELETE", rule).Must(t)
	})
	c.during(t, "to the overlay, killed while members are on both", noFailure, func(t *testing.T) {
		update := c.startUp(t, "network: {cni: overlay}")
		update.Until(t, func() bool {
			return strings.Contains(c.Shell(members(3)[1], "cat /etc/lazuli/config.json").Must(t), `"overlay"`)
		})
		update.Kill(t)
		c.Pulumi("cancel", "--yes").Must(t)
		c.Up().Must(t)
	})
	c.Pulumi("refresh", "--yes", "--clear-pending-creates").Must(t)
	checkCalls(t)
	c.checkPodsPath(t, "Overlay", 1350)
	c.checkNeedsNothingOfAzure(t)
	assert.Equal(t, vms, c.memberVMs(t))
}
