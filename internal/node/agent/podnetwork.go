package agent

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"regexp"
	"slices"
	"time"

	"k8s.io/client-go/kubernetes"

	"github.com/lazuli-k8s/lazuli/internal/azure"
	"github.com/lazuli-k8s/lazuli/internal/contract/heartbeat"
	"github.com/lazuli-k8s/lazuli/internal/contract/layout"
	"github.com/lazuli-k8s/lazuli/internal/node/host"
	"github.com/lazuli-k8s/lazuli/internal/node/podnet"
	"github.com/lazuli-k8s/lazuli/internal/node/render"
	"github.com/lazuli-k8s/lazuli/internal/retry"
	"github.com/lazuli-k8s/lazuli/nodeconfig"
)

// keepPodNetwork runs until ctx ends. What it has put in the kernel outlasts it.
func keepPodNetwork(ctx context.Context, config nodeconfig.Config, client kubernetes.Interface, name string, found *faults) {
	if !layout.HasTunnel(config) {
		return
	}
	keeper := podnet.Keeper{
		Client:   client,
		Name:     name,
		Network:  config.Cluster.PodNetwork,
		IsMember: config.ControlPlane != nil,
		Tunnel:   podnet.NewTunnel(cmp.Or(config.Cluster.MTU, layout.SafeMTU)),
		Observe: func(err error) {
			if err != nil {
				found.observe(faultOf("the pod network", "is broken: %v", err))
			} else {
				found.observe()
			}
		},
	}
	retry.Forever(ctx, "keep the pod network", time.Second, keeper.Run)
}

func (n node) newPublisher(client kubernetes.Interface, workers *azure.Directory) *podnet.Publisher {
	plane := n.config.ControlPlane
	return &podnet.Publisher{
		Client:  client,
		Cluster: n.config.Cluster,
		Machine: func(ctx context.Context, name string) (azure.Machine, error) {
			// Azure has given each member's NIC the address of the config.
			for _, member := range plane.Members {
				if member.Name == name {
					return azure.Machine{Address: member.Address}, nil
				}
			}
			return workers.Find(ctx, func(worker azure.Machine) bool { return worker.Name == name })
		},
		WishesOverlay: func(ctx context.Context) (bool, error) {
			_, _, err := n.store.Read(ctx, plane.RecordsURL+"/"+layout.OverlayWishBlob)
			if errors.Is(err, azure.ErrNoBlob) {
				return false, nil
			}
			return err == nil, err
		},
	}
}

var cniPodRange = regexp.MustCompile(`"subnet": "([^"]+)"`)

// renewCNIConfig is for a member whose MTU changes. containerd fills its template in only while there is no config.
func (n node) renewCNIConfig() error {
	content, _ := os.ReadFile(n.Path(layout.CNIConfig)) // A node that has none has no range to find.
	podRange := cniPodRange.FindSubmatch(content)
	if podRange == nil || !layout.HasTunnel(n.config) {
		return nil
	}
	return host.WriteFile(n.Path(layout.CNIConfig), []byte(render.CNIConfig(n.config, string(podRange[1]))), 0o644)
}

// clearFormerRoutes follows a move to the overlay. It goes by the nodes' addresses, since overlay clusters that share a
// table need not have ranges of their own.
func (c *cluster) clearFormerRoutes(ctx context.Context) error {
	if c.config.Cluster.PodNetwork != nodeconfig.Overlay || c.config.ControlPlane.RouteTableID == "" {
		return nil
	}
	fleet, err := azure.NewFleet(c.config, c.credential)
	if err != nil {
		return err
	}
	return retry.Patiently(ctx, 5*time.Minute, func() error {
		workers, err := fleet.Workers(ctx)
		if err != nil {
			return err
		}
		own := map[string]bool{}
		for _, worker := range workers {
			own[worker.Address.String()] = true
		}
		for _, member := range c.config.ControlPlane.Members {
			own[member.Address.String()] = true
		}
		return fleet.ClearRoutes(ctx, c.config.Cluster.PodCIDR, func(address string) bool { return own[address] })
	})
}

// awaitReturnToRoutes ends a move from the overlay, unless another rollout still has workers that need the tunnel.
func (c *cluster) awaitReturnToRoutes(ctx context.Context) error {
	if c.config.Cluster.PodNetwork != nodeconfig.Routes {
		return nil
	}
	self := node{dependencies: c.dependencies, config: c.config}
	check := func() error {
		beats, err := self.readBeats(ctx)
		for _, beat := range beats {
			if tunnel := beat.Tunnel; beat.IsFresh(time.Now()) && tunnel != (heartbeat.Tunnel{}) && !tunnel.AsWished {
				return fmt.Errorf("it is still in use: %s", cmp.Or(tunnel.Waiting, "its last worker has only just gone"))
			}
		}
		return err
	}
	if check() == nil {
		return nil
	}
	fleet, err := azure.NewFleet(c.config, c.credential)
	if err != nil {
		return err
	}
	workers, err := fleet.Workers(ctx)
	if err != nil || slices.ContainsFunc(workers, func(worker azure.Machine) bool { return worker.OwnAddressOnly }) {
		return err
	}
	return retry.Poll(ctx, 10*time.Minute, check)
}
