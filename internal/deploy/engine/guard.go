package engine

import (
	"errors"
	"reflect"
	"sync"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
)

// Guard runs check beside the program, which waits for it. If it fails so does the program, and only that keeps Pulumi
// from its deletions under --continue-on-error.
func Guard(ctx *pulumi.Context, check func() error) {
	_, done, _ := ctx.NewOutput()
	go func() {
		defer done(nil)
		failProgram(ctx, check())
	}()
}

// GuardAfter is [Guard] for an update, once after has resolved. Nothing else waits for check.
func GuardAfter(ctx *pulumi.Context, after pulumi.Output, check func() error) {
	if !IsLive(ctx) {
		return
	}
	Guard(ctx, func() error {
		if _, _, err := Await[any](ctx, after); err != nil {
			return nil //nolint:nilerr // The update fails anyway.
		}
		return check()
	})
}

// GuardAtEnd is [Guard] for once the program's function has returned, also with an error. The SDK has no hook for that,
// but only then does it look at the stack's outputs, and it leaves out one that is nil. name must be unique.
func GuardAtEnd(ctx *pulumi.Context, name string, check func() error) {
	ctx.Export(name, watchedOutput{pulumi.Any(nil), sync.OnceFunc(func() { failProgram(ctx, check()) })})
}

type watchedOutput struct {
	pulumi.AnyOutput
	onUse func()
}

func (w watchedOutput) ElementType() reflect.Type {
	w.onUse()
	return w.AnyOutput.ElementType()
}

// failProgram does nothing without a cause. The SDK fails a program for an input that has failed, and the resource of
// that input never reaches the engine.
func failProgram(ctx *pulumi.Context, cause error) {
	if cause == nil {
		return
	}
	failed, _, reject := ctx.NewOutput()
	if err := ctx.Log.Error(cause.Error(), nil); err != nil {
		reject(cause)
	} else {
		reject(errors.New("Lazuli has stopped the update before its deletions")) //nolint:staticcheck // It is a name.
	}
	_, _ = pulumi.NewStash(ctx, "lazuli-stop", &pulumi.StashArgs{Input: failed}) // It fails once the program ends.
}

// Required fails, in an update, for a value that is unknown. Its resource has then failed under --continue-on-error, or
// has been skipped, or left out by --target or --exclude before it was made.
func Required(ctx *pulumi.Context, value pulumi.StringOutput, unknown error) pulumi.StringOutput {
	if !IsLive(ctx) {
		return value
	}
	checked, resolve, reject := ctx.NewOutput()
	go func() {
		switch _, known, err := Await[string](ctx, value); {
		case err != nil:
			reject(err)
		case !known:
			reject(unknown)
		default:
			resolve("")
		}
	}()
	return pulumi.All(checked, value).ApplyT(func(both []any) string { return both[1].(string) }).(pulumi.StringOutput)
}

// IsMade depends on nothing, and is false in an update that has left a new resource out or failed to make it. Under
// --exclude the engine spoils the stack's state if anything depends on one that it has left out.
func IsMade(ctx *pulumi.Context, resource pulumi.CustomResource) pulumi.BoolOutput {
	return pulumi.Bool(!IsLive(ctx)).ToBoolOutput().ApplyT(func(isPlanned bool) (bool, error) {
		if isPlanned {
			return true, nil
		}
		_, known, err := Await[pulumi.ID](ctx, resource.ID())
		return known, err
	}).(pulumi.BoolOutput)
}
