// Package preflight checks a cluster's settings against the subscription, where Azure would refuse them only halfway
// through an update.
package preflight

import (
	"cmp"
	"errors"
	"maps"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/pulumi/pulumi-azure-native-sdk/authorization/v2"
	"github.com/pulumi/pulumi-azure-native-sdk/resources/v2"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/lazuli-k8s/lazuli/components/spec"
	"github.com/lazuli-k8s/lazuli/internal/contract/naming"
	"github.com/lazuli-k8s/lazuli/internal/deploy/advice"
	"github.com/lazuli-k8s/lazuli/internal/deploy/engine"
	"github.com/lazuli-k8s/lazuli/internal/deploy/known"
	"github.com/lazuli-k8s/lazuli/internal/deploy/pending"
	"github.com/lazuli-k8s/lazuli/internal/deploy/quota"
	"github.com/lazuli-k8s/lazuli/internal/deploy/subscription"
)

// Checker asks Azure on behalf of one cluster, and reads nothing twice.
type Checker struct {
	Run     *pulumi.Context
	Options []pulumi.InvokeOption
	// Parent is the resource that warnings are shown beside, if any.
	Parent  pulumi.Resource
	Cluster string
	Caller  *authorization.GetClientConfigResult

	// offers has nil for a location whose sizes could not be read.
	offers map[string]*subscription.Offers
	quotas quotas
	inUse  func() (subscription.InUse, error)
	client func() (subscription.Client, error)
}

// New finds out who the deployer is signed in as.
func New(ctx *pulumi.Context, cluster string, opts ...pulumi.InvokeOption) (*Checker, error) {
	options, err := pulumi.NewInvokeOptions(opts...)
	if err != nil {
		return nil, err
	}
	environment, _ := ctx.GetConfig(advice.EnvironmentKey)
	if !engine.IsOffline(ctx) {
		environment = cmp.Or(environment, os.Getenv("ARM_ENVIRONMENT"))
	}
	if !known.IsPublicCloud(environment) {
		return nil, spec.Problems{advice.AnotherCloud(advice.EnvironmentKey, environment)}
	}
	caller, err := authorization.GetClientConfig(ctx, opts...)
	c := &Checker{
		Run:     ctx,
		Options: opts,
		Parent:  options.Parent,
		Cluster: cluster,
		Caller:  caller,
		offers:  map[string]*subscription.Offers{},
		quotas:  quotas{usages: map[string]quota.Usages{}, warned: map[string]bool{}},
	}
	c.client, c.inUse = sync.OnceValues(c.connect), sync.OnceValues(c.readInUse)
	return c, err
}

// Warn tells the user of something that does not stop an update.
func (c *Checker) Warn(message string) error {
	return c.Run.Log.Warn(message, &pulumi.LogArgs{Resource: c.Parent})
}

// checkSubscription refuses a resource that the cluster's Azure provider cannot reach.
func (c *Checker) checkSubscription(path, given string, id naming.ID) spec.Problems {
	if strings.EqualFold(id.Subscription, c.Caller.SubscriptionId) {
		return nil
	}
	return spec.Problems{{
		Path:   path,
		Value:  given,
		Remedy: "use one in the cluster's subscription, " + c.Caller.SubscriptionId,
	}}
}

// Join makes one list of several checks' problems.
func Join(errs ...error) error {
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

// CheckCluster looks at all that the settings name.
func (c *Checker) CheckCluster(settings spec.Cluster, location string) error {
	demands := []subscription.Demand{MemberDemand(settings.ControlPlane, settings.Etcd)}
	for _, name := range slices.Sorted(maps.Keys(settings.NodePools)) {
		demands = append(demands, PoolDemand(name, settings.NodePools[name]))
	}
	return Join(c.CheckSizes(location, demands...), c.checkGroup(settings.ResourceGroup), c.checkBorrowed(settings, location),
		c.CheckRecords(settings.API.DNS))
}

func (c *Checker) checkGroup(group string) error {
	if group == "" || pending.Is(group) || engine.IsOffline(c.Run) {
		return nil
	}
	_, err := resources.LookupResourceGroup(c.Run, &resources.LookupResourceGroupArgs{ResourceGroupName: group}, c.Options...)
	if exists, err := engine.Found(err); exists || err != nil {
		return err
	}
	return spec.Problems{{
		Path:   "resourceGroup",
		Value:  group,
		Remedy: "the subscription has no such group; create it, or remove this to have Lazuli make one",
	}}
}

// Advise warns of resolved settings that can hardly be meant.
func (c *Checker) Advise(settings spec.Cluster, location string) (err error) {
	for _, warning := range advice.On(settings, location, time.Now()) {
		err = errors.Join(err, c.Warn(warning))
	}
	return err
}
