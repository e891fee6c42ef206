package controller

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes/fake"

	"github.com/lazuli-k8s/lazuli/internal/contract/naming"
	"github.com/lazuli-k8s/lazuli/internal/node/kube"
)

func TestChangedLabelsArePutBack(t *testing.T) {
	claimed := map[string]string{naming.PoolLabel: "vault", "own": "kept"}
	wanted := map[string]string{naming.PoolLabel: "web", naming.RestrictedPoolLabel: "web", "tier": "", "own": "kept"}
	client := fake.NewClientset()
	records := kube.SetRecords{Client: client}
	require.NoError(t, records.Put(t.Context(), kube.SetRecord{Name: "c-web-1", Pool: "web", Labels: map[string]string{"tier": ""}}))
	for name, want := range map[string]map[string]string{
		"c-web-1-00000a": wanted,
		naming.ComputerNamePrefix("c-web-1", true) + "000001": wanted,
		"c-web-1-2-00000a": claimed,
		"c-cp-0":           claimed,
	} {
		nodes := client.CoreV1().Nodes()
		node, err := nodes.Create(t.Context(), &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: name, Labels: claimed}},
			metav1.CreateOptions{})
		require.NoError(t, err)
		require.NoError(t, (&poolLabels{records: records}).putBack(t.Context(), node))
		node, err = nodes.Get(t.Context(), name, metav1.GetOptions{})
		require.NoError(t, err)
		assert.Equal(t, want, node.Labels, name)
	}
}
