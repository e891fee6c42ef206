package components

import (
	"cmp"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/lazuli-k8s/lazuli/components/spec"
	"github.com/lazuli-k8s/lazuli/internal/deploy/engine"
	"github.com/lazuli-k8s/lazuli/internal/deploy/health"
	"github.com/lazuli-k8s/lazuli/internal/deploy/monitor"
	"github.com/lazuli-k8s/lazuli/internal/deploy/preflight"
)

// choosePodNetwork gives the settings that are unset what the cluster has.
func (p *Preflight) choosePodNetwork(store monitor.Store, settings spec.Cluster) (_ spec.Cluster, err error) {
	if p.pods, err = monitor.FindPodNetwork(p.checks, store); err != nil {
		return settings, err
	}
	if settings, err = settings.OnPodNetwork(p.pods.Has); err != nil {
		return settings, err
	}
	network := settings.Network
	p.PodNetwork = spec.PodNetwork{CNI: network.CNI, PodCIDR: network.PodCIDR}
	hasRouteTable := !network.IsBorrowed() || network.Existing.RouteTableID != ""
	return settings, p.pods.Refusals(network.CNI, hasRouteTable, p.release.HasTunnel()).OrNil()
}

// choosePodNetwork does the same for a control plane, and drops a route table that it has no use for.
func (args *ControlPlaneArgs) choosePodNetwork(ctx *pulumi.Context, p *Preflight, store monitor.Store) (err error) {
	if args.RouteTableID != nil {
		// A [Network] that has none says so with an empty ID.
		id, isKnown, err := engine.Await[string](ctx, args.RouteTableID.ToStringOutput())
		if err != nil {
			return err
		}
		if isKnown && id == "" {
			args.RouteTableID = nil
		}
	}
	has := p.PodNetwork
	if args.Preflight == nil {
		if p.pods, err = monitor.FindPodNetwork(p.checks, store); err != nil {
			return err
		}
		if has = p.pods.Has; args.RouteTableID != nil {
			has.CNI = cmp.Or(has.CNI, spec.Routes)
		}
	}
	if args.Common, err = args.Common.OnPodNetwork(has); err != nil {
		return err
	}
	cni, hasRouteTable := args.Common.CNI, args.RouteTableID != nil
	if !cni.IsBuiltIn() {
		args.RouteTableID = nil
	}
	return preflight.Join(required("RouteTableID", hasRouteTable || cni != spec.Routes),
		p.pods.Refusals(cni, hasRouteTable, p.release.HasTunnel()).OrNil())
}

// checkPodNetwork makes the checks that need the cluster's machines.
func (p *Preflight) checkPodNetwork(settings spec.Cluster) error {
	network := settings.Network
	if network.CNI == spec.Overlay && p.pods.IsRouted && p.monitor.HasWindows() {
		return health.RefuseMove(health.HasWindows)
	}
	return preflight.Join(p.checkWindows(settings.NodePools),
		p.checkPodRoutes(network.CNI, network.Existing.RouteTableID, network.PodCIDR))
}

func (p *Preflight) checkWindows(pools map[string]spec.NodePool) error {
	if !p.monitor.UsesTunnel() {
		return nil
	}
	return health.RefuseWindowsPools(pools).OrNil()
}

// checkPodRoutes is for a cluster that is about to write its first route. Later, the table's may be its own.
func (p *Preflight) checkPodRoutes(cni spec.CNI, routeTableID, podCIDR string) error {
	if cni != spec.Routes || (p.pods.IsRouted && !p.monitor.IsNew()) {
		return nil
	}
	return p.checks.CheckPodRoutes(routeTableID, podCIDR)
}

// ipForwarding lets a NIC carry pods' addresses, which the overlay hides.
func ipForwarding(common spec.Common) pulumi.Bool { return common.CNI != spec.Overlay }
