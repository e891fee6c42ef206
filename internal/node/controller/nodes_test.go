package controller

import (
	"context"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes/fake"

	"github.com/lazuli-k8s/lazuli/internal/azure"
	"github.com/lazuli-k8s/lazuli/internal/node/kube"
	"github.com/lazuli-k8s/lazuli/nodeconfig"
)

func TestANodeIsClosedForMaintenanceAndReopenedOnce(t *testing.T) {
	node := &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: "worker"}}
	c := Controller{Client: fake.NewSimpleClientset(node)}
	follow := func(status corev1.ConditionStatus) {
		var err error
		node.Status.Conditions = []corev1.NodeCondition{{Type: kube.InMaintenance, Status: status}}
		node, err = c.Client.CoreV1().Nodes().UpdateStatus(t.Context(), node, metav1.UpdateOptions{})
		require.NoError(t, err)
		require.NoError(t, c.followNotices(t.Context(), node))
		node, err = c.Client.CoreV1().Nodes().Get(t.Context(), node.Name, metav1.GetOptions{})
		require.NoError(t, err)
	}
	follow(corev1.ConditionTrue)
	assert.True(t, node.Spec.Unschedulable)
	follow(corev1.ConditionFalse)
	assert.False(t, node.Spec.Unschedulable || kube.IsClosed(node))
	assert.Empty(t, node.Status.Conditions)
}

func TestANodeThatDoesNotProbeWaitsForItsOwnRoute(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := Controller{
			Client:   fake.NewSimpleClientset(),
			Network:  nodeconfig.Routes,
			Machine:  func(context.Context, string) (azure.Machine, error) { return azure.Machine{}, nil },
			AlsoLead: func(context.Context, kube.Nodes) {},
		}
		c.lead(t.Context())
		nodes := c.Client.CoreV1().Nodes()
		read := func(name string) *corev1.Node {
			synctest.Wait()
			node, err := nodes.Get(t.Context(), name, metav1.GetOptions{})
			require.NoError(t, err)
			return node
		}
		for _, name := range []string{"first", "second", "unrouted"} {
			_, err := nodes.Create(t.Context(), &corev1.Node{
				ObjectMeta: metav1.ObjectMeta{Name: name},
				Spec:       corev1.NodeSpec{Taints: []corev1.Taint{{Key: kube.UninitializedTaint}}},
			}, metav1.CreateOptions{})
			require.NoError(t, err)
		}
		for _, name := range []string{"first", "second"} {
			time.Sleep(10 * time.Second)
			node := read(name)
			node.Status.Conditions = []corev1.NodeCondition{
				{Type: corev1.NodeReady, Status: corev1.ConditionTrue},
				{Type: corev1.NodeNetworkUnavailable, Status: corev1.ConditionFalse, LastTransitionTime: metav1.Now()},
			}
			_, err := nodes.UpdateStatus(t.Context(), node, metav1.UpdateOptions{})
			require.NoError(t, err)
		}
		check := func(name string) error { return kube.CheckUsable(name, read(name), c.Network) }

		time.Sleep(19 * time.Second)
		require.ErrorContains(t, check("first"), "not in effect yet")
		time.Sleep(2 * time.Second)
		require.NoError(t, check("first"))
		require.ErrorContains(t, check("second"), "not in effect yet")
		time.Sleep(10 * time.Second)
		assert.Empty(t, read("second").Spec.Taints)
		assert.Equal(t, []corev1.Taint{{Key: kube.RouteTaint, Effect: corev1.TaintEffectNoSchedule}}, read("unrouted").Spec.Taints)
	})
}

func TestANodeThatProbesIsOpenedByThatAlone(t *testing.T) {
	const yes, no = corev1.ConditionTrue, corev1.ConditionFalse
	longAgo, justNow := metav1.NewTime(time.Now().Add(-time.Hour)), metav1.Now()
	for name, c := range map[string]struct {
		network      nodeconfig.PodNetwork
		reach, route corev1.ConditionStatus
		routed       metav1.Time
		opens        bool
	}{
		"reached over the overlay":      {network: nodeconfig.Overlay, reach: yes, opens: true},
		"silent on the overlay":         {network: nodeconfig.Overlay, route: no, routed: longAgo},
		"reached by a new route":        {network: nodeconfig.Routes, reach: yes, route: no, routed: justNow, opens: true},
		"not reached by an old route":   {network: nodeconfig.Routes, reach: no, route: no, routed: longAgo},
		"with no peer and no route yet": {network: nodeconfig.Routes, reach: yes},
	} {
		node := &corev1.Node{
			ObjectMeta: metav1.ObjectMeta{Name: "worker"},
			Spec:       corev1.NodeSpec{Taints: []corev1.Taint{{Key: kube.RouteTaint}}},
			Status: corev1.NodeStatus{Conditions: []corev1.NodeCondition{
				{Type: kube.PodsReachable, Status: c.reach},
				{Type: corev1.NodeNetworkUnavailable, Status: c.route, LastTransitionTime: c.routed},
			}},
		}
		controller := Controller{Client: fake.NewSimpleClientset(node), Network: c.network}
		require.NoError(t, controller.awaitPodNetwork(t.Context(), node), name)
		node, err := controller.Client.CoreV1().Nodes().Get(t.Context(), node.Name, metav1.GetOptions{})
		require.NoError(t, err)
		assert.Equal(t, c.opens, len(node.Spec.Taints) == 0, name)
	}
}
