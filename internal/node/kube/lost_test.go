package kube

import (
	"errors"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/kubernetes/fake"
	clienttesting "k8s.io/client-go/testing"
)

func TestOnlyANodeWithNoMachineIsRemovedAtOnce(t *testing.T) {
	client := fake.NewSimpleClientset()
	for _, name := range []string{"lost", "there", "unknown"} {
		require.NoError(t, client.Tracker().Add(&corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: name}}))
	}
	var deleted []string
	client.PrependReactor("list", "pods", func(action clienttesting.Action) (bool, runtime.Object, error) {
		node, _ := action.(clienttesting.ListAction).GetListRestrictions().Fields.RequiresExactMatch("spec.nodeName")
		return true, &corev1.PodList{Items: []corev1.Pod{{ObjectMeta: metav1.ObjectMeta{Name: "on-" + node}}}}, nil
	})
	client.PrependReactor("delete", "*", func(action clienttesting.Action) (bool, runtime.Object, error) {
		deletion := action.(clienttesting.DeleteAction)
		if deleted = append(deleted, deletion.GetName()); action.GetResource().Resource == "pods" {
			assert.Equal(t, new(int64(0)), deletion.GetDeleteOptions().GracePeriodSeconds, "no kubelet will confirm it")
		}
		return true, nil, nil
	})
	err := RemoveLost(t.Context(), client, []string{"there", "lost", "unknown"}, func(name string) (bool, error) {
		return name == "there", map[string]error{"unknown": errors.New("no answer")}[name]
	})
	assert.ErrorContains(t, err, "no answer")
	assert.Equal(t, []string{"lost", "on-lost"}, deleted)
}
