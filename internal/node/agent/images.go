package agent

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/lazuli-k8s/lazuli/internal/contract/layout"
	"github.com/lazuli-k8s/lazuli/internal/retry"
	"github.com/lazuli-k8s/lazuli/nodeconfig"
)

const kubernetesRegistry, pullPatience = "registry.k8s.io", 2 * time.Minute

func etcdImage(plane *nodeconfig.ControlPlane) string {
	return cmp.Or(plane.EtcdRepository, kubernetesRegistry) + "/etcd:" + plane.EtcdTag
}

func (n node) kubernetesImage(component string) string {
	return kubernetesRegistry + "/" + component + ":v" + n.config.Cluster.KubernetesVersion
}

// imagesOfEveryNode are those without which no pod works.
func (n node) imagesOfEveryNode() []string {
	return []string{n.config.Software.PauseImage, n.kubernetesImage("kube-proxy")}
}

func (n node) pull(ctx context.Context, images ...string) error {
	var pulls errgroup.Group
	for _, image := range images {
		pulls.Go(func() error { return n.PullImage(ctx, image) })
	}
	return pulls.Wait()
}

// pullImages comes before any restart, so that a missing image costs no downtime. It needs no kubeadm.
func (n node) pullImages(ctx context.Context) error {
	plane := n.config.ControlPlane
	images := append(n.imagesOfEveryNode(), etcdImage(plane), plane.CloudControllerImage)
	for _, pod := range []staticPod{apiServer, controllerManager, scheduler} {
		images = append(images, n.kubernetesImage(pod.name))
	}
	return n.marks().Once("known-images", fmt.Sprint(images), func() error {
		return retry.Patiently(ctx, pullPatience, func() error { return n.pull(ctx, images...) })
	})
}

// pullKubeadmsImages adds those whose versions only kubeadm knows, such as CoreDNS's.
func (n node) pullKubeadmsImages(ctx context.Context) error {
	if err := n.writeKubeadmConfig(""); err != nil {
		return err
	}
	return n.marks().Once("images", n.config.Cluster.KubernetesVersion, func() error {
		return retry.Patiently(ctx, pullPatience, func() error {
			return n.Do(ctx, layout.BinDir+"/kubeadm", "config", "images", "pull", "--config", layout.KubeadmConfig)
		})
	})
}
