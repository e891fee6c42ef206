package e2e_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	"github.com/lazuli-k8s/lazuli/internal/deploy/pins"
	"github.com/lazuli-k8s/lazuli/tests/internal/rig"
)

// startWithTenant boots a small cluster in which the user ada has edit in the namespace shop, and nothing else.
func startWithTenant(t *testing.T, kubernetes string, edits ...string) cluster {
	c := cluster{Stack: newSandbox(t, "--kubernetes="+kubernetes).Stack(t, "sandbox")}
	for _, edit := range append(edits, rig.NoAddons, "kubernetesVersion: "+kubernetes) {
		c.Edit(t, edit)
	}
	c.up(t, "{controlPlane: {count: 1, zones: [1]}, nodePools: {general: {count: 1, zones: [1]}}}")
	c.SaveKubeconfig(t)
	c.Kubectl("create", "namespace", "shop").Must(t)
	c.Kubectl("create", "rolebinding", "ada", "--namespace=shop", "--clusterrole=edit", "--user=ada").Must(t)
	return c
}

func TestTenants(t *testing.T) {
	c := startWithTenant(t, rig.Kubernetes, "nodePools: {general: {kubelet: {config: {shutdownGracePeriod: 90s}}}}")
	t.Run("a policy is enforced", func(t *testing.T) { c.checkPolicy(t, true) })
	t.Run("pods stay on workers", c.keepPodsOnWorkers)
	t.Run("a Service takes no address of another's", c.refuseAddresses)
	t.Run("a pod has a limit on processes", func(t *testing.T) { assert.Equal(t, "8192", c.processLimit(t)) })
	t.Run("the firewall is put back although nft crashes", c.outlastNftCrash)
	t.Run("logind waits for as long as the kubelet", c.checkShutdownDelay)
	c.scenario(t, "DockerHub", cluster.doWithoutDockerHub)
	c.scenario(t, "Off", cluster.switchDefaultsOff)
	checkNoLinkLocalPacket(t, c.Sandbox)
}

func TestTenantsOnTheOldestKubernetes(t *testing.T) {
	c := startWithTenant(t, "1.33.4")
	t.Run("a policy is enforced", func(t *testing.T) { c.checkPolicy(t, true) })
	t.Run("pods stay on workers", c.keepPodsOnWorkers)
	t.Run("a Service takes no address of another's", c.refuseAddresses)
}

func (c cluster) asTenant(args ...string) rig.Command {
	return c.Kubectl(append([]string{"--as=ada", "--namespace=shop"}, args...)...)
}

func (c cluster) applyAsTenant(manifest string) rig.Command {
	command := c.asTenant("apply", "--server-side", "--filename=-")
	command.Stdin = manifest
	return command
}

func (c cluster) checkPolicy(t *testing.T, isEnforced bool) {
	c.applyAsTenant(guardedPods).Must(t)
	defer c.asTenant("delete", "pod/closed", "pod/caller").Must(t)
	c.asTenant("wait", "--for=condition=Ready", "--timeout=2m", "pod/closed", "pod/caller").Must(t)
	closed := "http://" + c.asTenant("get", "pod/closed", "--output=jsonpath={.status.podIP}").Must(t) + ":8080"
	c.asTenant("exec", "closed", "--", "wget", "-qO-", closed).Must(t)
	rig.Eventually(t, 20*time.Second, func() error {
		_, err := c.asTenant("exec", "caller", "--", "timeout", "3", "wget", "-qO-", closed).Try()
		switch {
		case isEnforced && err == nil:
			return errors.New("the caller has reached the closed pod")
		case isEnforced && strings.Contains(err.Error(), "Connection refused"):
			return nil
		}
		return err
	})
}

const (
	// As in many charts.
	everywhere = "tolerations: [{operator: Exists}], priorityClassName: system-node-critical"
	onMember   = "nodeSelector: {kubernetes.io/hostname: sandbox-cp-0}"
)

var (
	// This image is not on Docker Hub.
	idling = "terminationGracePeriodSeconds: 0, containers: [{name: idle, image: '" + pins.Newest.Of(pins.Pause) + "'}]"
	agents = `{apiVersion: apps/v1, kind: DaemonSet, metadata: {name: agents}, spec: {selector: {matchLabels: {app: agents}},
		template: {metadata: {labels: {app: agents}}, spec: {` + everywhere + `, ` + idling + `}}}}`
)

func idlePod(name, settings string) string {
	return fmt.Sprintf("{apiVersion: v1, kind: Pod, metadata: {name: %s}, spec: {%s, %s}}", name, settings, idling)
}

func (c cluster) awaitAgents(t *testing.T, count int) {
	t.Helper()
	rig.Eventually(t, 2*time.Minute, func() error {
		status := c.asTenant("get", "daemonset/agents",
			"--output=jsonpath={.status.numberReady} {.status.updatedNumberScheduled} {.status.desiredNumberScheduled}").Must(t)
		if status != fmt.Sprint(count, count, count) {
			return fmt.Errorf("ready, updated and wanted are %s, and not %d", status, count)
		}
		return nil
	})
}

func (c cluster) keepPodsOnWorkers(t *testing.T) {
	pod := func(name string) corev1.Pod {
		return rig.Decode[corev1.Pod](t, c.asTenant("get", "pod/"+name, "--output=json"))
	}
	c.applyAsTenant(idlePod("tolerant", everywhere)).Must(t)
	c.applyAsTenant(idlePod("insistent", everywhere+", "+onMember)).Must(t)
	c.applyAsTenant(idlePod("late", onMember)).Must(t)
	defer c.asTenant("delete", "pod/tolerant", "pod/insistent", "pod/late").Must(t)
	c.asTenant("patch", "pod/late", "--type=json",
		`--patch=[{"op": "add", "path": "/spec/tolerations/-", "value": {"operator": "Exists"}}]`).Must(t)
	assert.Contains(t, c.applyAsTenant(idlePod("named", "nodeName: sandbox-cp-0")).MustFail(t), "control-plane node")
	c.applyAsTenant(agents).Must(t)
	c.asTenant("wait", "--for=condition=Ready", "--timeout=2m", "pod/tolerant").Must(t)
	assert.Contains(t, pod("tolerant").Spec.NodeName, "general")
	assert.Equal(t, new(int32(0)), pod("tolerant").Spec.Priority)
	assert.Empty(t, pod("insistent").Spec.NodeName)
	c.awaitAgents(t, 1)
	assert.Empty(t, pod("late").Spec.NodeName)
	assert.Contains(t, fmt.Sprint(pod("late").Status.Conditions), "lazuli.io/system=true")
	c.applyAsTenant(agents).Must(t)
	assert.Equal(t, "1", c.asTenant("get", "daemonset/agents", "--output=jsonpath={.metadata.generation}").Must(t))

	// With nobody to change them, such pods are refused, and others are not.
	c.Shell("sandbox-cp-0", "systemctl stop lazuli-node").Must(t)
	for _, settings := range []string{"tolerations: [{operator: Exists}]", "priorityClassName: system-cluster-critical"} {
		assert.Contains(t, c.applyAsTenant(idlePod("unchanged", settings)).MustFail(t), "lazuli-control-plane-pods")
	}
	c.asTenant("run", "plain", "--image=busybox", "--dry-run=server").Must(t)
	c.Shell("sandbox-cp-0", "systemctl start lazuli-node").Must(t)

	assert.Contains(t, c.asTenant("label", "namespace/shop", "lazuli.io/system=true").MustFail(t), "forbidden")
	c.Kubectl("label", "namespace/shop", "lazuli.io/system=true").Must(t)
	c.awaitAgents(t, 2)
	assert.Equal(t, "system-node-critical",
		c.asTenant("get", "pods", "--selector=app=agents", "--output=jsonpath={.items[0].spec.priorityClassName}").Must(t))
	c.Kubectl("label", "namespace/shop", "lazuli.io/system-").Must(t)
	c.awaitAgents(t, 1)
}

func service(metadata, settings string) string {
	return fmt.Sprintf("{apiVersion: v1, kind: Service, metadata: {name: a, %s}, spec: {ports: [{port: 1}], %s}}", metadata, settings)
}

func (c cluster) refuseAddresses(t *testing.T) {
	for range 2 { // A new Service, and then an edit.
		// The API's, that of its Service, and a worker's.
		for _, address := range []string{"10.0.0.4", "10.96.0.1", "10.0.128.4"} {
			assert.Contains(t, c.applyAsTenant(service("", "externalIPs: ["+address+"]")).MustFail(t), "allow.externalIPs")
			annotated := service("annotations: {service.beta.kubernetes.io/azure-additional-public-ips: "+address+"}", "")
			assert.Contains(t, c.applyAsTenant(annotated).MustFail(t), "allow.externalIPs")
		}
		c.applyAsTenant(service("", "")).Must(t)
	}
	c.asTenant("delete", "service/a").Must(t)
}

func (c cluster) processLimit(t *testing.T) string {
	c.applyAsTenant(idlePod("limited", "restartPolicy: Never")).Must(t)
	defer c.asTenant("delete", "pod/limited").Must(t)
	c.asTenant("wait", "--for=condition=Ready", "--timeout=2m", "pod/limited").Must(t)
	pod := rig.Decode[corev1.Pod](t, c.asTenant("get", "pod/limited", "--output=json"))
	return strings.TrimSpace(c.Shell(pod.Spec.NodeName,
		"find /sys/fs/cgroup/ -path '*pod"+strings.ReplaceAll(string(pod.UID), "-", "_")+".slice/pids.max' -exec cat {} +").Must(t))
}

func (c cluster) doWithoutDockerHub(t *testing.T) {
	member := members(1)[0]
	limit := c.Command("fault", "--limit-pulls=^docker.io/")
	defer c.Command("fault").Must(t)
	c.applyAsTenant(agents).Must(t)
	limit.Must(t)

	rig.Step(t, "a new worker", func(t *testing.T) {
		c.up(t, "nodePools: {general: {count: 2}}")
		c.awaitAgents(t, 2)
	})
	rig.Step(t, "a new control-plane VM", func(t *testing.T) {
		c.ARM("DELETE", vmPath(member)).Must(t)
		c.Up("--refresh").Must(t)
		c.Kubectl("rollout", "status", "--namespace=kube-system", "daemonset/network-policy", "--timeout=2m").Must(t)
		c.Shell(member, "iptables -S KUBE-ROUTER-FORWARD").Must(t)
	})
	worker := rig.Names(c.Nodes(t, general))[0]
	removeImage := "ctr -n k8s.io images list | grep $(ctr -n k8s.io images list | awk '/kube-router/ { print $3; exit }') | " +
		"cut -d' ' -f1 | xargs ctr -n k8s.io images remove --sync"
	rig.Step(t, "a worker that has lost the image", func(t *testing.T) {
		c.Shell(worker, removeImage).Must(t)
		c.Kubectl("delete", "pods", "--namespace=kube-system", "--selector=k8s-app=network-policy",
			"--field-selector=spec.nodeName="+worker).Must(t)
		c.Kubectl("rollout", "status", "--namespace=kube-system", "daemonset/network-policy", "--timeout=2m").Must(t)
		assert.Contains(t, c.Shell(worker, "ctr -n k8s.io images list").Must(t), "kube-router")
	})
	rig.Step(t, "without the copy a new worker runs no pod, until Docker Hub gives the image again", func(t *testing.T) {
		records := c.storeURL(t) + "/records"
		c.asMachine(member, storage, "blobs=$(call -f '"+records+"?restype=container&comp=list' | grep -oE 'image-[^<]+'); "+
			"for blob in $blobs; do call -f -X DELETE "+records+"/$blob; done").Must(t)
		c.ARM("PATCH", c.Resources(t, "/virtualMachineScaleSets")[0].ID, `{"sku": {"capacity": 3}}`).Must(t)
		c.awaitStatus(t, "429 Too Many Requests")
		require.Len(t, c.Nodes(t, general), 3)
		require.ErrorContains(t, c.CheckNodes(t, general, 3), "network-policy")
		assert.Contains(t, c.asTenant("get", "events").Must(t), "does not enforce NetworkPolicies yet")
		assert.Equal(t, "2 3", c.asTenant("get", "daemonset/agents",
			"--output=jsonpath={.status.numberReady} {.status.desiredNumberScheduled}").Must(t))
		c.Command("fault").Must(t)
		rig.Eventually(t, 5*time.Minute, func() error { return c.CheckNodes(t, general, 3) })
		c.awaitAgents(t, 3)
		c.awaitStatus(t, "")
	})
}

func (c cluster) switchDefaultsOff(t *testing.T) {
	c.applyAsTenant(agents).Must(t)
	c.up(t, `{network: {policy: false}, controlPlane: {allow: {tenantPods: true, systemPriorities: true, externalIPs: true}},
		nodePools: {general: {count: 1, kubelet: {config: {podPidsLimit: -1}}}}}`)
	c.checkPolicy(t, false)
	c.awaitAgents(t, 2)
	c.applyAsTenant(idlePod("insistent", everywhere+", "+onMember)).Must(t)
	c.asTenant("wait", "--for=condition=Ready", "--timeout=2m", "pod/insistent").Must(t)
	assert.Equal(t, "2000001000", c.asTenant("get", "pod/insistent", "--output=jsonpath={.spec.priority}").Must(t))
	c.applyAsTenant(service("", "externalIPs: [192.0.2.77]")).Must(t)
	assert.Equal(t, "max", c.processLimit(t))
	c.awaitStatus(t, "")
}
