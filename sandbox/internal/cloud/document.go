package cloud

import (
	"encoding/json"
	"fmt"
	"reflect"
	"strings"
)

// document is a resource as JSON, for the parts of Resource Manager that treat all types alike.
type document = map[string]any

func toDocument(model any) document {
	var doc document
	content, err := json.Marshal(model)
	if err == nil {
		err = json.Unmarshal(content, &doc)
	}
	if err != nil {
		panic(err) // The SDK's models always marshal to objects.
	}
	return doc
}

// decodeStrictly fills one of the SDK's models, and refuses a member that the model drops.
func decodeStrictly(doc document, model any) error {
	content, err := json.Marshal(doc)
	if err == nil {
		err = json.Unmarshal(content, model)
	}
	if err != nil {
		return invalid("InvalidRequestContent", "The request content was invalid: %v.", err)
	}
	if path := firstDropped(doc, toDocument(model)); path != "" {
		return invalid("InvalidRequestContent", "Could not find member '%s'.", strings.TrimPrefix(path, "."))
	}
	return nil
}

func firstDropped(given, kept any) string {
	switch given := given.(type) {
	case document:
		kept, _ := kept.(document)
		for key, member := range given {
			if _, known := kept[key]; !known && member != nil {
				return "." + key
			}
			if path := firstDropped(member, kept[key]); path != "" {
				return "." + key + path
			}
		}
	case []any:
		kept, _ := kept.([]any)
		for i := range min(len(given), len(kept)) {
			if path := firstDropped(given[i], kept[i]); path != "" {
				return fmt.Sprintf("[%d]%s", i, path)
			}
		}
	}
	return ""
}

func clone[T any](model *T) *T {
	copied := new(T)
	if err := decodeStrictly(toDocument(model), copied); err != nil {
		panic(err) // A model reads what it wrote.
	}
	return copied
}

func properties(doc document) document {
	if _, ok := doc["properties"].(document); !ok {
		doc["properties"] = document{}
	}
	return doc["properties"].(document)
}

// items lists the objects of an inline list, such as a virtual network's subnets.
func items(doc document, list string) []document {
	var found []document
	members, _ := properties(doc)[list].([]any)
	for _, member := range members {
		if item, ok := member.(document); ok {
			found = append(found, item)
		}
	}
	return found
}

func text(doc document, key string) string {
	member, _ := doc[key].(string)
	return member
}

// merge lays patch over base, object by object. Tags and lists are replaced whole.
func merge(base, patch document) document {
	for key, member := range patch {
		inner, isObject := member.(document)
		if old, wasObject := base[key].(document); isObject && wasObject && key != "tags" {
			member = merge(old, inner)
		}
		base[key] = member
	}
	return base
}

// references lists the IDs that a resource names, its own and its children's among them.
func references(member any) []string {
	var ids []string
	switch member := member.(type) {
	case document:
		for key, inner := range member {
			if id, ok := inner.(string); ok && key == "id" {
				ids = append(ids, id)
			} else if strings.HasPrefix(key, "/subscriptions/") { // Identities are listed as keys.
				ids = append(ids, key)
			}
			ids = append(ids, references(inner)...)
		}
	case []any:
		for _, inner := range member {
			ids = append(ids, references(inner)...)
		}
	}
	return ids
}

// unchanged refuses a change at any of the dotted paths.
func unchanged(old, updated any, paths ...string) error {
	before, after := toDocument(old), toDocument(updated)
	for _, path := range paths {
		if !reflect.DeepEqual(at(before, path), at(after, path)) {
			return refuse(409, "PropertyChangeNotAllowed", "Changing property '%s' is not allowed.",
				strings.TrimPrefix(path, "properties."))
		}
	}
	return nil
}

func at(doc document, path string) any {
	key, rest, deeper := strings.Cut(path, ".")
	if !deeper {
		return doc[key]
	}
	inner, _ := doc[key].(document)
	return at(inner, rest)
}
