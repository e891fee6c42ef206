package rollout

import (
	"context"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/kubernetes/fake"

	"github.com/lazuli-k8s/lazuli/internal/azure"
	"github.com/lazuli-k8s/lazuli/internal/node/kube"
)

// balancer has the old node from one time until it is excluded, and the new one from another.
type balancer struct {
	Fleet
	nodes          kube.Nodes
	hasOld, hasNew time.Time
}

func (b balancer) Balanced(context.Context) (addresses []string, _ error) {
	if !time.Now().Before(b.hasOld) && !metav1.HasLabel(b.nodes.Find("old").ObjectMeta, corev1.LabelNodeExcludeBalancers) {
		addresses = append(addresses, "old")
	}
	if !time.Now().Before(b.hasNew) {
		addresses = append(addresses, "new")
	}
	return addresses, nil
}

func TestANodeLeavesTheBalancersOnceItIsDrainedAndItsSuccessorIsProbed(t *testing.T) {
	for name, test := range map[string]struct{ hasOld, hasNew, drained, staysUntil, isOutBy time.Duration }{
		"a long drain covers the probes":      {drained: 30, staysUntil: 30, isOutBy: 32},
		"a short one does not":                {drained: 2, staysUntil: 10, isOutBy: 11},
		"the successor comes late":            {hasNew: 20, drained: 2, staysUntil: 30, isOutBy: 70},
		"the balancer is made during a drain": {hasOld: 5, hasNew: 5, drained: 30, staysUntil: 40, isOutBy: 42},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				start := time.Now()
				at := func(seconds time.Duration) time.Time { return start.Add(seconds * time.Second) }
				pod := &corev1.Pod{
					ObjectMeta: metav1.ObjectMeta{Name: "slow", Namespace: "shop", DeletionTimestamp: &metav1.Time{Time: start}},
					Spec:       corev1.PodSpec{NodeName: "old"},
				}
				objects := []runtime.Object{pod}
				for _, node := range []string{"old", "new"} {
					objects = append(objects, &corev1.Node{
						ObjectMeta: metav1.ObjectMeta{Name: node},
						Status:     corev1.NodeStatus{Addresses: []corev1.NodeAddress{{Address: node}}},
					})
				}
				client := fake.NewSimpleClientset(objects...)
				nodes, err := kube.WatchNodes(t.Context(), client)
				require.NoError(t, err)
				time.AfterFunc(time.Until(at(test.drained)), func() {
					assert.NoError(t, client.CoreV1().Pods(pod.Namespace).Delete(t.Context(), pod.Name, metav1.DeleteOptions{}))
				})
				roller := Roller{Fleet: balancer{nodes: nodes, hasOld: at(test.hasOld), hasNew: at(test.hasNew)}, Client: client, Nodes: nodes}
				drained := make(chan error)
				go func() {
					drained <- roller.drain(t.Context(), []worker{{Machine: azure.Machine{Name: "old"}}}, []*corev1.Node{nodes.Find("new")}, time.Hour)
				}()

				time.Sleep(time.Until(at(test.staysUntil)) - time.Millisecond)
				assert.NotContains(t, nodes.Find("old").Labels, corev1.LabelNodeExcludeBalancers)
				time.Sleep(time.Until(at(test.isOutBy)))
				assert.Contains(t, nodes.Find("old").Labels, corev1.LabelNodeExcludeBalancers)
				assert.NoError(t, <-drained)
			})
		})
	}
}
