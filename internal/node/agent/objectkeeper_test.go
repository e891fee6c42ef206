package agent

import (
	"errors"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/dynamic"
	dynamicfake "k8s.io/client-go/dynamic/fake"
	"k8s.io/client-go/kubernetes/fake"
	clienttesting "k8s.io/client-go/testing"

	"github.com/lazuli-k8s/lazuli/internal/contract/layout"
	"github.com/lazuli-k8s/lazuli/internal/node/kube"
)

// settledCluster has each object, and a record of them.
type settledCluster struct {
	testMember
	keeper *objectKeeper
	api    *dynamicfake.FakeDynamicClient
}

func resourceOf(ref kube.Ref) schema.GroupVersionResource {
	return schema.FromAPIVersionAndKind(ref.APIVersion, "").GroupVersion().WithResource(ref.Resource)
}

func withSettled(t *testing.T, test func(*testing.T, settledCluster)) {
	withMember(t, func(t *testing.T, m testMember) {
		api := dynamicfake.NewSimpleDynamicClient(runtime.NewScheme())
		for _, ref := range installedObjects(m.config) {
			object := &unstructured.Unstructured{Object: map[string]any{"apiVersion": ref.APIVersion, "kind": "Any"}}
			object.SetName(ref.Name)
			object.SetNamespace(ref.Namespace)
			require.NoError(t, api.Tracker().Create(resourceOf(ref), object, ref.Namespace))
		}
		m.connectObjects = func(string) (dynamic.Interface, error) { return api, nil }
		require.NoError(t, (&cluster{dependencies: m.dependencies}).recordObjects(t.Context(), m.node))
		test(t, settledCluster{m, &objectKeeper{node: m.node, members: m.etcd, api: m.client, faults: &m.faults.objects}, api})
	})
}

// comesBack deletes an object, and returns whether it is there after that long, and the heartbeat's fault.
func (c settledCluster) comesBack(t *testing.T, ref kube.Ref, limit time.Duration) (bool, string) {
	require.NoError(t, kube.IgnoreNotFound(c.api.Tracker().Delete(resourceOf(ref), ref.Namespace, ref.Name)))
	for range limit/keepingPause + 1 {
		require.NoError(t, c.keeper.runOnce(t.Context()))
		time.Sleep(keepingPause)
	}
	require.NoError(t, c.report(t.Context()))
	_, err := c.api.Tracker().Get(resourceOf(ref), ref.Namespace, ref.Name)
	return err == nil, c.heartbeat(t).ObjectFault
}

var kubeProxy = kube.DaemonSet.Named("kube-proxy")

func TestEachObjectIsPutBack(t *testing.T) {
	withSettled(t, func(t *testing.T, c settledCluster) {
		for _, ref := range installedObjects(c.config) {
			isBack, fault := c.comesBack(t, ref, 0)
			assert.True(t, isBack, ref)
			assert.Empty(t, fault)
		}
	})
}

func TestTheListOfObjectsIsWhole(t *testing.T) {
	withMember(t, func(t *testing.T, m testMember) {
		m.config.ControlPlane.WorkloadIdentity, m.config.ControlPlane.PolicyImage = true, "image"
		refs := installedObjects(m.config)
		var applied int
		for _, action := range m.client.(*fake.Clientset).Actions() {
			if patch, isPatch := action.(clienttesting.PatchAction); isPatch && patch.GetResource().Group != "" {
				applied++
				assert.True(t, slices.ContainsFunc(refs, func(ref kube.Ref) bool {
					return resourceOf(ref) == patch.GetResource() && ref.Name == patch.GetName()
				}), "%s %s", patch.GetResource(), patch.GetName())
			}
		}
		assert.Positive(t, applied)
		for _, ref := range refs {
			name := strings.NewReplacer("ies/", "y/", "s/", "/").Replace(ref.String())
			checkListed(t, func(quoted func(string) bool) bool { return quoted(name) }, name)
		}
	})
}

func TestObjectsAreLeftToAnUpdate(t *testing.T) {
	withSettled(t, func(t *testing.T, c settledCluster) {
		// Another member takes a new config, and this one still runs the former.
		other := c.node
		other.config.ControlPlane = new(*c.config.ControlPlane)
		other.config.ControlPlane.Backups.RestoreFrom = "20270101T000000Z"
		require.NoError(t, other.grantAccess(t.Context()))
		isBack, fault := c.comesBack(t, kubeProxy, 9*time.Minute)
		assert.False(t, isBack)
		assert.Empty(t, fault)
		_, fault = c.comesBack(t, kubeProxy, time.Minute)
		assert.Contains(t, fault, "an update has not finished")

		// It rolls back.
		require.NoError(t, c.applyMember(t.Context()))
		isBack, fault = c.comesBack(t, kubeProxy, 0)
		assert.True(t, isBack)
		assert.Empty(t, fault)
	})
}

func TestALostCopyOfTheObjectsIsReported(t *testing.T) {
	withSettled(t, func(t *testing.T, c settledCluster) {
		delete(c.blobs.blobs, c.settledRecord().url)
		_, fault := c.comesBack(t, kubeProxy, 10*time.Minute)
		assert.Contains(t, fault, "records/settled.json is missing")
	})
}

func TestALostRecordOfTheKeysIsReported(t *testing.T) {
	withSettled(t, func(t *testing.T, c settledCluster) {
		c.config.ControlPlane.Keys.Secrets = 1
		require.NoError(t, (&cluster{dependencies: c.dependencies}).recordObjects(t.Context(), c.node))
		isBack, fault := c.comesBack(t, kube.KeyRecord, faultPatience)
		assert.False(t, isBack)
		assert.Equal(t, "configmaps/lazuli-keys is gone or changed", fault)
	})
}

func TestOnlyTheLeaderPutsObjectsBack(t *testing.T) {
	withSettled(t, func(t *testing.T, c settledCluster) {
		c.etcd.follows = true
		isBack, fault := c.comesBack(t, kubeProxy, faultPatience)
		assert.False(t, isBack)
		assert.Empty(t, fault)
	})
}

func TestAnObjectThatIsRefusedIsNamed(t *testing.T) {
	withSettled(t, func(t *testing.T, c settledCluster) {
		c.api.PrependReactor("create", "*", func(clienttesting.Action) (bool, runtime.Object, error) {
			return true, nil, errors.New("a webhook says no")
		})
		_, fault := c.comesBack(t, kubeProxy, faultPatience)
		assert.Equal(t, "daemonsets/kube-proxy is damaged and cannot be put back: a webhook says no", fault)
	})
}

func TestTheAgentPutsItsOwnRightsBack(t *testing.T) {
	withSettled(t, func(t *testing.T, c settledCluster) {
		refusing := dynamicfake.NewSimpleDynamicClient(runtime.NewScheme())
		refusing.PrependReactor("*", "*", func(clienttesting.Action) (bool, runtime.Object, error) {
			return true, nil, apierrors.NewForbidden(schema.GroupResource{}, "", assert.AnError)
		})
		c.keeper.connectObjects = func(kubeconfig string) (dynamic.Interface, error) {
			return map[string]dynamic.Interface{layout.AgentKubeconfig: refusing, kubeconfigOf("super-admin"): c.api}[kubeconfig], nil
		}
		isBack, _ := c.comesBack(t, kube.ClusterRoleBinding.Named("kubeadm:cluster-admins"), 0)
		assert.True(t, isBack)
	})
}
