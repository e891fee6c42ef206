package surface_test

import (
	"encoding/json"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	kubeletv1 "k8s.io/kubelet/config/v1beta1"

	"github.com/lazuli-k8s/lazuli/internal/testhelp/golden"
)

// shapeOf has a line for a value of this type and for each within it.
func shapeOf(path string, t reflect.Type) []string {
	line := func(kind string, within ...string) []string { return append(within, path+" "+kind+"\n") }
	switch zero := reflect.Zero(t); {
	case t.Kind() == reflect.Pointer:
		return shapeOf(path, t.Elem())
	case t == reflect.TypeFor[metav1.Duration]():
		return line("duration")
	case reflect.PointerTo(t).Implements(reflect.TypeFor[json.Unmarshaler]()):
		return line("any")
	case t.Kind() == reflect.Struct:
		return line("object", fieldShapes(path, t)...)
	case t.Kind() == reflect.Map:
		return line("object", shapeOf(path+".*", t.Elem())...)
	case t.Kind() == reflect.Slice:
		return line("list", shapeOf(path+"[]", t.Elem())...)
	case t.Kind() == reflect.Bool:
		return line("boolean")
	case zero.CanInt() || zero.CanUint():
		return line("integer")
	case zero.CanFloat():
		return line("number")
	}
	return line("text")
}

func fieldShapes(path string, t reflect.Type) (lines []string) {
	for field := range t.Fields() {
		if name, _, _ := strings.Cut(field.Tag.Get("json"), ","); name == "" && field.Anonymous {
			lines = append(lines, fieldShapes(path, field.Type)...)
		} else if field.IsExported() {
			lines = append(lines, shapeOf(path+"."+name, field.Type)...)
		}
	}
	return lines
}

func TestTheKubeletsFields(t *testing.T) {
	lines := fieldShapes("", reflect.TypeFor[kubeletv1.KubeletConfiguration]())
	slices.Sort(lines)
	golden.CheckFile(t, filepath.Join(checkout, "components", "spec", "shape-kubelet.txt"), strings.Join(lines, ""))
}
