package agent

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/lazuli-k8s/lazuli/internal/contract/layout"
	"github.com/lazuli-k8s/lazuli/internal/retry"
	"github.com/lazuli-k8s/lazuli/nodeconfig"
)

func etcdImage(plane *nodeconfig.ControlPlane) string {
	return cmp.Or(plane.EtcdRepository, "registry.k8s.io") + "/etcd:" + plane.EtcdTag
}

// pullImages comes before any restart, so that a missing image costs no downtime.
func (n node) pullImages(ctx context.Context) error {
	if err := n.writeKubeadmConfig(""); err != nil {
		return err
	}
	plane := n.config.ControlPlane
	unknownToKubeadm := []string{plane.CloudControllerImage, n.config.Software.PauseImage}
	mark := fmt.Sprint(n.config.Cluster.KubernetesVersion, etcdImage(plane), unknownToKubeadm)
	return n.marks().Once("images", mark, func() error {
		return retry.Patiently(ctx, 2*time.Minute, func() error {
			err := n.Do(ctx, layout.BinDir+"/kubeadm", "config", "images", "pull", "--config", layout.KubeadmConfig)
			for _, image := range unknownToKubeadm {
				err = errors.Join(err, n.PullImage(ctx, image))
			}
			return err
		})
	})
}
