package netpolicy

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"path"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"

	"github.com/lazuli-k8s/lazuli/internal/contract/layout"
	"github.com/lazuli-k8s/lazuli/internal/node/host"
	"github.com/lazuli-k8s/lazuli/internal/node/kube"
)

// markInEffect holds the pod's readiness back too. kube-router calls itself healthy before it has reached the API, and
// makes this chain only once it has read the policies.
const markInEffect = "until sleep 0.25; iptables -S KUBE-ROUTER-FORWARD; do :; done; : >" + layout.PoliciesInEffect

const markVolume = "mark"

var markDir = path.Dir(layout.PoliciesInEffect)

// ImageInUse is empty while policies are off. So it is for the DaemonSet that takes the rules off, and for an earlier
// release's, since neither would make the mark.
func ImageInUse(ctx context.Context, client kubernetes.Interface) (string, error) {
	set, err := client.AppsV1().DaemonSets(namespace).Get(ctx, name, metav1.GetOptions{})
	if err != nil {
		return "", kube.IgnoreNotFound(err)
	}
	pod := set.Spec.Template.Spec
	if !slices.ContainsFunc(pod.Volumes, func(v corev1.Volume) bool { return v.Name == markVolume }) {
		return "", nil
	}
	return pod.Containers[0].Image, nil
}

func isOn(ctx context.Context, client kubernetes.Interface) (bool, error) {
	image, err := ImageInUse(ctx, client)
	return image != "", err
}

func isReady(pod corev1.Pod) bool {
	return slices.ContainsFunc(pod.Status.Conditions, func(condition corev1.PodCondition) bool {
		return condition.Type == corev1.PodReady && condition.Status == corev1.ConditionTrue
	})
}

// IsAwaited reports whether a node is to enforce policies, and does not yet.
func IsAwaited(ctx context.Context, client kubernetes.Interface, node *corev1.Node) (bool, error) {
	if on, err := isOn(ctx, client); !on || node.Labels[corev1.LabelOSStable] != onLinux[corev1.LabelOSStable] {
		return false, err
	}
	pods, err := client.CoreV1().Pods(namespace).List(ctx,
		metav1.ListOptions{LabelSelector: "k8s-app=" + name, FieldSelector: "spec.nodeName=" + node.Name})
	return err == nil && !slices.ContainsFunc(pods.Items, isReady), err
}

// Plugin is the first in the chain of CNI plugins. It gives no pod a network until the node enforces policies, which a
// taint cannot ensure: a pod may tolerate it, name its node, or be there already when the node restarts.
type Plugin struct {
	// Mark is the path of [layout.PoliciesInEffect].
	Mark    string
	Connect func() (kubernetes.Interface, error)
}

// Run answers one of the runtime's commands.
func (p Plugin) Run(ctx context.Context, command string, answer io.Writer) (err error) {
	const version, tryAgainLater = "1.0.0", 11
	result := struct {
		Version   string   `json:"cniVersion"`
		Supported []string `json:"supportedVersions,omitempty"`
		Code      int      `json:"code,omitempty"`
		Message   string   `json:"msg,omitempty"`
	}{Version: version}
	switch command {
	case "VERSION":
		result.Supported = []string{version}
	case "ADD":
		if err = p.check(ctx); err != nil {
			result.Code, result.Message = tryAgainLater, err.Error()
		}
	default:
		return nil
	}
	return errors.Join(err, json.NewEncoder(answer).Encode(result))
}

func (p Plugin) check(ctx context.Context) error {
	if host.Exists(p.Mark) {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, 10*time.Second)
	defer cancel()
	client, err := p.Connect()
	if err != nil {
		return err
	}
	switch on, err := isOn(ctx, client); {
	case err != nil:
		return err
	case on:
		return errors.New("this node does not enforce NetworkPolicies yet; see its pod of " + name + " in " + namespace)
	}
	return host.WriteFile(p.Mark, nil, 0o644) // The next pods need no API.
}
