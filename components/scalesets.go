package components

import (
	"errors"
	"fmt"
	"maps"
	"strconv"

	"github.com/pulumi/pulumi-azure-native-sdk/compute/v2"
	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/lazuli-k8s/lazuli/components/spec"
	"github.com/lazuli-k8s/lazuli/internal/contract/layout"
	"github.com/lazuli-k8s/lazuli/internal/contract/naming"
	"github.com/lazuli-k8s/lazuli/internal/contract/ownership"
	"github.com/lazuli-k8s/lazuli/internal/contract/rotation"
	"github.com/lazuli-k8s/lazuli/internal/deploy/engine"
	"github.com/lazuli-k8s/lazuli/internal/deploy/outline"
	"github.com/lazuli-k8s/lazuli/internal/deploy/preflight"
	"github.com/lazuli-k8s/lazuli/internal/deploy/subscription"
	"github.com/lazuli-k8s/lazuli/internal/deploy/vmsize"
)

// scaleSet is all of a pool, or its share in one zone.
type scaleSet struct {
	*compute.VirtualMachineScaleSet
	name         string
	zones        []int
	fewest, most int

	// resourceName is Pulumi's for it.
	resourceName string
	image        compute.ImageReferenceArgs
	profile      compute.VirtualMachineScaleSetVMProfileArgs
	grants       []pulumi.Resource
}

// uniqueID is empty for a set that this update has not made. Its rollout then fails before it drains anything.
func (s scaleSet) uniqueID(ctx *pulumi.Context) pulumi.StringOutput {
	return engine.IsMade(ctx, s.VirtualMachineScaleSet).ApplyT(func(isMade bool) pulumi.StringOutput {
		if !isMade {
			return pulumi.String("").ToStringOutput()
		}
		return s.UniqueId
	}).(pulumi.StringOutput)
}

// dependency is on a set that this update has not left out.
func (s scaleSet) dependency(ctx *pulumi.Context) pulumi.ResourceOption {
	return pulumi.DependsOnInputs(engine.IsMade(ctx, s.VirtualMachineScaleSet).ApplyT(func(isMade bool) []pulumi.Resource {
		if !isMade {
			return nil
		}
		return []pulumi.Resource{s.VirtualMachineScaleSet}
	}).(pulumi.ResourceArrayOutput))
}

func shareOut(settings spec.NodePool) (sets []scaleSet) {
	for _, share := range outline.ShareOut(settings) {
		sets = append(sets, scaleSet{zones: share.Zones, fewest: share.Fewest, most: share.Most})
	}
	return sets
}

// tags marks a set as the cluster's, and says which config its machines boot with.
func (p *NodePool) tags(set scaleSet, configURL string) map[string]string {
	tags := map[string]string{
		naming.ClusterTag: p.host.common.Name,
		naming.PoolTag:    p.name,
		naming.ConfigTag:  naming.ConfigTagValue(configURL, rotation.Name(p.host.authorities)),
	}
	if p.settings.IsAutoscaled() {
		maps.Copy(tags, naming.AutoscalerTags(p.host.common.Name, p.name, set.fewest, set.most,
			p.settings.Labels, p.settings.Taints))
	}
	maps.Copy(tags, p.host.at.Tags)
	// The rollouts of earlier node releases stay as they were, so that none runs for a new version of Lazuli.
	if p.host.preflight.release.GuardsData() {
		p.withOwner(tags)
	}
	for _, hint := range p.hints {
		if len(tags) < naming.MostTags {
			tags[hint.name] = hint.value
		}
	}
	return tags
}

// withOwner adds the tag of a retained set, if there is room.
func (p *NodePool) withOwner(tags map[string]string) map[string]string {
	if p.isRetained && len(tags) < naming.MostTags {
		tags[ownership.Tag] = p.owner
	}
	return tags
}

type tag struct{ name, value string }

// autoscalerHints correct what the autoscaler assumes of an empty set: amd64, 110 pods, and nothing reserved. The
// weightiest come first.
func autoscalerHints(pool string, settings spec.NodePool, offers subscription.Offers) []tag {
	if !settings.IsAutoscaled() {
		return nil
	}
	hints := []tag{
		{naming.LabelTag(naming.RestrictedPoolLabel), pool},
		{naming.LabelTag("kubernetes.io/arch"), vmsize.Architecture(settings.Size)},
		{naming.ResourceTag("pods"), strconv.Itoa(settings.Kubelet.MaxPods)},
	}
	cores, memoryMiB := offers.Capacity(settings.Size)
	left := layout.Allocatable(layout.Resources{MilliCPU: int(cores) * 1000, MemoryMiB: int(memoryMiB)},
		settings.Kubelet.MaxPods, settings.OS == spec.Windows)
	if left.MilliCPU > 0 && left.MemoryMiB > 0 {
		hints = append(hints, tag{naming.ResourceTag("cpu"), left.CPU()}, tag{naming.ResourceTag("memory"), left.Memory()})
	}
	return hints
}

// newScaleSets registers those of an owner's pools, which its rollout then fills, unless that would strand a volume or
// exceed a quota.
func newScaleSets(ctx *pulumi.Context, host *poolHost, owner string, pools []*NodePool) (err error) {
	former := findFormerSets(host, owner, pools)
	if err := preflight.Join(checkVolumesInReach(former, pools), checkPoolsQuota(ctx, host, former, pools)); err != nil {
		return err
	}
	for _, pool := range pools {
		for i, set := range pool.sets {
			if pool.sets[i].VirtualMachineScaleSet, err = pool.newScaleSet(ctx, set); err != nil {
				return err
			}
		}
	}
	return nil
}

// bootsWithMembers reports whether a new cluster's workers boot and download beside its members. Later, the rollout fills a
// set at its pace. So it does for Windows, where Azure waits for the boot script, which would wait long for a control plane
// that has failed, and for a pool with extensions, whose workers the rollout takes away again if one fails.
func bootsWithMembers(pool spec.NodePool) bool {
	return pool.OS != spec.Windows && len(pool.Extensions) == 0
}

func (p *NodePool) newScaleSet(ctx *pulumi.Context, set scaleSet) (*compute.VirtualMachineScaleSet, error) {
	var capacity float64
	if p.host.isNew && bootsWithMembers(p.settings) {
		capacity = float64(set.fewest)
	}
	guard, guardErr := p.guardWorkers(ctx, set)
	adoption, refusal, adoptionErr := p.adopt(ctx, set.name)
	if err := errors.Join(guardErr, adoptionErr); err != nil {
		return nil, err
	}
	opts := []pulumi.ResourceOption{pulumi.DependsOn(set.grants)}
	if p.isRetained {
		// The control plane deletes it once it is drained, and a destroy deletes it with its group.
		opts = append(opts, pulumi.RetainOnDelete(true))
	}
	opts = append(opts, pulumi.Parent(p), pulumi.DependsOn(p.host.beforeSets), adoption,
		pulumi.ResourceHooks(&pulumi.ResourceHookBinding{
			BeforeCreate: refusal,
			BeforeUpdate: guard,
			BeforeDelete: p.host.removals.beforeSet,
		}))
	return compute.NewVirtualMachineScaleSet(ctx, set.resourceName, &compute.VirtualMachineScaleSetArgs{
		ResourceGroupName: p.host.at.ResourceGroupName,
		Location:          p.host.at.Location,
		VmScaleSetName:    pulumi.String(set.name),
		Tags: p.configURL.ApplyT(func(url string) map[string]string {
			tags := p.withOwner(p.tags(set, url))
			delete(tags, naming.AutoscaledTag) // The rollout adds it, so that no worker outruns the control plane.
			return tags
		}).(pulumi.StringMapOutput),
		Zones:                zoneList(set.zones),
		Sku:                  compute.SkuArgs{Name: pulumi.String(p.settings.Size), Capacity: pulumi.Float64(capacity)},
		Plan:                 purchasePlan(p.settings.Image, p.settings.ImagePlan),
		OrchestrationMode:    pulumi.String("Uniform"),
		Overprovision:        pulumi.Bool(false), // Spare VMs would join and then vanish.
		SinglePlacementGroup: pulumi.Bool(false),
		UpgradePolicy:        compute.UpgradePolicyArgs{Mode: compute.UpgradeModeManual},
		Identity: compute.VirtualMachineScaleSetIdentityArgs{
			Type:                   compute.ResourceIdentityTypeUserAssigned,
			UserAssignedIdentities: pulumi.StringArray{p.host.identityID},
		},
		VirtualMachineProfile: set.profile,
		// Any update would send the capacity above, and Azure would delete the workers to match.
	}, append(opts, pulumi.IgnoreChanges([]string{"*"}))...)
}

// guardWorkers stops an update that would delete workers. Ignoring changes does not prevent all: a provider can add an
// input of its own, and Pulumi writes a resource again whose creation has failed.
func (p *NodePool) guardWorkers(ctx *pulumi.Context, set scaleSet) ([]*pulumi.ResourceHook, error) {
	if !engine.IsLive(ctx) {
		return nil, nil
	}
	hook, err := ctx.RegisterResourceHook(p.host.gates.hookName("keep the workers of "+set.name),
		func(args *pulumi.ResourceHookArgs) error {
			client, err := p.host.preflight.checks.Client()
			if err != nil {
				return err
			}
			live, err := client.Capacity(ctx.Context(), string(args.ID))
			if err != nil {
				return err
			}
			// One that cannot be read counts as 0.
			found, _ := resource.PropertyPath{"sku", "capacity"}.Get(resource.NewProperty(args.NewInputs))
			if stored, _ := found.V.(float64); int(stored) < live {
				return fmt.Errorf("this update would send Azure the size %d that Pulumi has stored for pool %s, and so delete "+
					"%d workers with no drain; run pulumi up --refresh", int(stored), p.name, live-int(stored))
			}
			return nil
		}, nil)
	return []*pulumi.ResourceHook{hook}, err
}
