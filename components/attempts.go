package components

import (
	"context"
	"fmt"
	"strconv"
	"sync"
	"sync/atomic"

	"github.com/pulumi/pulumi-azure-native-sdk/resources/v2"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/lazuli-k8s/lazuli/components/spec"
	"github.com/lazuli-k8s/lazuli/internal/contract/naming"
	"github.com/lazuli-k8s/lazuli/internal/deploy/engine"
	"github.com/lazuli-k8s/lazuli/internal/deploy/monitor"
	"github.com/lazuli-k8s/lazuli/internal/deploy/preflight"
)

// attempt is a stack's try at making a cluster. Until one has been made, an edit of a create-only setting begins the next.
type attempt struct {
	// number is 0 for the first.
	number int
	// isOpen says of a later one that it has not made a cluster yet.
	isOpen bool
}

const attemptTag = naming.TagPrefix + "attempt"

// forGroup numbers a [Cluster]'s resource group, and returns the option that either protects it or lets it be replaced.
func (a attempt) forGroup(
	ctx *pulumi.Context, owner *Cluster, group *resources.ResourceGroupArgs, settings spec.Cluster,
) (pulumi.ResourceOption, error) {
	if a.number > 0 {
		tags := pulumi.ToStringMap(settings.Tags)
		tags[attemptTag], group.Tags = pulumi.String(strconv.Itoa(a.number+1)), tags
	}
	if !a.isOpen {
		return protection(settings.Protect), nil
	}
	err := ctx.Log.Info("No update has made the cluster yet, so what was made for other create-only settings is replaced. "+
		"If Pulumi refuses because that is protected, run pulumi state unprotect --all; the update protects it again.",
		&pulumi.LogArgs{Resource: owner})
	// Azure would refuse to update much of what the last attempt has made, so that goes with the group.
	return pulumi.Composite(pulumi.ReplaceOnChanges([]string{"tags"}), pulumi.DeleteBeforeReplace(true)), err
}

// earlierRuns is what a stack was like when a run first asked. Later, the run's own changes would blur that.
type earlierRuns struct {
	state    func() (engine.State, error)
	isUnmade func() (bool, error)
}

var earlierRunsByContext sync.Map

func earlierRunsOf(ctx *pulumi.Context, parent pulumi.Resource) earlierRuns {
	runs := earlierRuns{state: sync.OnceValues(func() (engine.State, error) { return engine.ReadState(ctx) })}
	runs.isUnmade = sync.OnceValues(func() (bool, error) {
		state, err := runs.state()
		if err != nil {
			return false, err
		}
		checks, err := preflight.New(ctx, "", pulumi.Parent(parent))
		if err != nil {
			return false, err
		}
		return monitor.IsUnmade(checks, state)
	})
	shared, isKnown := earlierRunsByContext.LoadOrStore(ctx, runs)
	if !isKnown {
		context.AfterFunc(ctx.Context(), func() { earlierRunsByContext.Delete(ctx) })
	}
	return shared.(earlierRuns)
}

var creationHooks atomic.Int64

// noteCreation returns an option that sets isNew if an update creates its resource.
func noteCreation(ctx *pulumi.Context, isNew *atomic.Bool) (pulumi.ResourceOption, error) {
	if !engine.IsLive(ctx) {
		return pulumi.Composite(), nil
	}
	hook, err := ctx.RegisterResourceHook(fmt.Sprint("lazuli: note creation ", creationHooks.Add(1)),
		func(*pulumi.ResourceHookArgs) error {
			isNew.Store(true)
			return nil
		}, nil)
	return pulumi.ResourceHooks(&pulumi.ResourceHookBinding{BeforeCreate: []*pulumi.ResourceHook{hook}}), err
}
