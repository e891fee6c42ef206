package e2e_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	"github.com/lazuli-k8s/lazuli/tests/internal/rig"
)

// The dev stack has no zones and no mirrors, so this also takes those paths.
func TestAMemberThatCannotBootFailsTheFirstUp(t *testing.T) {
	s := newSandbox(t)
	s.Command("fault", "--corrupt", "/kubeadm$").Must(t)
	assert.Regexp(t,
		`node dev-cp-0 failed at step "download kubeadm": wrong checksum for https://dl.k8s.io/.*end of /var/log/lazuli/apply.log:.*step: download`,
		s.Make("up", "STACK=dev").MustFail(t))
	s.Command("fault").Must(t)
	s.Make("up", "STACK=dev").Must(t)
	require.NoError(t, s.CheckNodes(t, "", 2))

	// Unlike in TestMakeUp, the machines are still running.
	s.Footprint(t).CheckGoneAfterDown(t, s)
}

// addStrayInstance has one join and leave behind Pulumi's back.
func (c cluster) addStrayInstance(t *testing.T) {
	set, before := c.Resources(t, "/virtualMachineScaleSets")[0], rig.Names(c.Nodes(t, general))
	c.ARM("PATCH", set.ID, `{"sku": {"capacity": 3}}`).Must(t)
	rig.Eventually(t, 5*time.Minute, func() error { return c.CheckNodes(t, general, 3) })

	stray := slices.DeleteFunc(c.Nodes(t, general), func(node corev1.Node) bool {
		return slices.Contains(before, node.Name)
	})[0]
	assert.Equal(t, set.Name+"-00000a", stray.Name)
	assert.Equal(t, "general", stray.Labels["example.com/tier"])
	assert.Equal(t, "westeurope-1", stray.Labels[corev1.LabelTopologyZone])
	assert.Contains(t, stray.Spec.Taints, corev1.Taint{
		Key:    "example.com/rehearsal",
		Value:  "true",
		Effect: corev1.TaintEffectPreferNoSchedule,
	})

	c.ARM("DELETE", strings.TrimPrefix(stray.Spec.ProviderID, "azure://")).Must(t)
	rig.Eventually(t, 5*time.Minute, func() error { return c.CheckNodes(t, general, 2) })
	assert.Contains(t,
		c.Kubectl("get", "events", "--all-namespaces", "--field-selector=source=cloud-node-lifecycle-controller").Must(t),
		"Deleting node "+stray.Name+" because it does not exist in the cloud provider",
		"the cloud controller must be what removed the Node")
}
