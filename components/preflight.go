package components

import (
	"errors"
	"slices"
	"strings"
	"sync"

	"github.com/pulumi/pulumi-azure-native-sdk/authorization/v2"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/lazuli-k8s/lazuli/components/spec"
	"github.com/lazuli-k8s/lazuli/internal/naming"
	"github.com/lazuli-k8s/lazuli/internal/release"
	"github.com/lazuli-k8s/lazuli/internal/subscription"
)

// preflight checks a cluster's settings against the subscription, where Azure would refuse them only halfway through an update.
type preflight struct {
	ctx     *pulumi.Context
	parent  pulumi.Resource
	cluster string
	caller  *authorization.GetClientConfigResult
	client  func() (subscription.Client, error)
	// offers has nil for a location whose sizes could not be read.
	offers map[string]*subscription.Offers
}

func newPreflight(ctx *pulumi.Context, parent pulumi.Resource, cluster string) (*preflight, error) {
	caller, err := authorization.GetClientConfig(ctx, pulumi.Parent(parent))
	return &preflight{
		ctx: ctx, parent: parent, cluster: cluster, caller: caller, offers: map[string]*subscription.Offers{},
		client: sync.OnceValues(func() (subscription.Client, error) {
			granted, err := authorization.GetClientToken(ctx, &authorization.GetClientTokenArgs{}, pulumi.Parent(parent))
			return subscription.Client{Endpoint: subscription.Endpoint, ID: caller.SubscriptionId, Token: orEmpty(granted).Token}, err
		}),
	}, err
}

func (p *preflight) warn(message string) error {
	return p.ctx.Log.Warn(message, &pulumi.LogArgs{Resource: p.parent})
}

// checkSizes only warns if it cannot read the list, since that must not hold up a repair. location is empty if it is not known yet.
func (p *preflight) checkSizes(location string, demands ...subscription.Demand) error {
	if location = normalLocation(location); location == "" || isOffline(p.ctx) {
		return nil
	}
	client, err := p.client()
	if _, asked := p.offers[location]; !asked {
		var offers subscription.Offers
		if err == nil {
			offers, err = client.Offers(p.ctx.Context(), location)
		}
		if p.offers[location] = &offers; err != nil {
			p.offers[location] = nil
			return p.warn("sizes and zones are not checked, since the subscription's list cannot be read: " + err.Error())
		}
	}
	check := func(inUse map[string][]string) (problems spec.Problems) {
		for _, demand := range demands {
			problems = append(problems, p.offers[location].Check(demand, inUse)...)
		}
		return problems
	}
	if p.offers[location] == nil || len(check(nil)) == 0 {
		return nil
	}
	inUse, err := client.SizesInUse(p.ctx.Context(), naming.NodesGroup(p.cluster))
	return together(check(inUse).OrNil(), err)
}

// ownID refuses a resource that the cluster's Azure provider cannot reach. The settings have checked the ID's form.
func (p *preflight) ownID(path, id string, kind naming.Kind) (naming.ID, spec.Problems) {
	parsed, _ := kind.Parse(id)
	if !strings.EqualFold(parsed.Subscription, p.caller.SubscriptionId) {
		return parsed, spec.Problems{{Path: path, Value: id, Remedy: "use one in the cluster's subscription, " + p.caller.SubscriptionId}}
	}
	return parsed, nil
}

// together makes one list of several checks' problems.
func together(errs ...error) error {
	var problems spec.Problems
	others := slices.DeleteFunc(errs, func(err error) bool {
		found, only := err.(spec.Problems) //nolint:errorlint // One that is wrapped has more to say.
		problems = append(problems, found...)
		return only
	})
	if err := errors.Join(others...); err != nil {
		return errors.Join(err, problems.OrNil())
	}
	return problems.OrNil()
}

func needsGeneration2(image string, trustedLaunch bool) bool {
	return trustedLaunch || release.Generation(image) == 2
}

func memberDemand(settings spec.ControlPlane, etcd spec.Etcd) subscription.Demand {
	demand := subscription.Demand{
		Path: "controlPlane", Size: settings.Size, Zones: settings.Zones, DataDisks: 1,
		Generation2: needsGeneration2(settings.Image, settings.TrustedLaunch), TrustedLaunch: settings.TrustedLaunch, AcceleratedNetworking: settings.AcceleratedNetworking,
	}
	if isZoneRedundant(etcd.DiskSKU) {
		demand.ZoneRedundant = "etcd.diskSKU"
	}
	return demand
}

func poolDemand(name string, settings spec.NodePool) subscription.Demand {
	demand := subscription.Demand{
		Path: "nodePools." + name, Size: settings.Size, Zones: settings.Zones, DataDisks: len(settings.DataDisks), Spot: settings.Spot.Enabled,
		Generation2: needsGeneration2(settings.Image, settings.TrustedLaunch), TrustedLaunch: settings.TrustedLaunch, AcceleratedNetworking: settings.AcceleratedNetworking,
	}
	if settings.OSDisk.Ephemeral {
		demand.EphemeralGB = settings.OSDisk.SizeGB
	}
	for _, disk := range sortedKeys(settings.DataDisks) {
		if isZoneRedundant(settings.DataDisks[disk].SKU) {
			demand.ZoneRedundant = demand.Path + ".dataDisks." + disk + ".sku"
		}
	}
	return demand
}

// checkCluster looks at all that the settings name.
func (p *preflight) checkCluster(settings spec.Cluster, location string) error {
	demands := []subscription.Demand{memberDemand(settings.ControlPlane, settings.Etcd)}
	for _, name := range sortedKeys(settings.NodePools) {
		demands = append(demands, poolDemand(name, settings.NodePools[name]))
	}
	return together(p.checkSizes(location, demands...), p.checkBorrowed(settings, location), p.checkRecords(settings.API.DNS))
}
