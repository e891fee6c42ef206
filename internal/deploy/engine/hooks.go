package engine

import (
	"reflect"

	"github.com/pulumi/pulumi/sdk/v3/go/common/promise"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
)

// RegisterHookNow is for a hook that only resources in the state may name. The SDK waits for a hook's registration only when
// a resource of the program has it, so the engine could get to its deletions first.
func RegisterHookNow(
	ctx *pulumi.Context, name string, run pulumi.ResourceHookFunction, options *pulumi.ResourceHookOptions,
) (*pulumi.ResourceHook, error) {
	hook, err := ctx.RegisterResourceHook(name, run, options)
	if err != nil {
		return nil, err
	}
	registered := reflect.ValueOf(hook).Elem().FieldByName("registered")
	if !registered.IsValid() || registered.Type() != reflect.TypeFor[*promise.Promise[struct{}]]() {
		return hook, nil // With a later SDK the update may fail for want of the hook, which deletes nothing.
	}
	_, err = (*promise.Promise[struct{}])(registered.UnsafePointer()).Result(ctx.Context())
	return hook, err
}
