package e2e_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/lazuli-k8s/lazuli/internal/contract/naming"
	"github.com/lazuli-k8s/lazuli/tests/internal/rig"
)

// impostor runs on the first member, and has the label, the annotation and the container's name of its API server.
const impostor = `
apiVersion: v1
kind: Pod
metadata: {name: impostor, labels: {component: kube-apiserver}, annotations: {kubernetes.io/config.source: file}}
spec:
  nodeSelector: {kubernetes.io/hostname: sandbox-cp-0}
  tolerations: [{operator: Exists}]
  terminationGracePeriodSeconds: 0
  containers:
    - name: kube-apiserver
      image: busybox
      command: [sleep, "3600"]
`

func (c cluster) startImpostor(t *testing.T) {
	defer c.openControlPlane(t)()
	c.Apply(t, impostor)
	c.Kubectl("wait", "--for=condition=Ready", "--timeout=2m", "pod/impostor").Must(t)
}

// asKubelet calls the API with a worker's own credential.
func (c cluster) asKubelet(worker, method, path, body string) rig.Command {
	return c.Shell(worker, fmt.Sprintf(
		"curl -sS --cacert /etc/kubernetes/pki/ca.crt --cert /var/lib/kubelet/pki/kubelet-client-current.pem -X %s "+
			"-H Content-Type:application/merge-patch+json -d '%s' https://%s:6443/api/v1/%s",
		method, body, naming.APIHost("sandbox"), path))
}

func (c cluster) awaitStatus(t *testing.T, problem string) {
	t.Helper()
	rig.Eventually(t, 4*time.Minute, func() error {
		printed, err := c.Lazuli("status").Try()
		if problem != "" && (err == nil || !strings.Contains(printed, problem)) {
			return fmt.Errorf("status does not fail with %q:\n%s", problem, printed)
		}
		if problem != "" {
			return nil
		}
		return err
	})
}

func (c cluster) keepTenantsApart(t *testing.T) {
	worker := rig.Names(c.Nodes(t, general))[0]
	assert.Contains(t, c.Kubectl("run", "named", "--image=busybox", `--overrides={"spec": {"nodeName": "sandbox-cp-0"}}`).MustFail(t),
		"may name a control-plane node")

	c.startImpostor(t)
	connects := func(address string, port int) bool {
		_, err := c.Kubectl("exec", "impostor", "--", "nc", "-w3", address, fmt.Sprint(port), "-e", "true").Try()
		return err == nil
	}
	for _, member := range []string{"10.0.0.5", "10.0.0.6"} {
		assert.Equal(t, []bool{true, false, false}, []bool{connects(member, 6443), connects(member, 2379), connects(member, 2380)}, member)
	}

	relabel := func(path, label string) string {
		return c.asKubelet(worker, "PATCH", "nodes/"+worker+path, `{"metadata": {"labels": {"`+label+`": "vault"}}}`).Must(t)
	}
	assert.Contains(t, relabel("", naming.PoolLabel), "a kubelet may not set the label")
	assert.Contains(t, relabel("/status", naming.PoolLabel), "a kubelet may not set the label")
	assert.Contains(t, relabel("", naming.RestrictedPoolLabel), "is not allowed to modify labels")
	c.Kubectl("label", "node/"+worker, "--overwrite", naming.PoolLabel+"=vault").Must(t)
	rig.Eventually(t, time.Minute, func() error { return c.CheckNodes(t, general+","+naming.RestrictedPoolLabel+"=general", 2) })
}

func (c cluster) reportWhatIsWrong(t *testing.T) {
	worker := rig.Names(c.Nodes(t, general))[0]
	c.Kubectl("cordon", worker).Must(t)
	c.awaitStatus(t, "closed to new pods: "+worker)
	time.Sleep(10 * time.Second) // For the leader's next heartbeat.
	assert.Contains(t, c.Up().Must(t), "warning: cordoned, and so closed to new pods: "+worker)
	c.Kubectl("uncordon", worker).Must(t)

	// The Services that exist go on working.
	c.signalProxy(t, members(1)[0], "STOP")
	c.awaitStatus(t, "a new Service's address does not answer")
	assert.Regexp(t, `failed at step "test a new Service": .*kube-proxy`, c.Up().MustFail(t))
	c.signalProxy(t, members(1)[0], "CONT")
	c.Up().Must(t)
	c.awaitStatus(t, "")
}

func (c cluster) failAnExtension(t *testing.T) {
	extension := func(command string) string {
		return "nodePools: {batch: {count: 1, extensions: {setup: {publisher: Microsoft.Azure.Extensions, type: CustomScript, " +
			"version: '2.1', settings: {commandToExecute: '" + command + "'}}}}}"
	}
	// The worker joins meanwhile. One that has not cannot approve its deletion, for which Azure then waits five minutes.
	c.Edit(t, extension("sleep 25; echo no licence >&2; exit 1"))
	c.Edit(t, "nodePools: {general: {count: 1}}")
	for range 2 {
		assert.Regexp(t, `pool batch: extension setup failed on worker sandbox-batch-\S+: .*no licence`, c.Up().MustFail(t))
		assert.Len(t, c.Resources(t, "ScaleSets/virtualMachines"), 1, "the other pool is done, and the worker is gone")
	}
	c.up(t, extension("true"))
	c.checkSettled(t, 1, 2)
	c.up(t, "nodePools: {general: {count: 2}, batch: null}")
}

func (c cluster) changePoolsWithoutTheFirst(t *testing.T) {
	first, before := members(1)[0], c.memberVMs(t)
	c.ARM("POST", vmPath(first)+"/deallocate").Must(t)
	c.Edit(t, "nodePools: {general: {count: 3}}")
	// The refresh reads from the API, whose load balancer must have noticed.
	time.Sleep(20 * time.Second)
	assert.Regexp(t, "the control plane is damaged: the VM of sandbox-cp-0 is stopped", c.Up("--refresh").MustFail(t))
	require.NoError(t, c.CheckNodes(t, general, 3))
	c.ARM("POST", vmPath(first)+"/start").Must(t)
	c.awaitNodes(t, 6)
	c.up(t, "nodePools: {general: {count: 2}}")
	assert.Equal(t, before, c.memberVMs(t))
	c.checkSettled(t, 3, 2)
}

func (c cluster) restoreAndLoseTheRecord(t *testing.T) {
	addresses, backup := c.Resources(t, "/publicIPAddresses"), strings.TrimSpace(c.Lazuli("backup").Must(t))
	c.Kubectl("create", "service", "loadbalancer", "later", "--tcp=81").Must(t)
	later := strings.TrimPrefix(c.serviceURL(t, "later"), "http://")
	isInAzure := func() bool { return strings.Contains(c.ARM("GET", "/resources").Must(t), `"`+later+`"`) }
	require.True(t, isInAzure())
	c.up(t, restoreFrom(backup))
	assert.False(t, isInAzure(), "neither an address nor a security rule may be left")
	assert.Equal(t, addresses, c.Resources(t, "/publicIPAddresses"))
	c.awaitShop(t)

	c.Kubectl("create", "configmap", "written-since").Must(t)
	c.asMachine(members(1)[0], storage, "call -f -X DELETE "+c.storeURL(t)+"/records/cluster.json").Must(t)
	c.awaitStatus(t, "records/cluster.json in the state store missing or stale")
	c.up(t, "etcd: {backup: {every: 2h}}")
	_, err := c.Kubectl("get", "configmap/written-since").Try()
	require.NoError(t, err)
	c.awaitStatus(t, "")
}
