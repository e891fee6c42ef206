package agent

import (
	"context"
	"errors"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes/fake"
	listersv1 "k8s.io/client-go/listers/core/v1"
	"k8s.io/client-go/tools/cache"

	"github.com/lazuli-k8s/lazuli/internal/node/kube"
	"github.com/lazuli-k8s/lazuli/nodeconfig"
)

func TestWhatAWorkerReportsReachesTheLeader(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		client := fake.NewClientset(&corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: "w"}, Status: corev1.NodeStatus{
			Conditions: []corev1.NodeCondition{{Type: corev1.NodeReady, Status: corev1.ConditionTrue}},
		}})
		node := func() *corev1.Node {
			own, err := client.CoreV1().Nodes().Get(t.Context(), "w", metav1.GetOptions{})
			require.NoError(t, err)
			return own
		}
		var probeErr error
		report := &workerReport{client: client, node: node, own: new(faults), probe: func(context.Context) error { return probeErr }}
		leader := workerFaults{client: client, config: nodeconfig.Config{ControlPlane: &nodeconfig.ControlPlane{}}, faults: new(faults)}
		after := func(limit time.Duration, isReporting bool) string {
			for range limit/keepingPause + 1 {
				if isReporting {
					require.NoError(t, report.runOnce(t.Context()))
				}
				watched := cache.NewIndexer(cache.MetaNamespaceKeyFunc, nil)
				require.NoError(t, watched.Add(node()))
				require.NoError(t, leader.runOnce(t.Context(), kube.Nodes{NodeLister: listersv1.NewNodeLister(watched)}))
				time.Sleep(keepingPause)
			}
			return leader.faults.status()
		}
		assert.Empty(t, after(time.Hour, false), "an earlier agent never reports")
		assert.Empty(t, after(time.Hour, true))

		probeErr = errors.New("see kube-proxy\x1b[2J" + strings.Repeat("!", 5000))
		assert.Empty(t, after(time.Minute, true), "kube-proxy may be restarting")
		assert.Regexp(t, `^w reports: see kube-proxy \[2J!{100,200}$`, after(2*time.Minute, true))
		probeErr = nil
		assert.Empty(t, after(0, true))

		assert.Equal(t, "the service lazuli-node on w has stopped reporting", after(reportLifetime, false))
		require.NoError(t, kube.Close(t.Context(), client, node()))
		assert.Empty(t, after(0, false), "it is on its way out")
	})
}
