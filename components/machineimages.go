package components

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"

	"context"

	"github.com/pulumi/pulumi-azure-native-sdk/compute/v2"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/lazuli-k8s/lazuli/components/spec"
	"github.com/lazuli-k8s/lazuli/internal/contract/heartbeat"
	"github.com/lazuli-k8s/lazuli/internal/contract/marketplace"
	"github.com/lazuli-k8s/lazuli/internal/deploy/arm"
	"github.com/lazuli-k8s/lazuli/internal/deploy/engine"
	"github.com/lazuli-k8s/lazuli/internal/deploy/machineimage"
	"github.com/lazuli-k8s/lazuli/internal/deploy/outline"
	"github.com/lazuli-k8s/lazuli/internal/deploy/pending"
	"github.com/lazuli-k8s/lazuli/internal/deploy/preflight"
	"github.com/lazuli-k8s/lazuli/internal/deploy/subscription"
)

// chooseImage leaves an image as it is where Azure cannot be asked yet. location is then empty.
func (p *Preflight) chooseImage(location string, use machineimage.Use) (machineimage.Choice, error) {
	if location = arm.Location(location); location == "" || pending.Is(use.Image) || engine.IsOffline(p.checks.Run) {
		return machineimage.Choice{Image: use.Image}, nil
	}
	client, err := p.checks.Client()
	if err != nil {
		return machineimage.Choice{}, err
	}
	p.images.Catalog, p.images.Release, p.images.Now = client.Marketplace(location), p.release.Release, time.Now()
	p.images.HasImage = func(ctx context.Context, id string) (bool, error) { return client.HasImage(ctx, location, id) }
	return p.images.Choose(p.checks.Run.Context(), use)
}

// useImage is for the component that registers the machines.
func (p *Preflight) useImage(ctx *pulumi.Context, at Placement, use machineimage.Use) (string, error) {
	location, err := engine.AwaitString(ctx, at.Location)
	if err != nil {
		return "", err
	}
	// A first preview does not know the location of a group that is still to be made.
	choice, err := p.chooseImage(cmp.Or(location, p.images.Catalog.Location), use)
	if err == nil && choice.Warning != "" {
		err = p.checks.Warn(choice.Warning)
	}
	return choice.Image, err
}

// recallImages reads the versions that these owners' last updates have chosen. Without them, it chooses anew.
func (p *Preflight) recallImages(owners ...string) outline.Outline {
	was, _ := p.formerOutline(owners...) // The summary says so if it cannot be read.
	p.images.Remember(was.Images)
	return was
}

// checkImages refuses those of a whole cluster at once, before any part of it is changed.
func (p *Preflight) checkImages(was outline.Outline, cluster outline.Cluster, location string) error {
	settings := cluster.Settings
	_, err := p.chooseImage(location, p.membersImage(settings))
	now := cluster.OfPools(settings.NodePools)
	for _, name := range sortedKeys(settings.NodePools) {
		use := machineimage.Use{Path: "nodePools." + name + ".image", Image: settings.NodePools[name].Image}
		hasSet := len(p.setsOf(name)) > 0
		if marketplace.IsLatest(use.Image) && hasSet {
			continue // Its sets tell which version it has.
		}
		former, isRecorded := was.Pools[name]
		if !hasSet || (isRecorded && makesWorkers(former, now.Pools[name])) {
			use.Need = machineimage.NewMachines
		}
		_, poolErr := p.chooseImage(location, use)
		err = preflight.Join(err, poolErr)
	}
	return err
}

func makesWorkers(was, now outline.Pool) bool {
	return slices.ContainsFunc(slices.Collect(maps.Keys(now.Sets)), func(generation string) bool {
		former, stays := was.Sets[generation]
		return !stays || now.Sets[generation].Fewest > former.Fewest
	})
}

// memberShape has the user's SSH keys, if there are any.
func (r *nodeRelease) memberShape(settings spec.Cluster) subscription.Shape {
	plane := settings.ControlPlane
	return subscription.Shape{
		Size:            plane.Size,
		Image:           plane.Image,
		TakesAnyVersion: marketplace.IsLatest(plane.Image) || r.IsDefaultImage(plane.Image),
		DiskGB:          plane.OSDisk.SizeGB,
		HasPlan:         plane.ImagePlan,
		TrustedLaunch:   plane.TrustedLaunch,
		Keys:            settings.SSH.PublicKeys,
		NameServers:     strings.Join(settings.Network.DNSServers, " "),
	}
}

func (p *Preflight) membersImage(settings spec.Cluster) machineimage.Use {
	use, watch := machineimage.Use{Path: "controlPlane.image", Image: settings.ControlPlane.Image}, p.monitor
	for _, member := range watch.Wanted.Members {
		live, wanted := watch.VM(member), p.release.memberShape(settings)
		if live == nil {
			use.Need = max(use.Need, machineimage.LostMembers)
			continue
		}
		if len(wanted.Keys) == 0 {
			wanted.Keys = live.Keys // Lazuli's own key is not known yet. Giving up the user's changes the fingerprint.
		}
		cameUpOn := watch.Before.Beats[member].Machine
		if (cameUpOn != "" && cameUpOn != watch.Wanted.Machine) ||
			watch.Before.NeedsNewVM(member, live.Shape, wanted, heartbeat.Target(watch.Wanted.Machine)) {
			use.Need = machineimage.NewMachines
		}
	}
	return use
}

// chooseSetImage returns what the set is, or has been, made from.
func (p *NodePool) chooseSetImage(ctx *pulumi.Context, set scaleSet) (compute.ImageReferenceArgs, error) {
	checked := p.host.preflight
	use := machineimage.Use{Path: "nodePools." + p.name + ".image", Image: p.settings.Image, Need: machineimage.NewMachines}
	if found, exists := checked.monitor.ScaleSet(set.name); exists {
		if use.InSet = found.Image(); found.SKU.Capacity >= set.fewest {
			use.Need = machineimage.NoMachine
		}
	}
	image, err := checked.useImage(ctx, p.host.at, use)
	return imageReference(ctx, image), err
}
