package controller

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes/fake"

	"github.com/lazuli-k8s/lazuli/internal/node/kube"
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
