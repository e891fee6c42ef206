package engine

import (
	"reflect"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
)

// AwaitProperty returns a property of a resource's state for which the SDK has no field, with its secrets in the clear.
// It is nil for a resource that the engine has skipped.
func AwaitProperty[T any](ctx *pulumi.Context, of pulumi.Resource, name string) (value T, _ error) {
	state := reflect.Indirect(reflect.ValueOf(of)).FieldByName("ResourceState").Addr().Interface().(*pulumi.ResourceState)
	properties, _, err := Await[resource.PropertyMap](ctx, pulumi.InternalGetRawOutputs(state))
	if property := properties[resource.PropertyKey(name)]; !property.ContainsUnknowns() {
		value, _ = reveal(property).(T)
	}
	return value, err
}

func reveal(property resource.PropertyValue) any {
	return property.MapRepl(nil, func(inner resource.PropertyValue) (any, bool) {
		if !inner.IsSecret() {
			return nil, false
		}
		return reveal(inner.SecretValue().Element), true
	})
}
