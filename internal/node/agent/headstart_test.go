package agent

import (
	"net/http"
	"os"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes/fake"
	clienttesting "k8s.io/client-go/testing"

	"github.com/lazuli-k8s/lazuli/internal/node/kube"
	"github.com/lazuli-k8s/lazuli/nodeconfig"
)

// replaceVM leaves the member as a new VM is, on its former etcd disk.
func (m testMember) replaceVM(t *testing.T) {
	require.NoError(t, os.Remove(m.Path(lastGoodConfig)))
	require.NoError(t, os.Remove(m.manifestPath(apiServer)))
}

func (m testMember) hasStartedPolicy() bool {
	return slices.ContainsFunc(m.client.(*fake.Clientset).Actions(), func(action clienttesting.Action) bool {
		applied, isPatch := action.(clienttesting.PatchAction)
		return isPatch && applied.GetName() == kube.PolicyEnforcer
	})
}

func withPolicy(image string) func(*nodeconfig.Config) {
	return func(config *nodeconfig.Config) { config.ControlPlane.PolicyImage = image }
}

func TestOnlyANewClusterGetsItsDaemonsBeforeSettle(t *testing.T) {
	withMember(t, func(t *testing.T, m testMember) {
		require.NoError(t, m.apply(t, withPolicy("a.io/router")))
		assert.NotContains(t, m.host.events, "install kube-proxy", "the member has come up before")

		m.replaceVM(t)
		require.NoError(t, m.apply(t, withPolicy("a.io/router")))
		assert.Contains(t, m.host.events, "install kube-proxy")
		assert.True(t, m.hasStartedPolicy())

		_, err := m.client.AppsV1().DaemonSets(metav1.NamespaceSystem).Create(t.Context(),
			&appsv1.DaemonSet{ObjectMeta: metav1.ObjectMeta{Name: "kube-proxy"}}, metav1.CreateOptions{})
		require.NoError(t, err)
		m.replaceVM(t)
		m.host.events = nil
		require.NoError(t, m.apply(t, withPolicy("a.io/router")))
		assert.NotContains(t, m.host.events, "install kube-proxy", "the cluster has settled before")
	})
}

type noNetwork struct{}

func (noNetwork) RoundTrip(*http.Request) (*http.Response, error) { return nil, assert.AnError }

func TestAnImageThatCannotBeCopiedIsLeftToSettle(t *testing.T) {
	usual := http.DefaultTransport
	http.DefaultTransport = noNetwork{}
	defer func() { http.DefaultTransport = usual }()
	withMember(t, func(t *testing.T, m testMember) {
		m.replaceVM(t)
		require.NoError(t, m.apply(t, withPolicy("docker.io/router")))
		assert.False(t, m.hasStartedPolicy())
	})
}

func TestANewAPIServerWaitsForAJoinButNotForLong(t *testing.T) {
	for joinsAfter, want := range map[time.Duration]time.Duration{0: 0, 6 * time.Second: 6 * time.Second, time.Hour: 10 * time.Second} {
		withMember(t, func(t *testing.T, m testMember) {
			start := time.Now()
			m.etcd.lastJoins = start.Add(joinsAfter)
			require.NoError(t, m.awaitJoins(t.Context()))
			assert.Zero(t, time.Since(start), "one that has run does not wait")

			m.replaceVM(t)
			require.NoError(t, m.awaitJoins(t.Context()))
			assert.InDelta(t, want, time.Since(start), float64(time.Second/2))
		})
	}
}
