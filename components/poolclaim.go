package components

import (
	"fmt"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/lazuli-k8s/lazuli/internal/contract/ownership"
	"github.com/lazuli-k8s/lazuli/internal/deploy/engine"
)

// newClaim registers the blob which says that a stack has this pool by itself. Pulumi deletes it before it lets go of the
// pool's scale sets.
func (p *NodePool) newClaim(ctx *pulumi.Context, name string) (pulumi.Resource, error) {
	refusal, err := p.refuseSecondClaim(ctx)
	if err != nil {
		return nil, err
	}
	var afterSets []pulumi.ResourceOption
	for _, set := range p.sets {
		afterSets = append(afterSets, set.dependency(ctx))
	}
	content := pulumi.String(ownership.ClaimContent(p.owner)).ToStringOutput()
	return newBlob(ctx, name+"-drain-on-removal", p.host.nodes.documentArgs(content),
		pulumi.Parent(p), pulumi.Composite(afterSets...),
		pulumi.ResourceHooks(&pulumi.ResourceHookBinding{BeforeCreate: refusal, BeforeDelete: p.host.removals.beforeClaim}))
}

// refuseSecondClaim keeps a stack from taking over a claim that may be a third stack's, whose workers it would then drain.
func (p *NodePool) refuseSecondClaim(ctx *pulumi.Context) ([]*pulumi.ResourceHook, error) {
	watch, claim := p.host.preflight.monitor, ownership.Claim(p.owner)
	if !p.host.isGuest || engine.IsOffline(ctx) {
		return nil, nil
	}
	hook, err := ctx.RegisterResourceHook(p.host.gates.hookName("refuse a second claim of "+p.name),
		func(*pulumi.ResourceHookArgs) error {
			if content, err := watch.ReadBlob(claim.Container, claim.Name); content == nil {
				return err
			}
			return fmt.Errorf("the cluster has a pool %s that this stack's state lacks. If another stack has it, use another "+
				"name. If you have renamed its component, give that an alias. If the state is from an older export, run "+
				"az storage blob delete --account-name %s --container-name %s --name %s and then pulumi up",
				p.name, watch.Store.Account, claim.Container, claim.Name)
		}, &pulumi.ResourceHookOptions{OnDryRun: true})
	return []*pulumi.ResourceHook{hook}, err
}
