package engine

import (
	"fmt"
	"time"

	"github.com/cenkalti/backoff/v5"
	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
)

// State is what the stack has stored, which may be less than Azure has.
type State struct {
	resources map[[2]string]bool
	urls      map[string]bool
	// Outputs are those of each resource.
	Outputs map[resource.URN]Outputs
}

// Outputs are the few that Lazuli reads. Each is empty for a resource that has none of that type.
type Outputs struct {
	ID string
	// Input and Output are those of a stash.
	Input, Output map[string]any
}

// ReadState asks the engine for the stack's own. A preview may call it only once it knows that the stack has some
// resource, since the engine crashes on a stack that has never been updated.
func ReadState(ctx *pulumi.Context) (State, error) {
	args := struct {
		Stack string `pulumi:"stackName"`
	}{ctx.Organization() + "/" + ctx.Project() + "/" + ctx.Stack()}
	var stored struct {
		Resources map[string]struct {
			Outputs struct {
				URL    any `pulumi:"url"`
				ID     any `pulumi:"id"`
				Input  any `pulumi:"input"`
				Output any `pulumi:"output"`
			} `pulumi:"outputs"`
		} `pulumi:"outputs"`
	}
	// A backend in a folder fails a read that meets one of the update's own writes.
	const tries = 20
	_, err := backoff.Retry(ctx.Context(), func() (bool, error) {
		// A plain invoke would refuse the answer if a stash has a secret.
		return ctx.InvokePackageRaw("pulumi:pulumi:readStackResourceOutputs", &args, &stored, "")
	}, backoff.WithBackOff(backoff.NewConstantBackOff(200*time.Millisecond)), backoff.WithMaxTries(tries))
	if err != nil {
		return State{}, fmt.Errorf("read the stack's state: %w", err)
	}
	state := State{map[[2]string]bool{}, map[string]bool{}, map[resource.URN]Outputs{}}
	for text, each := range stored.Resources {
		urn, read := resource.URN(text), Outputs{}
		url, _ := each.Outputs.URL.(string)
		read.ID, _ = each.Outputs.ID.(string)
		read.Input, _ = each.Outputs.Input.(map[string]any)
		read.Output, _ = each.Outputs.Output.(map[string]any)
		state.resources[[2]string{urn.Type().String(), urn.Name()}], state.urls[url], state.Outputs[urn] = true, true, read
	}
	return state, nil
}

// Has goes by a resource's type and its name in the program.
func (s State) Has(kind, name string) bool { return s.resources[[2]string{kind, name}] }

// HasBlob reports whether any resource has this URL.
func (s State) HasBlob(url string) bool { return s.urls[url] }
