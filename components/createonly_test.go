package components_test

import (
	"errors"
	"sync"
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/lazuli-k8s/lazuli/components"
	"github.com/lazuli-k8s/lazuli/components/spec"
)

// stashes stands in for the engine, and keeps each stash's first input as that does.
type stashes struct{ first sync.Map }

func (*stashes) Call(pulumi.MockCallArgs) (resource.PropertyMap, error) { return nil, nil }

func (s *stashes) NewResource(args pulumi.MockResourceArgs) (string, resource.PropertyMap, error) {
	if args.TypeToken != "pulumi:index:Stash" {
		// Mocks fail on a secret that is not known.
		pem := resource.NewProperty("pem")
		return "", resource.PropertyMap{"privateKeyPem": pem, "publicKeyPem": pem, "certPem": pem, "certRequestPem": pem}, nil
	}
	first, _ := s.first.LoadOrStore(args.Name, args.Inputs["input"])
	return args.Name, resource.PropertyMap{"output": first.(resource.PropertyValue)}, nil
}

// parts are the arguments of a cluster that is composed by hand.
type parts struct {
	network components.NetworkArgs
	store   components.StateStoreArgs
	volumes components.EtcdVolumesArgs
	plane   components.ControlPlaneArgs
	// more runs with the control plane's arguments complete, in place of registering it.
	more func(*pulumi.Context, *components.ControlPlaneArgs) error
}

func (s *stashes) preview(edit func(*parts)) error {
	at := components.Placement{ResourceGroupName: pulumi.String("group"), Location: pulumi.String("westeurope")}
	var p parts
	p.network.Placement, p.store.Placement, p.volumes.Placement, p.plane.Placement = at, at, at, at
	p.plane.Common = spec.Common{KubernetesVersion: "1.37.3", API: spec.API{Access: spec.Private}}
	p.more = func(ctx *pulumi.Context, args *components.ControlPlaneArgs) error {
		_, err := components.NewControlPlane(ctx, "plane", args)
		return err
	}
	edit(&p)
	return pulumi.RunErr(func(ctx *pulumi.Context) error {
		network, networkErr := components.NewNetwork(ctx, "network", &p.network)
		store, storeErr := components.NewStateStore(ctx, "store", &p.store)
		volumes, volumesErr := components.NewEtcdVolumes(ctx, "volumes", &p.volumes)
		if err := errors.Join(networkErr, storeErr, volumesErr); err != nil {
			return err
		}
		p.plane.StateStore, p.plane.EtcdVolumes, p.plane.RouteTableID = store, volumes, network.RouteTableID
		p.plane.SubnetID, p.plane.SubnetCIDR = network.ControlPlaneSubnetID, network.ControlPlaneSubnetCIDR
		p.plane.NodeSubnetID = network.NodeSubnetID
		return p.more(ctx, &p.plane)
	}, pulumi.WithMocks("project", "stack", s), func(info *pulumi.RunInfo) { info.DryRun = true })
}

func TestEachComponentGuardsItsOwnCreateOnlySettings(t *testing.T) {
	state, key := &stashes{}, pulumi.String("key")
	require.NoError(t, state.preview(func(*parts) {}))
	for refusal, edit := range map[string]func(*parts){
		`network.cidr: "10.1.0.0/16": the cluster was created with "10.0.0.0/16"`: func(p *parts) {
			p.network.Spec.CIDR = "10.1.0.0/16"
		},
		`location: "eastus"`: func(p *parts) {
			p.store.Placement.Location = pulumi.String("East US")
		},
		`ZoneRedundant: "true"`:                  func(p *parts) { p.store.ZoneRedundant = true },
		`controlPlane.zones: "[1]"`:              func(p *parts) { p.volumes.Zones = []int{1} },
		`diskEncryptionSetId: "key"`:             func(p *parts) { p.volumes.DiskEncryptionSetID = key },
		`"key": the cluster was created with ""`: func(p *parts) { p.plane.DiskEncryptionSetID = key },
		`network.serviceCIDR: "10.97.0.0/16"`:    func(p *parts) { p.plane.Common.ServiceCIDR = "10.97.0.0/16" },
		`name: "other"`:                          func(p *parts) { p.plane.Common.Name = "other" },
	} {
		assert.ErrorContains(t, state.preview(edit), refusal)
	}
	assert.NoError(t, state.preview(func(p *parts) {
		p.plane.Spec.Size, p.network.Placement.Location = "Standard_D8s_v5", pulumi.String("West Europe")
	}))
}

func TestAPreflightServesOnlyItsOwnSettings(t *testing.T) {
	preview := func(kubernetes string) error {
		return new(stashes).preview(func(p *parts) {
			p.more = func(ctx *pulumi.Context, args *components.ControlPlaneArgs) (err error) {
				args.Preflight, err = components.NewPreflight(ctx, &components.PreflightArgs{
					Spec:              spec.Cluster{Name: "plane", KubernetesVersion: kubernetes, API: args.Common.API},
					ResourceGroupName: "group", StateStoreName: "store",
				})
				if err == nil {
					_, err = components.NewControlPlane(ctx, "plane", args)
				}
				return err
			}
		})
	}
	assert.NoError(t, preview("1.37.3"))
	assert.ErrorContains(t, preview("1.36.8"), "Preflight: it is of other settings")
}

func TestAGroupOfPoolsIsChecked(t *testing.T) {
	err := new(stashes).preview(func(p *parts) {
		p.more = func(ctx *pulumi.Context, args *components.ControlPlaneArgs) error {
			plane, err := components.NewControlPlane(ctx, "plane", args)
			if err == nil {
				_, err = components.NewNodePools(ctx, "first", &components.NodePoolsArgs{ControlPlane: plane})
			}
			if err != nil {
				return err
			}
			_, err = components.NewNodePools(ctx, "second", &components.NodePoolsArgs{
				ControlPlane: plane, Specs: map[string]spec.NodePool{"a": {SubnetCIDR: "10.0.2.0/24"}},
				SubnetIDs: map[string]pulumi.StringInput{"b": args.SubnetID},
			})
			return err
		}
	})
	for _, problem := range []string{
		"it has a group of pools already", "SubnetIDs.a: this argument is required", `"b": Specs has no such pool`,
	} {
		assert.ErrorContains(t, err, problem)
	}
}
