package agent

import (
	"context"
	"fmt"
	"os"
	"time"

	"k8s.io/client-go/kubernetes"

	"github.com/lazuli-k8s/lazuli/internal/contract/layout"
	"github.com/lazuli-k8s/lazuli/internal/node/imagecopy"
	"github.com/lazuli-k8s/lazuli/internal/node/kube"
	"github.com/lazuli-k8s/lazuli/internal/node/netpolicy"
	"github.com/lazuli-k8s/lazuli/internal/node/render"
	"github.com/lazuli-k8s/lazuli/internal/retry"
)

// RunPolicyPlugin is the agent as a CNI plugin.
func RunPolicyPlugin(ctx context.Context) error {
	return netpolicy.Plugin{
		Mark:    layout.PoliciesInEffect,
		Connect: func() (kubernetes.Interface, error) { return kube.ConnectWith(layout.KubeletKubeconfig) },
	}.Run(ctx, os.Getenv("CNI_COMMAND"), os.Stdout)
}

func (n node) policyImage() imagecopy.Copy {
	own := n.config.ControlPlane
	sources := []string{imagecopy.DockerHub}
	if mirror := n.config.Mirrors.Registries[layout.DockerHub]; mirror != "" {
		sources = []string{render.MirrorAPI(mirror), imagecopy.DockerHub}
	}
	return imagecopy.Copy{Image: own.PolicyImage, Blobs: n.store, ContainerURL: own.RecordsURL, Sources: sources}
}

func (n node) copyPolicyImage(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, 15*time.Minute)
	defer cancel()
	image := n.policyImage()
	if err := retry.Patiently(ctx, 2*time.Minute, func() error { _, err := image.Complete(ctx); return err }); err != nil {
		return fmt.Errorf("%s: %w; try again later, give mirrors.registries a mirror of %s, or set network.ignorePolicies",
			image.Image, err, layout.DockerHub)
	}
	return nil
}

// keepPolicyImage is for etcd's leader.
func (n node) keepPolicyImage(ctx context.Context, members etcdCluster, found *faults) {
	retry.Forever(ctx, "keep kube-router's image", time.Minute, func(ctx context.Context) error {
		ctx, cancel := context.WithTimeout(ctx, 15*time.Minute)
		defer cancel()
		// The first copy is settle's to make.
		own := n.settledRecord()
		record, _, err := own.read(ctx)
		var lacked bool
		if record.Config == own.config && members.Leads(ctx) {
			lacked, err = n.policyImage().Complete(ctx)
		}
		if lacked {
			found.observe(damaged("the copy of kube-router's image", err))
		} else {
			found.observe()
		}
		return err
	})
}

func (c *cluster) switchNetworkPolicy(ctx context.Context) error {
	enforcer := netpolicy.Enforcer{Client: c.client, Nodes: c.nodes}
	if image := c.config.ControlPlane.PolicyImage; image != "" {
		return enforcer.Start(ctx, image, c.config.Cluster)
	}
	return enforcer.Stop(ctx)
}

func (c *cluster) awaitNetworkPolicy(ctx context.Context) error {
	if c.config.ControlPlane.PolicyImage == "" {
		return nil
	}
	return netpolicy.Enforcer{Client: c.client, Nodes: c.nodes}.Await(ctx)
}
