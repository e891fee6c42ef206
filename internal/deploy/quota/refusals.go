package quota

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/lazuli-k8s/lazuli/components/spec"
)

// Location is what the subscription has in one.
type Location struct {
	Name   string
	Sizes  Sizes
	Usages Usages
}

// Check has a problem for each quota that the changes exceed. Where only repairs exceed one it is a warning, since a
// refusal would also hold up the repairs that need no cores.
func (l Location) Check(changes []Change) (refusals, warnings spec.Problems) {
	var quotas []string
	for _, change := range changes {
		quotas = append(quotas, change.Wanted.quotas(l.Sizes)...)
	}
	slices.Sort(quotas)
	for _, quota := range slices.Compact(quotas) {
		if l.fits(quota, changes) {
			continue
		}
		causes := slices.DeleteFunc(slices.Clone(changes), func(change Change) bool {
			most, _ := change.cores(quota, l.Sizes)
			return most == 0
		})
		if slices.ContainsFunc(causes, func(change Change) bool { return !change.IsRepair }) {
			refusals = append(refusals, l.describe(quota, changes, causes))
		} else {
			warnings = append(warnings, l.describe(quota, changes, causes))
		}
	}
	return refusals, warnings
}

// fits is true of a quota that Azure does not list.
func (l Location) fits(quota string, changes []Change) bool {
	usage, isListed := l.Usages[quota]
	more := peak(quota, l.Sizes, changes)
	return !isListed || more == 0 || usage.Used+more <= usage.Limit
}

func (l Location) describe(quota string, changes, causes []Change) spec.Problem {
	var paths, sizes []string
	for _, cause := range causes {
		if paths = append(paths, cause.Path); !slices.Contains(sizes, cause.Wanted.Size) {
			sizes = append(sizes, cause.Wanted.Size)
		}
	}
	usage, more := l.Usages[quota], peak(quota, l.Sizes, changes)
	title := cmp.Or(map[string]string{total: "Total Regional vCPUs", spot: "Total Regional Spot vCPUs"}[quota], usage.Name)
	remedies := []string{fmt.Sprintf("ask for a limit of %d under Quotas in Azure's portal", usage.Used+more)}
	withoutSurge := slices.Clone(changes)
	for i := range withoutSurge {
		withoutSurge[i].Surge = 0
	}
	if l.fits(quota, withoutSurge) {
		remedies = append(remedies, "give the pools that are replaced rollout: {maxSurge: 0, maxUnavailable: 1}")
	}
	if others := l.withRoom(sizes[0], more); len(others) > 0 && quota != total && quota != spot {
		remedies = append(remedies, "use a size whose family has room, such as "+strings.Join(others, ", "))
	} else {
		remedies = append(remedies, "use fewer or smaller machines")
	}
	return spec.Problem{
		Path:  strings.Join(paths, ", "),
		Value: strings.Join(sizes, ", "),
		Remedy: fmt.Sprintf("this update needs %d more cores of the quota %s in %s, which has %d of %d in use; %s",
			more, title, l.Name, usage.Used, usage.Limit, strings.Join(remedies, ", or ")),
	}
}

// withRoom names a few sizes like this one, whose families have this many cores to spare.
func (l Location) withRoom(size string, cores int) []string {
	const few = 3
	others := slices.DeleteFunc(l.Sizes.Like(size), func(other string) bool {
		family, _ := l.Sizes.Family(other)
		usage := l.Usages[strings.ToLower(family)]
		return usage.Used+cores > usage.Limit
	})
	return others[:min(few, len(others))]
}
