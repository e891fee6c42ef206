package netpolicy

import (
	"errors"
	"net/netip"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/kubernetes/fake"

	"github.com/lazuli-k8s/lazuli/nodeconfig"
)

func start(t *testing.T, client kubernetes.Interface) {
	cluster := nodeconfig.Cluster{Name: "shop", ServiceCIDR: netip.MustParsePrefix("10.96.0.0/16")}
	require.NoError(t, Enforcer{Client: client}.Start(t.Context(), "router", cluster))
}

func TestTheEnforcerReachesTheAPIWithoutKubeProxy(t *testing.T) {
	client := fake.NewClientset()
	start(t, client)
	set, err := client.AppsV1().DaemonSets(namespace).Get(t.Context(), name, metav1.GetOptions{})
	require.NoError(t, err)
	assert.Subset(t, set.Spec.Template.Spec.Containers[0].Env, []corev1.EnvVar{
		{Name: "KUBERNETES_SERVICE_HOST", Value: "api.shop.lazuli.internal"}, {Name: "KUBERNETES_SERVICE_PORT", Value: "6443"},
	})
}

func TestANewLinuxNodeAwaitsItsEnforcer(t *testing.T) {
	client := fake.NewClientset()
	isAwaited := func(system string) bool {
		awaited, err := IsAwaited(t.Context(), client,
			&corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: "new", Labels: map[string]string{corev1.LabelOSStable: system}}})
		require.NoError(t, err)
		return awaited
	}
	assert.False(t, isAwaited("linux"))
	start(t, client)
	assert.False(t, isAwaited("windows"))
	pod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Name: "a", Namespace: namespace, Labels: map[string]string{"k8s-app": name}}}
	require.NoError(t, client.Tracker().Add(pod))
	assert.True(t, isAwaited("linux"))
	pod.Status.Conditions = []corev1.PodCondition{{Type: corev1.PodReady, Status: corev1.ConditionTrue}}
	_, err := client.CoreV1().Pods(namespace).UpdateStatus(t.Context(), pod, metav1.UpdateOptions{})
	require.NoError(t, err)
	assert.False(t, isAwaited("linux"))
}

func TestAPodGetsItsNetworkOnlyWithPoliciesInEffectOrOff(t *testing.T) {
	client, mark := fake.NewClientset(), filepath.Join(t.TempDir(), "mark")
	var apiErr error
	run := func(command string) (string, error) {
		var answer strings.Builder
		err := Plugin{mark, func() (kubernetes.Interface, error) { return client, apiErr }}.Run(t.Context(), command, &answer)
		return answer.String(), err
	}
	answer, err := run("ADD")
	require.NoError(t, err)
	assert.JSONEq(t, `{"cniVersion": "1.0.0"}`, answer)

	start(t, client)
	require.NoError(t, os.Remove(mark)) // As a restart does.
	answer, err = run("ADD")
	require.Error(t, err)
	assert.Contains(t, answer, "does not enforce NetworkPolicies yet")

	apiErr = errors.New("no API")
	_, err = run("ADD")
	require.ErrorIs(t, err, apiErr)
	_, err = run("DEL")
	require.NoError(t, err)
	require.NoError(t, os.WriteFile(mark, nil, 0o600))
	_, err = run("ADD")
	require.NoError(t, err)
}
