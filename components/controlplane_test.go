package components

import (
	"reflect"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/lazuli-k8s/lazuli/components/spec"
)

// A setting that is lost here would be missing from the guards and the fingerprints.
func TestAControlPlanesSettingsHaveAllThatIsCommon(t *testing.T) {
	for field := range reflect.TypeFor[spec.Common]().Fields() {
		var common spec.Common
		fill(reflect.ValueOf(&common).Elem().FieldByIndex(field.Index))
		require.NotZero(t, common, field.Name)
		assert.Equal(t, common, ControlPlaneArgs{Common: common, EtcdVolumes: &EtcdVolumes{}}.settings().Common())
	}
}

func fill(value reflect.Value) {
	switch value.Kind() {
	case reflect.Struct:
		for _, inner := range value.Fields() {
			if inner.CanSet() {
				fill(inner)
			}
		}
	case reflect.Pointer:
		value.Set(reflect.New(value.Type().Elem()))
	case reflect.Map:
		value.Set(reflect.MakeMap(value.Type()))
	case reflect.Slice:
		value.Set(reflect.MakeSlice(value.Type(), 1, 1))
	case reflect.String:
		value.SetString("set")
	case reflect.Bool:
		value.SetBool(true)
	default:
		value.Set(reflect.ValueOf(1).Convert(value.Type()))
	}
}
