package rollout

import (
	"net/netip"
	"slices"
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes/fake"
	k8stesting "k8s.io/client-go/testing"

	"github.com/lazuli-k8s/lazuli/internal/node/kube"
)

func TestTheNodeOfAnEarlierWorkerDoesNotCountForOneOfTheSameName(t *testing.T) {
	withFleet(t, func(t *testing.T, fleet *fakeFleet) {
		machine := fleet.workers["a"][0]
		node := fleet.roller.Nodes.Find(machine.Name).DeepCopy()
		node.Status.Addresses = []corev1.NodeAddress{{Type: corev1.NodeInternalIP, Address: "10.0.0.9"}}
		_, err := fleet.roller.Client.CoreV1().Nodes().UpdateStatus(t.Context(), node, metav1.UpdateOptions{})
		require.NoError(t, err)
		synctest.Wait()

		machine.Address = netip.MustParseAddr("10.0.0.9")
		require.NoError(t, fleet.roller.check(machine))
		machine.Address = netip.MustParseAddr("10.0.0.4")
		assert.ErrorIs(t, fleet.roller.check(machine), kube.ErrUnregistered)
	})
}

func TestAnInternalServiceGivesUpAnAddressThatAWorkerHas(t *testing.T) {
	internal := map[string]string{"service.beta.kubernetes.io/azure-load-balancer-internal": "true"}
	for name, test := range map[string]struct {
		annotations map[string]string
		address     string
		isKept      bool
	}{
		"taken":                    {internal, "10.0.0.4", false},
		"its own":                  {internal, "10.0.0.5", true},
		"another controller's way": {nil, "10.0.0.4", true},
	} {
		t.Run(name, func(t *testing.T) {
			withFleet(t, func(t *testing.T, fleet *fakeFleet) {
				fleet.workers["a"][0].Address = netip.MustParseAddr("10.0.0.4")
				service := &corev1.Service{ObjectMeta: metav1.ObjectMeta{Name: "shop", Annotations: test.annotations}}
				service.Spec.Type = corev1.ServiceTypeLoadBalancer
				service.Status.LoadBalancer.Ingress = []corev1.LoadBalancerIngress{{IP: test.address}}
				services := fleet.roller.Client.CoreV1().Services("team")
				_, err := services.Create(t.Context(), service, metav1.CreateOptions{})
				require.NoError(t, err)

				require.NoError(t, fleet.resize(t, 1, 2))
				service, err = services.Get(t.Context(), "shop", metav1.GetOptions{})
				require.NoError(t, err)
				assert.Equal(t, test.isKept, len(service.Status.LoadBalancer.Ingress) == 1)
			})
		})
	}
}

func TestARolloutListsServicesOnceForAllItsSets(t *testing.T) {
	withFleet(t, func(t *testing.T, fleet *fakeFleet) {
		client := fleet.roller.Client.(*fake.Clientset)
		client.ClearActions()
		require.NoError(t, fleet.resize(t, 2, 2))
		listings := slices.DeleteFunc(client.Actions(), func(action k8stesting.Action) bool { return !action.Matches("list", "services") })
		assert.Len(t, listings, 1)
	})
}
