package components

import (
	"slices"
	"strings"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/lazuli-k8s/lazuli/components/spec"
	"github.com/lazuli-k8s/lazuli/internal/deploy/engine"
	"github.com/lazuli-k8s/lazuli/internal/deploy/outline"
)

// createOnly is the settings of one component whose change would replace etcd's disks or strand what is running.
type createOnly pulumi.StringMap

// createOnlyOf takes those whose paths start with one of the prefixes. location may be nil.
func createOnlyOf(settings spec.Cluster, location pulumi.StringInput, prefixes ...string) createOnly {
	values := createOnly{}
	for path, value := range outline.CreateOnly(settings) {
		if slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(path, prefix) }) {
			values[path] = settingInput(value)
		}
	}
	if location != nil {
		values["location"] = plainLocation(location)
	}
	return values
}

// with adds an argument that is an input. One that is nil counts as empty.
func (c createOnly) with(path string, input pulumi.StringInput) createOnly {
	if c[path] = input; input == nil {
		c[path] = pulumi.String("")
	}
	return c
}

// guard keeps the first value of each setting in the stack's state, and refuses any other. The state is the only place
// that a changed name or location cannot hide them from.
func (c createOnly) guard(ctx *pulumi.Context, component string, opts ...pulumi.ResourceOption) error {
	stash, err := pulumi.NewStash(ctx, component+"-create-only", &pulumi.StashArgs{Input: pulumi.StringMap(c)}, opts...)
	if err != nil {
		return err
	}
	first, _, err := engine.Await[map[string]any](ctx, stash.Output) // Nothing is stored before the first update.
	if err != nil {
		return err
	}
	var problems spec.Problems
	for _, path := range sortedKeys(c) {
		now, known, err := engine.Await[string](ctx, c[path].ToStringOutput())
		if err != nil {
			return err
		}
		// A stack that is older than this setting was made without it.
		if was, stored := first[path].(string); known && (stored || (path == "resourceGroup" && len(first) > 0)) {
			problems = append(problems, outline.CannotChange(path, was, now)...)
		}
	}
	return problems.OrNil()
}
