// Package components runs self-managed Kubernetes on Azure.
//
// [Cluster] is the whole. It only composes [Network], [StateStore], [EtcdVolumes], [ControlPlane]
// and [NodePool], each of which can be used alone. A component takes plain settings as Spec, and
// refuses bad ones with [spec.Problems] before it registers anything. Under pulumi.WithMocks they
// look nothing up in Azure and build no agent.
package components

import (
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/lazuli-k8s/lazuli/components/spec"
	"github.com/lazuli-k8s/lazuli/internal/contract/summary"
	"github.com/lazuli-k8s/lazuli/internal/deploy/arm"
	"github.com/lazuli-k8s/lazuli/internal/deploy/preflight"
)

// Placement says where a component's resources go and how they are tagged.
type Placement struct {
	// ResourceGroupName is required.
	ResourceGroupName pulumi.StringInput
	// Location is required.
	Location pulumi.StringInput
	// Tags go on every resource that takes tags.
	Tags spec.Tags
}

func (p Placement) validate() error {
	return errors.Join(required("Placement.ResourceGroupName", p.ResourceGroupName != nil),
		required("Placement.Location", p.Location != nil), p.Tags.Validate())
}

// tags is nil when there are none, as Azure reports it.
func (p Placement) tags() pulumi.StringMapInput {
	if len(p.Tags) == 0 {
		return nil
	}
	return pulumi.ToStringMap(p.Tags)
}

func required(field string, given bool) error {
	if given {
		return nil
	}
	return spec.Problems{{Path: field, Remedy: "this argument is required"}}
}

// longestNames keep the Azure names that begin with a component's within their limits.
var longestNames = map[string]int{"Cluster": 48, "Network": 56, "EtcdVolumes": 78, "ControlPlane": 64}

var componentNamePattern = regexp.MustCompile(`^[A-Za-z0-9][\w-]*$`)

func register(
	ctx *pulumi.Context,
	kind, name string,
	component pulumi.ComponentResource,
	invalid error,
	opts []pulumi.ResourceOption,
) error {
	if longest := longestNames[kind]; longest > 0 && (len(name) > longest || !componentNamePattern.MatchString(name)) {
		invalid = preflight.Join(invalid, spec.Problems{{
			Path:  "the component's name",
			Value: name,
			Remedy: fmt.Sprintf(
				"it starts names in Azure; use up to %d letters, digits, hyphens and underscores, "+
					"starting with a letter or a digit", longest),
		}})
	}
	if unfit := checkProvider(opts); unfit != nil {
		invalid = preflight.Join(invalid, unfit)
	}
	if invalid != nil {
		return fmt.Errorf("%s %q: %w", kind, name, invalid)
	}
	return ctx.RegisterComponentResourceV2(summary.TypePrefix+kind, name, nil, component, opts...)
}

// zoneList is nil when there are none, as Azure reports it.
func zoneList(zones []int) pulumi.StringArrayInput {
	if len(zones) == 0 {
		return nil
	}
	list := make(pulumi.StringArray, len(zones))
	for i, zone := range zones {
		list[i] = pulumi.String(strconv.Itoa(zone))
	}
	return list
}

func sortedKeys[V any](entries map[string]V) []string { return slices.Sorted(maps.Keys(entries)) }

// optional is nil for a setting that is not given.
func optional(setting string) pulumi.StringInput {
	if setting == "" {
		return nil
	}
	return settingInput(setting)
}

func plainLocation(location pulumi.StringInput) pulumi.StringOutput {
	return mapString(location, func(location string) (string, error) { return arm.Location(location), nil })
}

// protection is on by default. Switched off, it leaves the caller's own Protect option in force.
func protection(protect *bool) pulumi.ResourceOption {
	if protect == nil || *protect {
		return pulumi.Protect(true)
	}
	return pulumi.Composite()
}
