package components

import (
	"fmt"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/lazuli-k8s/lazuli/internal/contract/ownership"
)

// adopt is for a scale set that Azure has and Pulumi's state may lack: because that is from an older export, or because a
// pool is put back before the control plane has deleted it. The refusal is for before the set's creation.
func (p *NodePool) adopt(ctx *pulumi.Context, name string) (_ pulumi.ResourceOption, refusal []*pulumi.ResourceHook, _ error) {
	found, exists := p.host.preflight.monitor.ScaleSet(name)
	switch owner := found.Tags[ownership.Tag]; {
	case !exists:
		return pulumi.Composite(), nil, nil
	case owner == p.owner && p.isRetained:
		// This does nothing to a set that the state has. Should it spell the ID otherwise, Pulumi drops its entry, which
		// is safe only because the tag shows the entry to be retained.
		return pulumi.Import(pulumi.ID(found.ID)), nil, nil
	}
	hook, err := ctx.RegisterResourceHook(p.host.gates.hookName("refuse to make "+name+" again"),
		func(*pulumi.ResourceHookArgs) error {
			return fmt.Errorf("the scale set %s exists, but this stack's state lacks it and it cannot be adopted; import the "+
				"stack's latest export, or make an edit that rolls the pool %s, or give the pool another name", name, p.name)
		}, &pulumi.ResourceHookOptions{OnDryRun: true})
	return pulumi.Composite(), []*pulumi.ResourceHook{hook}, err
}
