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
