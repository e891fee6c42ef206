package components

import (
	"errors"
	"fmt"
	"reflect"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/lazuli-k8s/lazuli/components/spec"
	"github.com/lazuli-k8s/lazuli/internal/contract/naming"
	"github.com/lazuli-k8s/lazuli/internal/contract/restore"
	"github.com/lazuli-k8s/lazuli/internal/contract/version"
	"github.com/lazuli-k8s/lazuli/internal/deploy/arm"
	"github.com/lazuli-k8s/lazuli/internal/deploy/engine"
	"github.com/lazuli-k8s/lazuli/internal/deploy/fingerprint"
	"github.com/lazuli-k8s/lazuli/internal/deploy/health"
	"github.com/lazuli-k8s/lazuli/internal/deploy/machineimage"
	"github.com/lazuli-k8s/lazuli/internal/deploy/monitor"
	"github.com/lazuli-k8s/lazuli/internal/deploy/noderelease"
	"github.com/lazuli-k8s/lazuli/internal/deploy/outline"
	"github.com/lazuli-k8s/lazuli/internal/deploy/pending"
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
	// GroupsPools says that Spec's pools will be given to [NewNodePools], so that one summary covers them too.
	GroupsPools bool
}

// Preflight is what Azure and a running control plane say of a cluster's settings. It is no resource.
//
// Each component checks its own settings, but only once those before it are registered. With a Preflight first, an edit
// is refused before any part of it is made.
type Preflight struct {
	// PodNetwork is the one that the cluster has after this update, for [spec.Cluster.OnPodNetwork].
	PodNetwork spec.PodNetwork

	checks  *preflight.Checker
	monitor *monitor.Monitor
	release *nodeRelease
	images  machineimage.Chooser
	// pods is the pod network before this update.
	pods health.PodNetwork

	// givenBackup is the settings' own backup to restore.
	givenBackup string
	// planeOutline is recorded once the control plane has settled.
	planeOutline outline.Outline
	// hasGroup says that the summary has covered the group of pools, and isUnrecorded that there is nothing to compare.
	hasGroup, isUnrecorded bool
	// grouped has that group's pools.
	grouped map[string]spec.NodePool
}

// NewPreflight refuses settings that the subscription or the running control plane cannot take, warns of control-plane
// nodes that are in trouble, and says in words what the update does.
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
	var location string
	if args.Location != nil {
		if location, err = engine.AwaitString(ctx, args.Location); err != nil {
			return nil, err
		}
	}
	p := &Preflight{hasGroup: args.GroupsPools}
	if p.hasGroup {
		p.grouped = settings.NodePools
	}
	if p.checks, err = preflight.New(ctx, settings.Name, opts...); err != nil {
		return nil, err
	}
	store := p.store(args.ResourceGroupName, args.StateStoreName)
	if p.release, err = chooseRelease(p.checks, store, settings); err != nil {
		return nil, err
	}
	if settings, err = p.choosePodNetwork(store, settings); err != nil {
		return nil, err
	}
	settings, agent, err := p.release.complete(ctx, settings)
	if err != nil {
		return nil, err
	}
	if err := p.checks.CheckCluster(settings, arm.Location(location)); err != nil {
		return nil, err
	}
	if err := p.start(ctx, settings, location, agent, store); err != nil {
		return nil, err
	}
	return p, nil
}

// start looks at the running control plane, and tells the user what is to come.
func (p *Preflight) start(
	ctx *pulumi.Context, settings spec.Cluster, location string, agent agentSource, store monitor.Store,
) (err error) {
	wanted := p.wanted(settings, agent)
	p.givenBackup = wanted.RestoreFrom
	asked, err := backupToRestore(ctx, settings)
	if err != nil {
		return err
	}
	wanted.RestoreFrom = restore.Name(asked.Backup, asked.Attempt)
	if p.monitor, err = monitor.Start(p.checks, wanted, store); err != nil {
		return err
	}
	podsErr := p.checkPodNetwork(settings)
	was, cluster := p.recallImages(planeOwner, groupOwner), p.outlined(settings)
	err = preflight.Join(p.checkImages(was, cluster, location), podsErr, p.checkQuota(was, cluster, location),
		p.checks.CheckRoles(p.monitor.IsNew()))
	if err != nil {
		return err
	}
	if p.planeOutline = cluster.OfControlPlane(); p.hasGroup {
		err = p.announce(ctx, cluster.Whole(), planeOwner, groupOwner)
	} else {
		err = p.announce(ctx, p.planeOutline, planeOwner)
	}
	return errors.Join(err, p.checks.Advise(settings, location), p.release.announce(settings, p.monitor))
}

// isOf allows for a backup to restore that has come from the stack's config.
func (p *Preflight) isOf(settings spec.Cluster, agent agentSource) bool {
	wanted := p.wanted(settings, agent)
	if p.givenBackup == wanted.RestoreFrom {
		wanted.RestoreFrom = p.monitor.Wanted.RestoreFrom
	}
	return reflect.DeepEqual(p.monitor.Wanted, wanted)
}

func (p *Preflight) store(group, name string) monitor.Store {
	if pending.Is(group) {
		group = ""
	}
	return monitor.Store{Group: group, Account: naming.StorageAccount(p.checks.Caller.SubscriptionId, group, name)}
}

// usePreflight takes the one in the arguments, or else makes the checks that concern the control plane alone. It gives
// the arguments their node release's defaults, and returns the members' agent.
func (c *ControlPlane) usePreflight(ctx *pulumi.Context) (agent agentSource, err error) {
	args := &c.scope.args
	group, err := engine.AwaitString(ctx, args.StateStore.group)
	if err != nil {
		return agent, err
	}
	p := args.Preflight
	if p == nil {
		p = &Preflight{}
		if p.checks, err = preflight.New(ctx, args.Common.Name, c.scope.parent); err != nil {
			return agent, err
		}
		if p.release, err = chooseRelease(p.checks, p.store(group, args.StateStore.name), args.settings()); err != nil {
			return agent, err
		}
	}
	mismatch := spec.Problems{{
		Path:   "Preflight",
		Remedy: "it is of other settings or another state store; give NewPreflight the same ones, or leave it out",
	}}
	if p.release == nil || p.release.setting != args.Common.NodeRelease {
		return agent, mismatch
	}
	store := p.store(group, args.StateStore.name)
	if err := args.choosePodNetwork(ctx, p, store); err != nil {
		return agent, err
	}
	settings, agent, err := p.release.complete(ctx, args.settings())
	if err != nil {
		return agent, err
	}
	c.preflight, args.Spec, args.Common = p, settings.ControlPlane, settings.Common()

	settings.Tags = p.controllersTags(args.Placement.Tags)
	switch {
	case args.Preflight == nil:
		location, err := engine.AwaitString(ctx, args.Placement.Location)
		if err == nil {
			err = p.start(ctx, settings, location, agent, store)
		}
		return agent, preflight.Join(p.checks.CheckRecords(args.Common.API.DNS), err)
	case !p.isOf(settings, agent),
		group != "" && !engine.IsOffline(ctx) && p.monitor.Store.Account != store.Account:
		return agent, mismatch
	}
	return agent, nil
}

// checkSize is for a location that may not have been known before.
func (p *Preflight) checkSize(
	ctx *pulumi.Context, at Placement, demand subscription.Demand,
) (subscription.Offers, error) {
	location, err := engine.AwaitString(ctx, at.Location)
	if err == nil {
		err = preflight.Join(p.checks.CheckSizes(location, demand), p.checks.CheckQuota(location))
	}
	return p.checks.Offers(location), err
}

// wanted sums up resolved settings as the members' heartbeats do.
func (p *Preflight) wanted(settings spec.Cluster, agent agentSource) health.Wanted {
	kubernetes, _ := version.Parse(settings.KubernetesVersion) // Resolve has checked it.
	pinned := p.release.PinsWith(settings.Images)
	wanted := health.Wanted{
		Kubernetes:  kubernetes,
		Size:        settings.ControlPlane.Size,
		RestoreFrom: restore.Name(settings.Etcd.RestoreFrom.Backup, settings.Etcd.RestoreFrom.Attempt),
		Machine:     fingerprint.Machine(settings),
		Settings:    fingerprint.InPlace(settings, agent.prebuilt, agent.built.SourceID, pinned),
		Pins:        pinned,
		Rotate:      settings.Rotate,
	}
	wanted.Settings = fingerprint.WithTags(wanted.Settings, p.controllersTags(settings.Tags))
	if !p.release.GuardsData() {
		wanted.RestoreRefusal = fmt.Sprintf("a restore on node release %s can give a pod another pod's disk; also set "+
			"nodeRelease to %s, and this update does both, with the API up or down", p.release.Name, noderelease.Newest().Name)
	}
	for i := range settings.ControlPlane.Count {
		wanted.Members = append(wanted.Members, naming.Member(settings.Name, i))
	}
	return wanted
}

// controllersTags are those for what the cloud controller and the disk driver make. An earlier node release gives them none.
func (p *Preflight) controllersTags(tags spec.Tags) spec.Tags {
	if !p.release.GuardsData() {
		return nil
	}
	return tags
}
