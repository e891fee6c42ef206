package rig

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	"github.com/lazuli-k8s/lazuli/internal/contract/disk"
)

// Ledger is a StatefulSet of one pod, which adds its node's name to a file on its volume at each start, and its own
// to another.
type Ledger struct {
	Sandbox
	Namespace, Name string
}

const ledger = `
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: %[1]s, namespace: %[4]s}
spec:
  selector: {matchLabels: {app: %[1]s}}
  volumeClaimTemplates: [{metadata: {name: data}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}, %[2]s}}]
  template:
    metadata: {labels: {app: %[1]s}}
    spec:
      terminationGracePeriodSeconds: 1
      nodeSelector: {%[3]s}
      containers:
        - name: ledger
          image: busybox
          command: [sh, -c, "echo $NODE >>/data/ledger && echo %[1]s >>/data/writers && sync /data/ledger /data/writers /data && exec sleep 86400"]
          env: [{name: NODE, valueFrom: {fieldRef: {fieldPath: spec.nodeName}}}]
          readinessProbe: {exec: {command: [pidof, sleep]}, periodSeconds: 2}
          volumeMounts: [{name: data, mountPath: /data}]
`

// StartLedger takes NAME or NAMESPACE/NAME, and further fields of the claim and a node selector, both in YAML without
// braces.
func (s Sandbox) StartLedger(t testing.TB, name, claim, nodeSelector string) Ledger {
	t.Helper()
	l := Ledger{s, "default", name}
	if namespace, name, found := strings.Cut(name, "/"); found {
		l.Namespace, l.Name = namespace, name
		s.Apply(t, "{apiVersion: v1, kind: Namespace, metadata: {name: "+namespace+"}}")
	}
	s.Apply(t, fmt.Sprintf(ledger, l.Name, claim, nodeSelector, l.Namespace))
	return l
}

// Kubectl works in its namespace.
func (l Ledger) Kubectl(args ...string) Command {
	return l.Sandbox.Kubectl(append([]string{"--namespace=" + l.Namespace}, args...)...)
}

// CheckRunsOnItsOwnData wants its pod to run now, on the disk that it has been on before and that no other has written to.
func (l Ledger) CheckRunsOnItsOwnData(t testing.TB, before []string) {
	t.Helper()
	assert.Equal(t, "Running", l.Kubectl("get", "pod/"+l.Name+"-0", "--output=jsonpath={.status.phase}").Must(t))
	assert.NotEmpty(t, l.Kubectl("get", "pod/"+l.Name+"-0", "--output=jsonpath={.status.containerStatuses[0].state.running}").Must(t))
	after := l.Nodes(t)
	require.GreaterOrEqual(t, len(after), len(before))
	assert.Equal(t, before, after[:len(before)])
	assert.Equal(t, strings.Repeat(l.Name+"\n", len(after)), l.Run("cat /data/writers").Must(t))
}

// Claim is the name of its claim.
func (l Ledger) Claim() string { return "data-" + l.Name + "-0" }

// Run runs a shell command in its pod.
func (l Ledger) Run(script string) Command {
	return l.Kubectl("exec", l.Name+"-0", "--", "sh", "-c", script)
}

// Nodes waits for the pod, and lists the nodes that it has started on. It waits less long than Kubernetes takes to give
// up on a lost node's volume.
func (l Ledger) Nodes(t testing.TB) (nodes []string) {
	t.Helper()
	Eventually(t, 4*time.Minute, func() error {
		written, err := l.Run("pidof sleep >/dev/null && cat /data/ledger").Try()
		nodes = strings.Fields(written)
		return err
	})
	return nodes
}

// Disk returns the Azure disk that its claim is bound to.
func (l Ledger) Disk(t testing.TB) Resource {
	t.Helper()
	volume := l.Kubectl("get", "pvc/"+l.Claim(), "--output=jsonpath={.spec.volumeName}").Must(t)
	return Decode[Resource](t,
		l.ARM("GET", l.Kubectl("get", "pv/"+volume, "--output=jsonpath={.spec.csi.volumeHandle}").Must(t)))
}

// CheckMoved wants the ledger to have gone on from these nodes to another, with its disk attached there in the same
// zone.
func (l Ledger) CheckMoved(t testing.TB, before []string) (after []string) {
	t.Helper()
	after = l.Nodes(t)
	require.Greater(t, len(after), len(before), after)
	assert.Equal(t, before, after[:len(before)])
	assert.NotContains(t, before, after[len(after)-1])
	node, own := Decode[corev1.Node](t, l.Kubectl("get", "node/"+after[len(after)-1], "--output=json")), l.Disk(t)
	assert.Equal(t, strings.ToLower(node.Spec.ProviderID), "azure://"+strings.ToLower(own.ManagedBy))
	assert.Equal(t, node.Labels[corev1.LabelTopologyZone], "westeurope-"+strings.Join(own.Zones, ""))
	return after
}

// Remove deletes it with its claim, and wants the disk to be kept as a deleted one.
func (l Ledger) Remove(t testing.TB) Resource {
	t.Helper()
	own := l.Disk(t)
	l.Kubectl("delete", "statefulset/"+l.Name, "pvc/"+l.Claim(), "--timeout=2m").Must(t)
	l.AwaitKept(t, own)
	return own
}

// AwaitKept waits until a disk's volume has left the cluster, and wants Azure to have it still.
func (s Sandbox) AwaitKept(t testing.TB, kept Resource) {
	t.Helper()
	s.Kubectl("wait", "--for=delete", "pv/"+kept.Name, "--timeout=3m").Must(t)
	assert.Contains(t, Decode[Resource](t, s.ARM("GET", kept.ID)).Tags, disk.DeletedTag)
}

// AwaitGone waits until Azure no longer has a resource.
func (s Sandbox) AwaitGone(t testing.TB, id string) {
	t.Helper()
	Eventually(t, 3*time.Minute, func() error {
		if _, err := s.ARM("GET", id).Try(); err == nil || !strings.Contains(err.Error(), "NotFound") {
			return fmt.Errorf("%s is not gone: %v", id, err) //nolint:errorlint // It may be nil.
		}
		return nil
	})
}
