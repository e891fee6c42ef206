package components

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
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

// guard keeps the first value of each setting in the stack's state, and refuses any other once the stack has had a cluster.
// The state is the only place that a changed name or location cannot hide them from.
func (c createOnly) guard(ctx *pulumi.Context, component string, opts ...pulumi.ResourceOption) error {
	_, err := c.guardAttempt(ctx, component, opts...)
	return err
}

// A stash cannot be given another first value without a replacement, which would hide the former one from the program. So the
// settings of a later attempt are the input of a second stash, beside its number.
const laterSuffix, attemptKey = "-again", "(attempt)"

func (c createOnly) guardAttempt(ctx *pulumi.Context, component string, opts ...pulumi.ResourceOption) (now attempt, _ error) {
	name := component + "-create-only"
	fixed, urn, err := c.stashFirst(ctx, name, opts)
	if fixed == nil || err != nil {
		return now, err
	}
	if engine.IsOffline(ctx) {
		problems, err := c.changesFrom(ctx, fixed)
		return now, cmp.Or(err, problems.OrNil())
	}
	options, err := pulumi.NewResourceOptions(opts...)
	if err != nil {
		return now, err
	}
	earlier := earlierRunsOf(ctx, options.Parent)
	state, _ := earlier.state() // With a backend that cannot be read, no later attempt ever begins.
	if later := state.Outputs[resource.URN(urn+laterSuffix)].Input; later != nil {
		fixed = later
		now.number, _ = strconv.Atoi(fmt.Sprint(later[attemptKey])) // This function has written it.
	}
	problems, err := c.changesFrom(ctx, fixed)
	if err != nil || (len(problems) == 0 && now.number == 0) {
		return now, err
	}
	if now.isOpen, err = earlier.isUnmade(); len(problems) > 0 {
		if err != nil {
			return now, fmt.Errorf("%w\nwhether the stack has had a cluster is not known: %w", problems, err)
		}
		if !now.isOpen {
			return now, problems
		}
		now.number++
	}
	stash, err := pulumi.NewStash(ctx, name+laterSuffix, &pulumi.StashArgs{
		Input: pulumi.StringMap(maps.Clone(c).with(attemptKey, pulumi.String(strconv.Itoa(now.number)))),
	}, opts...)
	if err == nil {
		_, _, err = engine.Await[pulumi.URN](ctx, stash.URN()) // It must be stored before a VM is made.
	}
	return now, err
}

// stashFirst returns the first values that an earlier update has stored, if any, and the URN of their stash.
func (c createOnly) stashFirst(
	ctx *pulumi.Context, name string, opts []pulumi.ResourceOption,
) (first map[string]any, urn pulumi.URN, _ error) {
	var isNew atomic.Bool
	noting, err := noteCreation(ctx, &isNew)
	if err != nil {
		return nil, "", err
	}
	stash, err := pulumi.NewStash(ctx, name, &pulumi.StashArgs{Input: pulumi.StringMap(c)}, append(slices.Clone(opts), noting)...)
	if err != nil {
		return nil, "", err
	}
	first, _, err = engine.Await[map[string]any](ctx, stash.Output)
	id, _, idErr := engine.Await[pulumi.ID](ctx, stash.ID())
	urn, _, urnErr := engine.Await[pulumi.URN](ctx, stash.URN())
	if (isNew.Load() || id == "") && !engine.IsOffline(ctx) {
		first = nil
	}
	return first, urn, cmp.Or(err, idErr, urnErr)
}

func (c createOnly) changesFrom(ctx *pulumi.Context, fixed map[string]any) (problems spec.Problems, _ error) {
	for _, path := range sortedKeys(c) {
		now, known, err := engine.Await[string](ctx, c[path].ToStringOutput())
		if err != nil {
			return nil, err
		}
		// A stack that is older than this setting was made without it.
		if was, stored := fixed[path].(string); known && (stored || (path == "resourceGroup" && len(fixed) > 0)) {
			problems = append(problems, outline.CannotChange(path, was, now)...)
		}
	}
	return problems, nil
}
