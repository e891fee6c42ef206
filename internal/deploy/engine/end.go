package engine

import (
	"reflect"
	"sync"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
)

// AtEnd calls work once the program's function has returned, while Pulumi still takes calls. The SDK has no hook for
// that, but only then does it look at the stack's outputs, and it leaves out one that is nil. name must be unique.
func AtEnd(ctx *pulumi.Context, name string, work func()) {
	ctx.Export(name, watchedOutput{pulumi.Any(nil), sync.OnceFunc(work)})
}

type watchedOutput struct {
	pulumi.AnyOutput
	onUse func()
}

func (w watchedOutput) ElementType() reflect.Type {
	w.onUse()
	return w.AnyOutput.ElementType()
}
