// Package e2e_test changes real clusters while clients use them. It needs root on Linux.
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
	corev1 "k8s.io/api/core/v1"

	"github.com/lazuli-k8s/lazuli/internal/contract/naming"
	"github.com/lazuli-k8s/lazuli/tests/internal/rig"
)

const (
	general  = "lazuli.io/pool=general"
	anyPool  = "lazuli.io/pool"
	newImage = "'Canonical:ubuntu-24_04-lts:server:24.04.202607010'"
)

func members(count int) (names []string) {
	for i := range count {
		names = append(names, naming.Member("sandbox", i))
	}
	return names
}

func vmPath(member string) string {
	return "/resourceGroups/" + naming.NodesGroup("sandbox") + "/providers/Microsoft.Compute/virtualMachines/" + member
}

const shop = `
apiVersion: apps/v1
kind: Deployment
metadata: {name: shop}
spec:
  replicas: 2
  selector: {matchLabels: {app: shop}}
  template:
    metadata: {labels: {app: shop}}
    spec:
      terminationGracePeriodSeconds: 8
      topologySpreadConstraints:
        - {topologyKey: kubernetes.io/hostname, maxSkew: 1, whenUnsatisfiable: ScheduleAnyway, labelSelector: {matchLabels: {app: shop}}}
      containers:
        - name: shop
          image: busybox
          command: [sh, -c, "echo open >/tmp/index.html && exec httpd -f -p 8080 -h /tmp"]
          readinessProbe: {tcpSocket: {port: 8080}, periodSeconds: 2}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: shop}
spec: {minAvailable: 1, selector: {matchLabels: {app: shop}}}
---
apiVersion: v1
kind: Service
metadata: {name: shop}
spec: {type: LoadBalancer, selector: {app: shop}, ports: [{port: 80, targetPort: 8080}]}
`

// cluster is the sandbox stack, running the shop behind a public load balancer.
type cluster struct {
	rig.Stack
	shopURL string
}

func start(t *testing.T, edits ...string) cluster {
	return startIn(t, newSandbox(t), edits...)
}

func startIn(t *testing.T, s rig.Sandbox, edits ...string) cluster {
	return boot(t, s.Stack(t, "sandbox"), edits...)
}

func boot(t *testing.T, stack rig.Stack, edits ...string) cluster {
	c := cluster{Stack: stack}
	for _, edit := range edits {
		c.Edit(t, edit)
	}
	c.Up().Must(t)
	c.SaveKubeconfig(t)
	c.Apply(t, shop)
	c.Kubectl("rollout", "status", "deployment/shop", "--timeout=3m").Must(t)
	c.shopURL = c.serviceURL(t, "shop")
	c.awaitShop(t)
	return c
}

func (c cluster) serviceURL(t *testing.T, name string) string {
	const address = "jsonpath={.status.loadBalancer.ingress[0].ip}"
	c.Kubectl("wait", "service/"+name, "--for="+address, "--timeout=3m").Must(t)
	return "http://" + c.Kubectl("get", "service/"+name, "--output="+address).Must(t)
}

func (c cluster) awaitShop(t *testing.T) {
	rig.Eventually(t, 3*time.Minute, func() error {
		_, err := c.Exec("curl", "--silent", "--show-error", "--fail", "--max-time", "3", c.shopURL).Try()
		return err
	})
}

// spreadShop has its pods on two workers. Drains leave both on one, and Kubernetes then waits five minutes for that.
func (c cluster) spreadShop(t *testing.T) {
	rig.Eventually(t, 3*time.Minute, func() error {
		c.Kubectl("rollout", "status", "deployment/shop", "--timeout=3m").Must(t)
		pods := rig.Decode[corev1.PodList](t, c.Kubectl("get", "pods", "--selector=app=shop", "--output=json")).Items
		if len(pods) != 2 {
			return fmt.Errorf("the shop has %d pods", len(pods))
		}
		if pods[0].Spec.NodeName == pods[1].Spec.NodeName {
			c.Kubectl("delete", "pod/"+pods[0].Name).Must(t)
			return errors.New("both of the shop's pods are on " + pods[0].Spec.NodeName)
		}
		return nil
	})
}

func (c cluster) up(t *testing.T, edit string, flags ...string) {
	t.Helper()
	c.Edit(t, edit)
	c.Up(flags...).Must(t)
}

func (c cluster) startUp(t *testing.T, edit string) *rig.Update {
	t.Helper()
	c.Edit(t, edit)
	return c.StartUp(t)
}

// checkSettled wants exactly these many nodes, all usable and open, and nothing left for an update to do.
func (c cluster) checkSettled(t *testing.T, memberCount, workerCount int) {
	t.Helper()
	require.NoError(t, c.CheckNodes(t, "", memberCount+workerCount))
	for _, node := range c.Nodes(t, "") {
		assert.False(t, node.Spec.Unschedulable, node.Name)
	}
	assert.ElementsMatch(t, members(memberCount), c.EtcdVoters(t, members(1)[0]))
	isTheCompanys := func(vm rig.Resource) bool { return strings.Contains(vm.ID, rig.EstateGroup+"/") }
	assert.Len(t, slices.DeleteFunc(c.Resources(t, "/virtualMachines"), isTheCompanys), memberCount+workerCount)
	assert.NotRegexp(t, "warning: .*sandbox-cp-", c.Up("--expect-no-changes").Must(t))
}

// versions maps each node to its kubelet's version.
func (c cluster) versions(t *testing.T, selector string) map[string]string {
	versions := map[string]string{}
	for _, node := range c.Nodes(t, selector) {
		versions[node.Name] = node.Status.NodeInfo.KubeletVersion
	}
	return versions
}

// processes identifies the running kubelet, containerd, etcd and API server of each node that has them.
func (c cluster) processes(t *testing.T, nodes ...string) map[string]string {
	found := map[string]string{}
	for _, node := range nodes {
		found[node] = c.Shell(node,
			`grep -hE '^[0-9]+ \((kubelet|containerd|etcd|kube-apiserver)\)' /proc/[0-9]*/stat 2>/dev/null | cut -d' ' -f1,2,22`).Must(t)
		require.Contains(t, found[node], "(kubelet)")
	}
	return found
}

// openControlPlane lets new pods of the namespace default onto it, until the returned function is called.
func (c cluster) openControlPlane(t *testing.T) func() {
	c.Kubectl("label", "namespace/default", "lazuli.io/system=true").Must(t)
	time.Sleep(time.Second) // For each API server to see it.
	return func() { c.Kubectl("label", "namespace/default", "lazuli.io/system-").Must(t) }
}

// expectDrained puts a pod on each node and returns a check that it was evicted, not just lost with its machine.
func (c cluster) expectDrained(t *testing.T, nodes ...string) func() {
	require.NotEmpty(t, nodes)
	defer c.openControlPlane(t)()
	for _, node := range nodes {
		c.Apply(t, fmt.Sprintf(`{apiVersion: v1, kind: Pod, metadata: {name: %[1]s, finalizers: [example.com/evidence]},
			spec: {nodeSelector: {kubernetes.io/hostname: %[1]s}, tolerations: [{effect: NoSchedule, operator: Exists}],
			terminationGracePeriodSeconds: 1, containers: [{name: idle, image: busybox, command: [sleep, "3600"]}]}}`, node))
		c.Kubectl("wait", "--for=condition=Ready", "--timeout=2m", "pod/"+node).Must(t)
	}
	return func() {
		t.Helper()
		for _, node := range nodes {
			reason := c.Kubectl("get", "pod/"+node,
				`--output=jsonpath={.status.conditions[?(@.type=="DisruptionTarget")].reason}`).Must(t)
			assert.Equal(t, "EvictionByEvictionAPI", reason, node)
			c.Kubectl("patch", "pod/"+node, "--type=merge", `--patch={"metadata": {"finalizers": null}}`).Must(t)
			c.Kubectl("delete", "pod/"+node, "--force", "--ignore-not-found").Must(t)
		}
	}
}
