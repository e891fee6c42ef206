package engine

import (
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi/internals"
)

// Await is for a value that decides which resources are declared. It is zero if a preview does not know it.
func Await[T any](ctx *pulumi.Context, output pulumi.Output) (value T, known bool, err error) {
	result, err := internals.UnsafeAwaitOutput(ctx.Context(), output)
	value, _ = result.Value.(T)
	return value, result.Known, err
}

// AwaitString is [Await] for a text that is never empty once it is known.
func AwaitString(ctx *pulumi.Context, input pulumi.StringInput) (string, error) {
	text, _, err := Await[string](ctx, input.ToStringOutput())
	return text, err
}

// Unknown is for a preview alone.
func Unknown() pulumi.StringOutput {
	return pulumi.UnsafeUnknownOutput(nil).ApplyT(func(any) string { return "" }).(pulumi.StringOutput)
}

// Detached has a value without its resources, which the engine then does not take for its sources. It is unknown in a
// preview.
func Detached(ctx *pulumi.Context, value pulumi.StringOutput) pulumi.StringOutput {
	if ctx.DryRun() {
		return Unknown()
	}
	detached, resolve, reject := ctx.NewOutput()
	go func() {
		if text, err := AwaitString(ctx, value); err != nil {
			reject(err)
		} else {
			resolve(text)
		}
	}()
	return detached.ApplyT(func(text any) string { return text.(string) }).(pulumi.StringOutput)
}

// Made is a value that other resources produce.
type Made[T any] struct {
	Value         T
	Known, Secret bool
	Sources       []pulumi.Resource
}

// AwaitMade counts a value as unknown while any of its resources is still to be made, even if a preview can tell it.
func AwaitMade[T any](ctx *pulumi.Context, output pulumi.Output) (Made[T], error) {
	result, err := internals.UnsafeAwaitOutput(ctx.Context(), output)
	made := Made[T]{Known: result.Known, Secret: result.Secret, Sources: result.Dependencies}
	made.Value, _ = result.Value.(T)
	for _, source := range made.Sources {
		if custom, isCustom := source.(pulumi.CustomResource); isCustom && made.Known && err == nil {
			_, made.Known, err = Await[pulumi.ID](ctx, custom.ID())
		}
	}
	return made, err
}
