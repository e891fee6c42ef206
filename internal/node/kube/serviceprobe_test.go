package kube

import (
	"context"
	"net"
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/assert"
	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes/fake"
)

func TestAWorkerNamesThePartThatBreaksAService(t *testing.T) {
	labelled := func(key, value string) metav1.ObjectMeta {
		return metav1.ObjectMeta{Name: "probe", Namespace: metav1.NamespaceSystem, Labels: map[string]string{key: value}}
	}
	for name, c := range map[string]struct {
		podIsReady, podAnswers bool
		want                   string
	}{
		"kube-proxy":             {true, true, "see the log of kube-proxy"},
		"the pod network":        {true, false, "the pod network does not lead"},
		"none of its own making": {false, false, ""},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				client := fake.NewSimpleClientset(
					&corev1.Service{ObjectMeta: labelled(probeLabel, standingProbe), Spec: corev1.ServiceSpec{ClusterIP: "service"}},
					&discoveryv1.EndpointSlice{ObjectMeta: labelled(discoveryv1.LabelServiceName, "probe"), Endpoints: []discoveryv1.Endpoint{
						{Addresses: []string{"pod"}, Conditions: discoveryv1.EndpointConditions{Ready: &c.podIsReady}},
					}})
				err := ServiceProbe{Client: client, dial: func(_ context.Context, _, address string) (net.Conn, error) {
					if address != "pod:53" || !c.podAnswers {
						return nil, assert.AnError
					}
					connection, _ := net.Pipe()
					return connection, nil
				}}.Follow(t.Context())
				if c.want == "" {
					assert.NoError(t, err)
				} else {
					assert.ErrorContains(t, err, c.want)
				}
			})
		})
	}
}
