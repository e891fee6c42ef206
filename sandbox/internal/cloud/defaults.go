package cloud

import (
	_ "embed"
	"reflect"
	"strings"
	"sync"
	"time"

	"github.com/google/uuid"
	"go.yaml.in/yaml/v3"
)

//go:embed defaults.yaml
var defaultsFile []byte

var defaultsByType = sync.OnceValue(func() (all map[string]document) {
	var parsed document
	if err := yaml.Unmarshal(defaultsFile, &parsed); err != nil {
		panic(err)
	}
	all = map[string]document{}
	for resourceType, defaults := range toDocument(parsed) { // Numbers become those of JSON.
		all[resourceType] = defaults.(document)
	}
	return all
})

// addDefaults fills in what Azure would.
func (r *record) addDefaults(doc document) { r.fill(doc, defaultsByType()[r.kind.resourceType]) }

func (r *record) fill(doc, defaults document) {
	for key, fallback := range defaults {
		inner, isObject := fallback.(document)
		name := strings.TrimRight(key, "[]?")
		switch list, _ := doc[name].([]any); {
		case strings.HasSuffix(key, "[]"):
			for _, entry := range list {
				r.fill(entry.(document), inner)
			}
		case isObject && doc[name] == nil && key == name:
			doc[name] = document{}
			fallthrough
		case isObject && doc[name] != nil:
			r.fill(doc[name].(document), inner)
		case !isObject && doc[name] == nil:
			doc[name] = r.expand(fallback)
		}
	}
}

func (r *record) expand(fallback any) any {
	switch fallback {
	case "$guid":
		return uuid.NewSHA1(uuid.NameSpaceURL, []byte(r.id+r.created.String())).String()
	case "$created":
		return r.created.UTC().Format(time.RFC3339)
	case "$etag":
		return r.etag
	}
	return fallback
}

// dropDefaults takes out of an update what it only sends back, so that this does not count as a change.
func (r *record) dropDefaults(doc document) {
	stored, shown := toDocument(r.model), toDocument(r.model)
	r.addDefaults(shown)
	dropAdded(doc, stored, shown)
}

func dropAdded(given, stored, shown document) {
	for key, member := range given {
		inner, isObject := member.(document)
		if shownInner, isShown := shown[key].(document); isObject && isShown {
			storedInner, _ := stored[key].(document)
			if dropAdded(inner, storedInner, shownInner); len(inner) == 0 && stored[key] == nil {
				delete(given, key)
			}
		} else if stored[key] == nil && reflect.DeepEqual(member, shown[key]) {
			delete(given, key)
		}
	}
}
