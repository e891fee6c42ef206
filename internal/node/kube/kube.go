// Package kube holds what the agent's parts share in dealing with the Kubernetes API.
package kube

import (
	"errors"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/client-go/transport"

	"github.com/lazuli-k8s/lazuli/internal/contract/layout"
	"github.com/lazuli-k8s/lazuli/nodeconfig"
)

// Marks on a Node.
const (
	ControlPlaneRole   = "node-role.kubernetes.io/control-plane"
	UninitializedTaint = "node.cloudprovider.kubernetes.io/uninitialized"
	// RouteTaint stays until a new node's peers can reach its pods and its NetworkPolicies are in effect. By its prefix the
	// autoscaler counts the node as still starting, and so adds no other in its place.
	RouteTaint = "startup-taint.cluster-autoscaler.kubernetes.io/lazuli-route"
)

// PolicyEnforcer names the DaemonSet that enforces NetworkPolicies.
const PolicyEnforcer = "network-policy"

// The conditions with which a worker says that Azure is about to delete it, or to restart it.
const (
	Leaving       corev1.NodeConditionType = "DeletionScheduled"
	InMaintenance corev1.NodeConditionType = "MaintenanceScheduled"
)

// PodsReachable is the condition with which a Linux node says whether its peers have answered over the pod network.
const PodsReachable corev1.NodeConditionType = "LazuliPodsReachable"

// Owned applies objects as Lazuli, taking back fields that others changed.
var Owned = metav1.ApplyOptions{FieldManager: "lazuli-node", Force: true}

func init() {
	// By default a client goes on with a certificate for five minutes after it was renewed.
	transport.CertCallbackRefreshDuration = 10 * time.Second
}

// Connect returns an administrator's client of this member's own API server.
func Connect() (kubernetes.Interface, error) { return ConnectWith(layout.AgentKubeconfig) }

// ConnectWith returns a client that follows the renewals of its kubeconfig's certificate.
func ConnectWith(kubeconfig string) (kubernetes.Interface, error) {
	return connect(kubeconfig, kubernetes.NewForConfig)
}

// ConnectUntyped is [ConnectWith] for objects of any kind.
func ConnectUntyped(kubeconfig string) (dynamic.Interface, error) {
	return connect(kubeconfig, dynamic.NewForConfig)
}

func connect[Client any](kubeconfig string, newClient func(*rest.Config) (Client, error)) (none Client, _ error) {
	config, err := clientcmd.BuildConfigFromFlags("", kubeconfig)
	if err != nil {
		return none, err
	}
	config.QPS, config.Burst = 200, 400
	return newClient(config)
}

// Condition returns one of a node's conditions, with an empty status if it has none of that type.
func Condition(node *corev1.Node, kind corev1.NodeConditionType) corev1.NodeCondition {
	for _, condition := range node.Status.Conditions {
		if condition.Type == kind {
			return condition
		}
	}
	return corev1.NodeCondition{}
}

// HasNotice reports whether a worker has said that Azure is about to delete or restart it.
func HasNotice(node *corev1.Node) bool {
	return Condition(node, Leaving).Status == corev1.ConditionTrue ||
		Condition(node, InMaintenance).Status == corev1.ConditionTrue
}

// IsUninitialized reports whether a taint is the one that a kubelet registers with.
func IsUninitialized(taint corev1.Taint) bool { return taint.Key == UninitializedTaint }

// AwaitsRoute reports whether a taint is the one that a new Node has until its pods can be reached.
func AwaitsRoute(taint corev1.Taint) bool { return taint.Key == RouteTaint }

// ErrUnregistered says that a machine has no Node.
var ErrUnregistered = errors.New("has not registered")

// CheckUsable fails unless pods on the node can run and be reached, or would but for a network that the user has yet to
// bring. node may be nil.
func CheckUsable(name string, node *corev1.Node, network nodeconfig.PodNetwork) error {
	if node == nil {
		return fmt.Errorf("node %s %w", name, ErrUnregistered)
	}
	if slices.ContainsFunc(node.Spec.Taints, IsUninitialized) {
		return fmt.Errorf("node %s is not initialised; see journalctl -u lazuli-node on the control plane", name)
	}
	if network == nodeconfig.NoNetwork {
		return nil
	}
	if ready := Condition(node, corev1.NodeReady); ready.Status != corev1.ConditionTrue {
		return fmt.Errorf("node %s is not Ready: %s", name, ready.Message)
	}
	if network == nodeconfig.Routes && Condition(node, corev1.NodeNetworkUnavailable).Status != corev1.ConditionFalse {
		return fmt.Errorf("node %s has no route; see the log of cloud-controller-manager", name)
	}
	if reach := Condition(node, PodsReachable); reach.Status == corev1.ConditionFalse {
		return fmt.Errorf("the pods of node %s cannot be reached: %s", name, reach.Message)
	}
	if slices.ContainsFunc(node.Spec.Taints, AwaitsRoute) {
		return fmt.Errorf("the pod network of node %s is not in effect yet, or its pod of %s in kube-system is not ready",
			name, PolicyEnforcer)
	}
	return nil
}
