package agent

import (
	"context"
	"errors"
	"log/slog"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/lazuli-k8s/lazuli/internal/contract/layout"
	"github.com/lazuli-k8s/lazuli/internal/node/host"
	"github.com/lazuli-k8s/lazuli/internal/node/kube"
	"github.com/lazuli-k8s/lazuli/internal/node/netpolicy"
	"github.com/lazuli-k8s/lazuli/nodeconfig"
)

// headStart is a step that only saves time. Whoever needs its work does it again, and reports what fails.
func headStart(name string, work func(context.Context) error) step {
	return step{name, func(ctx context.Context) error {
		limited, cancel := context.WithTimeout(ctx, time.Minute)
		defer cancel()
		if err := work(limited); err != nil && ctx.Err() == nil {
			slog.Info("left for later: "+name, "error", err)
		}
		return nil
	}}
}

// pullForKubelet gets a worker what its kubelet will ask for first.
func (n node) pullForKubelet(ctx context.Context) error {
	if layout.IsWindows(n.config) {
		return nil
	}
	return n.pull(ctx, n.imagesOfEveryNode()...)
}

// pullPolicyImage is for a worker that has joined. Its config does not name the image.
func (n node) pullPolicyImage(ctx context.Context) error {
	if layout.IsWindows(n.config) {
		return nil
	}
	client, err := kube.ConnectWith(n.Path(layout.KubeletKubeconfig))
	if err != nil {
		return err
	}
	asking, cancel := context.WithTimeout(ctx, 10*time.Second)
	defer cancel()
	image, err := netpolicy.ImageInUse(asking, client)
	if image == "" {
		return err
	}
	return n.PullImage(ctx, image)
}

// mayBeginSettling is for a new cluster's first member, which has time while the others join and Azure starts the next gate.
func (n node) mayBeginSettling() bool {
	plane := n.config.ControlPlane
	// With other keys than the first, the lack of kube-proxy must go on telling settle that no pod has had any.
	return n.machine.Name == plane.Members[0].Name && !host.Exists(n.Path(lastGoodConfig)) && plane.Keys == nodeconfig.Keys{}
}

func (n node) copyPolicyImageEarly(ctx context.Context) (err error) {
	if n.mayBeginSettling() {
		_, err = n.policyImage().Complete(ctx)
	}
	return err
}

// installDaemonsEarly installs what [settle] runs on every node.
func (n node) installDaemonsEarly(ctx context.Context) (err error) {
	if !n.mayBeginSettling() {
		return nil
	}
	c := cluster{dependencies: n.dependencies, config: n.config}
	if c.client, err = n.connectAPI(); err != nil {
		return err
	}
	// A new VM may be joining a cluster whose other members are on an earlier config.
	_, err = c.client.AppsV1().DaemonSets(metav1.NamespaceSystem).Get(ctx, "kube-proxy", metav1.GetOptions{})
	if !apierrors.IsNotFound(err) {
		return err
	}
	// Without the copy, each node would ask Docker Hub.
	if err := errors.Join(n.kubeadmPhase(ctx, "addon", "kube-proxy"), n.copyPolicyImageEarly(ctx)); err != nil {
		return err
	}
	return c.switchNetworkPolicy(ctx)
}
