package subscription

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/lazuli-k8s/lazuli/internal/deploy/quota"
)

// Usages lists a location's quotas.
func (c Client) Usages(ctx context.Context, location string) (quota.Usages, error) {
	listed, err := list[struct {
		Name                struct{ Value string }
		CurrentValue, Limit int
	}](ctx, c, "/providers/Microsoft.Compute/locations/"+location+"/usages"+computeVersion)
	if err == nil && len(listed) == 0 {
		err = errors.New("it is empty, as it is until az provider register --namespace Microsoft.Compute has run")
	}
	usages := quota.Usages{}
	for _, each := range listed {
		usages[strings.ToLower(each.Name.Value)] = quota.Usage{Name: each.Name.Value, Used: each.CurrentValue, Limit: each.Limit}
	}
	return usages, err
}

// Family is that of [quota.Sizes]. A size with constrained cores counts as the one that it is made from.
func (o Offers) Family(size string) (family string, cores int) {
	listed := o.sizes[strings.ToLower(size)]
	return listed.Family, int(listed.amount("vCPUs"))
}

// Like is that of [quota.Sizes], with the newest versions first, and among those the plainest.
func (o Offers) Like(size string) (names []string) {
	given := o.sizes[strings.ToLower(size)]
	series := given.Name[:strings.IndexAny(given.Name, "0123456789")+1] // Such as Standard_D2.
	for _, other := range o.sizes {
		differs := func(capability string) bool { return other.capability(capability) != given.capability(capability) }
		if strings.HasPrefix(other.Name, series) && len(other.Restrictions) == 0 &&
			!slices.ContainsFunc([]string{"vCPUs", "MemoryGB", "CpuArchitectureType", "PremiumIO"}, differs) {
			names = append(names, other.Name)
		}
	}
	version := func(name string) string { return name[strings.LastIndex(name, "_")+1:] }
	slices.SortFunc(names, func(a, b string) int {
		return cmp.Or(strings.Compare(version(b), version(a)), len(a)-len(b), strings.Compare(a, b))
	})
	return names
}
