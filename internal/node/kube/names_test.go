package kube

import (
	"net/netip"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes/fake"
)

func TestClaimName(t *testing.T) {
	for name, test := range map[string]struct {
		node, address      string
		ready              corev1.ConditionStatus
		refused, isDeleted bool
	}{
		"a name that is free":              {node: "other", address: "10.0.0.9", ready: corev1.ConditionUnknown},
		"the same worker, reimaged":        {node: "worker", address: "10.0.0.4", ready: corev1.ConditionUnknown},
		"an earlier worker of the name":    {node: "worker", address: "10.0.0.9", ready: corev1.ConditionUnknown, isDeleted: true},
		"a live Node":                      {node: "worker", address: "10.0.0.4", ready: corev1.ConditionTrue, refused: true},
		"a live Node with another address": {node: "worker", address: "10.0.0.9", ready: corev1.ConditionTrue, refused: true},
	} {
		t.Run(name, func(t *testing.T) {
			client := fake.NewClientset(&corev1.Node{
				ObjectMeta: metav1.ObjectMeta{Name: test.node},
				Status: corev1.NodeStatus{
					Conditions: []corev1.NodeCondition{{Type: corev1.NodeReady, Status: test.ready}},
					Addresses: []corev1.NodeAddress{
						{Type: corev1.NodeHostName, Address: test.node}, {Type: corev1.NodeInternalIP, Address: test.address},
					},
				},
			})
			err := ClaimName(t.Context(), client, "worker", netip.MustParseAddr("10.0.0.4"))
			if test.refused {
				require.EqualError(t, err, "a live node is already named worker")
			} else {
				require.NoError(t, err)
			}
			nodes, err := client.CoreV1().Nodes().List(t.Context(), metav1.ListOptions{})
			require.NoError(t, err)
			assert.Equal(t, test.isDeleted, len(nodes.Items) == 0)
		})
	}
}
