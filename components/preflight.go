package components

import (
	"reflect"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/lazuli-k8s/lazuli/components/spec"
	"github.com/lazuli-k8s/lazuli/internal/contract/naming"
	"github.com/lazuli-k8s/lazuli/internal/contract/version"
	"github.com/lazuli-k8s/lazuli/internal/deploy/arm"
	"github.com/lazuli-k8s/lazuli/internal/deploy/engine"
	"github.com/lazuli-k8s/lazuli/internal/deploy/fingerprint"
	"github.com/lazuli-k8s/lazuli/internal/deploy/health"
	"github.com/lazuli-k8s/lazuli/internal/deploy/monitor"
	"github.com/lazuli-k8s/lazuli/internal/deploy/preflight"
	"github.com/lazuli-k8s/lazuli/internal/deploy/subscription"
	"github.com/lazuli-k8s/lazuli/internal/pointer"
)

// PreflightArgs configures a [Preflight].
type PreflightArgs struct {
	// Spec is the whole cluster's, with its Name.
	Spec spec.Cluster
	// Location is the cluster's. Without it, sizes are checked only by the components that use them.
	Location pulumi.StringInput
	// ResourceGroupName is that of the state store. Required.
	ResourceGroupName string
	// StateStoreName is the name that will be given to [NewStateStore]. Required.
	StateStoreName string
}

// Preflight is what Azure and a running control plane say of a cluster's settings. It is no resource.
//
// Each component checks its own settings, but only once those before it are registered. With a Preflight first, an edit
// is refused before any part of it is made.
type Preflight struct {
	checks  *preflight.Checker
	monitor *monitor.Monitor
}

// NewPreflight refuses settings that the subscription or the running control plane cannot take, and warns of members
// that are in trouble.
func NewPreflight(ctx *pulumi.Context, args *PreflightArgs, opts ...pulumi.InvokeOption) (*Preflight, error) {
	args = pointer.OrEmpty(args)
	settings, invalid := args.Spec.Resolve()
	err := preflight.Join(
		invalid,
		required("Spec.Name", settings.Name != ""),
		required("ResourceGroupName", args.ResourceGroupName != ""),
		required("StateStoreName", args.StateStoreName != ""),
	)
	if err != nil {
		return nil, err
	}
	agent, err := findAgent(ctx, settings.Agent, spec.Linux, settings.ControlPlane.Size)
	for _, pool := range settings.NodePools {
		if err == nil {
			_, err = findAgent(ctx, settings.Agent, pool.OS, pool.Size)
		}
	}
	var location string
	if err == nil && args.Location != nil {
		location, err = engine.AwaitString(ctx, args.Location)
	}
	if err != nil {
		return nil, err
	}
	p := &Preflight{}
	if p.checks, err = preflight.New(ctx, settings.Name, opts...); err != nil {
		return nil, err
	}
	if err := p.checks.CheckCluster(settings, arm.Location(location)); err != nil {
		return nil, err
	}
	p.monitor, err = monitor.Start(p.checks, wantedControlPlane(settings, agent),
		p.store(args.ResourceGroupName, args.StateStoreName))
	if err != nil {
		return nil, err
	}
	return p, nil
}

func (p *Preflight) store(group, name string) monitor.Store {
	return monitor.Store{Group: group, Account: naming.StorageAccount(p.checks.Caller.SubscriptionId, group, name)}
}

// preflightOf returns the one in a control plane's arguments, or else makes the checks that concern it alone.
func preflightOf(
	ctx *pulumi.Context, args ControlPlaneArgs, agent agentSource, parent pulumi.InvokeOption,
) (*Preflight, error) {
	wanted := wantedControlPlane(args.settings(), agent)
	group, err := engine.AwaitString(ctx, args.StateStore.group)
	if err != nil {
		return nil, err
	}
	if given := args.Preflight; given != nil {
		if given.monitor != nil && reflect.DeepEqual(given.monitor.Wanted, wanted) &&
			(group == "" || engine.IsOffline(ctx) ||
				given.monitor.Store.Account == given.store(group, args.StateStore.name).Account) {
			return given, nil
		}
		return nil, spec.Problems{{
			Path:   "Preflight",
			Remedy: "it is of other settings or another state store; give NewPreflight the same ones, or leave it out",
		}}
	}
	p := &Preflight{}
	if p.checks, err = preflight.New(ctx, args.Common.Name, parent); err != nil {
		return nil, err
	}
	p.monitor, err = monitor.Start(p.checks, wanted, p.store(group, args.StateStore.name))
	return p, preflight.Join(p.checks.CheckRecords(args.Common.API.DNS), err)
}

// checkSize is for a location that may not have been known before.
func (p *Preflight) checkSize(
	ctx *pulumi.Context, at Placement, demand subscription.Demand,
) (subscription.Offers, error) {
	location, err := engine.AwaitString(ctx, at.Location)
	if err == nil {
		err = p.checks.CheckSizes(location, demand)
	}
	return p.checks.Offers(location), err
}

// wantedControlPlane sums up resolved settings as the members' heartbeats do.
func wantedControlPlane(settings spec.Cluster, agent agentSource) health.Wanted {
	kubernetes, _ := version.Parse(settings.KubernetesVersion) // Resolve has checked it.
	wanted := health.Wanted{
		Kubernetes:  kubernetes,
		Size:        settings.ControlPlane.Size,
		RestoreFrom: settings.Etcd.RestoreFrom.Backup,
		Machine:     fingerprint.Machine(settings),
		Settings:    fingerprint.Settings(settings, agent.prebuilt, agent.built.SourceID),
	}
	for i := range settings.ControlPlane.Count {
		wanted.Members = append(wanted.Members, naming.Member(settings.Name, i))
	}
	return wanted
}
