package cloud

import (
	"context"
	"regexp"
	"strings"
)

// change is one write on its way in. Rules fill it with what is to follow once it is stored.
type change struct {
	*Cloud
	record *record
	caller principal
	// stored runs under the same lock.
	stored func() error
	// work makes the write a long-running operation.
	work func(context.Context) error
	// status takes the place of the usual one.
	status int
}

// rules is how Azure treats one type of resource, whose model in the Azure SDK is T.
type rules[T any] struct {
	name *regexp.Regexp
	// global types have no location and no tags.
	global bool
	// lists are the inline children, which can also be reached by their own IDs.
	lists []string
	// fixed are the paths that no update may change.
	fixed []string
	// merges keeps the sections that a PUT leaves out.
	merges bool
	// admit checks a write and fills in what Azure would. old is nil on creation.
	admit func(c *change, old, updated *T) error
	// release may refuse a deletion.
	release func(c *Cloud, model *T) error
	// present adds derived fields to a copy and takes out those that are never returned.
	present func(c *Cloud, model *T)
}

// kind is [rules] with the model's type hidden.
type kind struct {
	resourceType   string
	name           *regexp.Regexp
	global, merges bool
	lists          []string
	newModel       func() any
	admit          func(c *change, old, updated any) error
	release        func(c *Cloud, model any) error
	present        func(c *Cloud, model any) document
}

var kinds = map[string]*kind{}

// define adds a type. One with no name rule is made only by Azure itself.
func define[T any](resourceType string, r rules[T]) {
	kinds[strings.ToLower(resourceType)] = &kind{
		resourceType: resourceType,
		name:         r.name,
		global:       r.global,
		merges:       r.merges,
		lists:        r.lists,
		newModel:     func() any { return new(T) },
		admit: func(c *change, old, updated any) error {
			before, _ := old.(*T)
			if r.admit != nil {
				if err := r.admit(c, before, updated.(*T)); err != nil {
					return err
				}
			}
			if before == nil {
				return nil
			}
			return unchanged(before, updated, append([]string{"location", "zones"}, r.fixed...)...)
		},
		release: func(c *Cloud, model any) error {
			if r.release == nil {
				return nil
			}
			return r.release(c, model.(*T))
		},
		present: func(c *Cloud, model any) document {
			if r.present != nil {
				model = clone(model.(*T))
				r.present(c, model.(*T))
			}
			return toDocument(model)
		},
	}
}

func init() {
	defineGroups()
	defineAccess()
	defineFederations()
	defineRegistries()
	defineStorage()
	defineNetworks()
	defineSecurityGroups()
	defineBalancers()
	defineDisks()
	defineAvailabilitySets()
	defineMachines()
	defineRunCommands()
	defineScaleSets()
	defineMachineParts()
	defineDNS()
}

const groupType = "Microsoft.Resources/resourceGroups"

// path is a parsed request path.
type path struct {
	// id is the resource's or, for a list or an action, that of what precedes the last segment.
	id string
	// resourceType is that of id, or for a list that of its entries.
	resourceType string
	// verb is the last segment of a list or an action.
	verb string
}

func parsePath(raw string) path {
	segments := strings.FieldsFunc(raw, func(r rune) bool { return r == '/' })
	var parsed path
	if len(segments)%2 == 1 {
		segments, parsed.verb = segments[:len(segments)-1], segments[len(segments)-1]
	}
	parsed.id = "/" + strings.Join(segments, "/")
	for i := 0; i < len(segments); i += 2 {
		switch strings.ToLower(segments[i]) {
		case "subscriptions":
			parsed.resourceType = "Microsoft.Resources"
		case "providers":
			parsed.resourceType = segments[i+1]
		default:
			parsed.resourceType += "/" + segments[i]
		}
	}
	return parsed
}

func kindOf(resourceType string) *kind { return kinds[strings.ToLower(resourceType)] }

func lastSegment(id string) string { return id[strings.LastIndex(id, "/")+1:] }

// parentID is the resource, or the group, that id lies directly under.
func parentID(id string) string {
	segments := strings.Split(id, "/")
	segments = segments[:max(0, len(segments)-2)]
	if len(segments) >= 2 && strings.EqualFold(segments[len(segments)-2], "providers") {
		segments = segments[:len(segments)-2]
	}
	return strings.Join(segments, "/")
}

func isWithin(id, scope string) bool {
	return strings.HasPrefix(strings.ToLower(id)+"/", strings.ToLower(scope)+"/")
}
