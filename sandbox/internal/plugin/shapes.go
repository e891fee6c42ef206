package plugin

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"strings"
)

// object is a resource in either shape: Azure's, or Pulumi's, which hoists each "properties".
type object = map[string]any

// wireNames are the few properties that Pulumi and Azure's JSON call differently.
var wireNames = map[string]string{
	"enableHttpsTrafficOnly":   "supportsHttpsTrafficOnly",
	"roleType":                 "type",
	"networkRuleSet":           "networkAcls",
	"iPAddressOrRange":         "value",
	"virtualNetworkResourceId": "id",
}

func rename(inAzuresShape object, from, to string) {
	if properties, _ := inAzuresShape["properties"].(object); properties[from] != nil {
		properties[to] = properties[from]
		delete(properties, from)
	}
}

// toAzure nests a value as the SDK's model of it does.
func toAzure(value any, model reflect.Type) (any, error) {
	for model.Kind() == reflect.Pointer {
		model = model.Elem()
	}
	switch given := value.(type) {
	case []any:
		if model.Kind() == reflect.Map { // Identities are a list in Pulumi and the keys of a map in Azure.
			set := object{}
			for _, id := range given {
				set[fmt.Sprint(id)] = object{}
			}
			return set, nil
		}
		list := make([]any, len(given))
		for i, item := range given {
			var err error
			if list[i], err = toAzure(item, model.Elem()); err != nil {
				return nil, err
			}
		}
		return list, nil
	case object:
		if model.Kind() == reflect.Struct {
			return nest(given, model)
		}
	}
	return value, nil
}

func nest(given object, model reflect.Type) (object, error) {
	nested, inner := object{}, object{}
	for key, value := range given {
		target := nested
		field, found := model.FieldByNameFunc(func(name string) bool { return strings.EqualFold(name, key) })
		// An extension has two types, and only the inner one is an input.
		found = found && (key != "type" || !strings.HasSuffix(model.Name(), "Extension"))
		if properties, hasProperties := model.FieldByNameFunc(func(name string) bool {
			return strings.HasSuffix(name, "Properties")
		}); !found && hasProperties {
			target, nested["properties"] = inner, inner
			field, found = properties.Type.Elem().FieldByNameFunc(func(name string) bool {
				return strings.EqualFold(name, key)
			})
		}
		if !found {
			//nolint:staticcheck // A proper name.
			return nil, fmt.Errorf("Azure's %s has no property %q", model.Name(),
				key)
		}
		var err error
		if target[cmp.Or(wireNames[key], key)], err = toAzure(value, field.Type); err != nil {
			return nil, err
		}
	}
	return nested, nil
}

// toPulumi hoists each "properties" into the object around it.
func toPulumi(value any) any {
	switch given := value.(type) {
	case []any:
		list := make([]any, len(given))
		for i, item := range given {
			list[i] = toPulumi(item)
		}
		return list
	case object:
		flat := object{}
		properties, _ := given["properties"].(object)
		for key, inner := range properties {
			for pulumiName, wireName := range wireNames {
				if key == wireName {
					key = pulumiName
				}
			}
			flat[key] = toPulumi(inner)
		}
		for key, inner := range given {
			if key != "properties" || properties == nil {
				flat[key] = toPulumi(inner)
			}
		}
		return flat
	}
	return value
}

var readOnly = []string{
	"etag", "provisioningState", "instanceView", "managedBy", "diskState", "virtualMachine",
	"backendIPConfigurations", "networkInterfaceIPConfiguration", "LastOwnershipUpdateTime",
}

// fold carries what changed between two outputs over to the inputs, as a refresh does.
func fold(inputs, before, after any) any {
	if reflect.DeepEqual(before, after) {
		return inputs
	}
	switch now := after.(type) {
	case object:
		was, _ := before.(object)
		folded := object{}
		given, _ := inputs.(object)
		for key, value := range given {
			if _, existed := was[key]; !existed || now[key] != nil {
				folded[key] = value
			}
		}
		for key := range now {
			if value := fold(given[key], was[key], now[key]); value != nil && !slices.Contains(readOnly, key) {
				folded[key] = value
			}
		}
		if len(folded) == 0 && inputs == nil {
			return nil
		}
		return folded
	case []any:
		was, _ := before.([]any)
		given, _ := inputs.([]any)
		folded := make([]any, len(now))
		for i := range now {
			if i < len(was) && i < len(given) {
				folded[i] = fold(given[i], was[i], now[i])
			} else {
				folded[i] = fold(nil, nil, now[i])
			}
		}
		return folded
	}
	return after
}
