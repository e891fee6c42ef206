package engine

import (
	"errors"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
)

// FailOn runs check once after has resolved. If that fails, so does the update, but only once all else is done. The SDK
// heeds an error only in an output that it sends, so this registers a resource with one, which never reaches the engine.
func FailOn(ctx *pulumi.Context, beside pulumi.Resource, after pulumi.Output, check func() error) {
	if !IsLive(ctx) {
		return
	}
	// The program does not end before an output of its context has resolved.
	_, resolve, _ := ctx.NewOutput()
	go func() {
		defer resolve(nil)
		if _, _, err := Await[any](ctx, after); err != nil {
			return // The update fails anyway.
		}
		err := check()
		if err == nil {
			return
		}
		// The program's own error is only the first of all. Neither call's failure would matter more than that.
		_ = ctx.Log.Error(err.Error(), &pulumi.LogArgs{Resource: beside})
		failure, _, reject := ctx.NewOutput()
		reject(errors.New("the cluster is damaged"))
		_ = ctx.RegisterComponentResourceV2("lazuli:index:Check", "check", pulumi.Map{"result": failure},
			&struct{ pulumi.ResourceState }{})
	}()
}
