package cloud

import (
	"cmp"
	"context"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/google/uuid"
)

func (c *Cloud) put(request call) (reply, error) {
	kind, doc := kindOf(request.resourceType), request.body
	next := &record{id: request.id, kind: kind, created: time.Now()}
	status, previous := http.StatusCreated, c.find(request.id)
	if previous != nil {
		status, *next = http.StatusOK, *previous
		if previous.dropDefaults(doc); kind.merges {
			doc = mergeSections(toDocument(previous.model), doc)
		}
	}
	if etag := cmp.Or(request.ifMatch, text(doc, "etag")); etag != "" && etag != "*" && previous != nil &&
		etag != previous.etag {
		return reply{}, refuse(http.StatusPreconditionFailed, "PreconditionFailed",
			"The resource was changed after ETag %s was read.", etag)
	}
	if err := c.checkEnvelope(next, doc); err != nil {
		return reply{}, err
	}
	updated := kind.newModel()
	if err := decodeStrictly(doc, updated); err != nil {
		return reply{}, err
	}
	pending := &change{Cloud: c, record: next, caller: request.caller}
	if err := c.checkReferences(request.caller, next, doc); err != nil {
		return reply{}, err
	}
	if err := kind.admit(pending, next.model, updated); err != nil {
		return reply{}, err
	}
	if previous != nil {
		kept := childIDs(kind, doc)
		for _, child := range childIDs(kind, toDocument(previous.model)) {
			if err := c.checkUnused(child, next.id); err != nil && !slices.Contains(kept, child) {
				return reply{}, err
			}
		}
	}

	next.model, next.etag, next.state = updated, `W/"`+uuid.NewString()+`"`, "Succeeded"
	c.records[strings.ToLower(next.id)] = next
	if pending.stored != nil {
		if err := pending.stored(); err != nil {
			next.state = "Failed"
			return reply{}, err
		}
	}
	answer := reply{status: cmp.Or(pending.status, status)}
	if pending.work != nil {
		next.state = "Updating"
		answer.work = func(ctx context.Context) (any, error) { return c.finish(next, pending.work(ctx)) }
	}
	answer.body = c.view(next)
	return answer, nil
}

func (c *Cloud) finish(written *record, err error) (any, error) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	written.state = "Succeeded"
	if err != nil {
		written.state = "Failed"
	}
	return c.view(written), err
}

// mergeSections keeps what a PUT leaves out, down to the sections of the machine profile.
func mergeSections(old, given document) document {
	for key, section := range given {
		inner, isObject := section.(document)
		if kept, wasObject := old[key].(document); isObject && wasObject &&
			(key == "properties" || key == "virtualMachineProfile") {
			section = mergeSections(kept, inner)
		}
		old[key] = section
	}
	return old
}

// checkEnvelope checks what all types share, and fills in the IDs.
func (c *Cloud) checkEnvelope(written *record, doc document) error {
	kind, name := written.kind, lastSegment(written.id)
	if kind.name == nil {
		return unsupported("writing a " + kind.resourceType)
	}
	if !kind.name.MatchString(name) {
		return invalid("InvalidResourceName", "'%s' is not a valid name for a %s: it must match %s.", name,
			kind.resourceType, kind.name)
	}
	if parent := parentID(written.id); !strings.EqualFold(parent, subscription) && !c.exists(parent) {
		return refuse(http.StatusNotFound, "ParentResourceNotFound", "The parent resource '%s' was not found.", parent)
	}
	if !kind.global {
		if err := checkPlacement(kind, doc); err != nil {
			return err
		}
	}
	delete(doc, "etag")
	doc["id"], doc["name"], doc["type"] = written.id, name, kind.resourceType
	for _, list := range kind.lists {
		seen := map[string]bool{}
		for _, item := range items(doc, list) {
			name := text(item, "name")
			if !networkName.MatchString(name) || seen[strings.ToLower(name)] {
				return invalid("InvalidResourceName", "'%s' is not a valid and unique name among %s.", name, list)
			}
			seen[strings.ToLower(name)] = true
			item["id"], properties(item)["provisioningState"] = written.id+"/"+list+"/"+name, "Succeeded"
			delete(item, "etag")
		}
	}
	return nil
}

func (k *kind) listNamed(segment string) string {
	if i := slices.IndexFunc(k.lists, func(list string) bool { return strings.EqualFold(list, segment) }); i >= 0 {
		return k.lists[i]
	}
	return ""
}

func childIDs(kind *kind, doc document) []string {
	var ids []string
	for _, list := range kind.lists {
		for _, item := range items(doc, list) {
			ids = append(ids, strings.ToLower(text(item, "id")))
		}
	}
	return ids
}

func (c *Cloud) exists(id string) bool {
	parent := c.find(parentID(id))
	return c.find(id) != nil ||
		(parent != nil && slices.Contains(childIDs(parent.kind, toDocument(parent.model)), strings.ToLower(id)))
}

// routeChild serves an inline child by rewriting its parent.
func (c *Cloud) routeChild(request call) (reply, error) {
	parentType := request.resourceType[:max(0, strings.LastIndex(request.resourceType, "/"))]
	if kindOf(parentType) == nil || kindOf(parentType).listNamed(lastSegment(request.resourceType)) == "" {
		return reply{}, unsupported("the type " + request.resourceType)
	}
	parent := c.find(parentID(request.id))
	if parent == nil {
		return reply{}, notFound(parentID(request.id))
	}
	list, name := parent.kind.listNamed(lastSegment(request.resourceType)), lastSegment(request.id)
	isThis := func(item document) bool { return strings.EqualFold(text(item, "name"), name) }

	if request.method == http.MethodPut || request.method == http.MethodDelete {
		if time.Now().Before(parent.busyUntil) {
			return reply{}, refuse(http.StatusConflict, "AnotherOperationInProgress",
				"Another operation on '%s' is in progress.", parent.id)
		}
		doc, members := toDocument(parent.model), []any{}
		for _, item := range slices.DeleteFunc(items(doc, list), isThis) {
			members = append(members, item)
		}
		if request.method == http.MethodPut {
			request.body["name"] = name
			members = append(members, request.body)
		}
		properties(doc)[list] = members
		if _, err := c.put(call{
			path:    path{id: parent.id, resourceType: parentType},
			caller:  request.caller,
			ifMatch: request.ifMatch,
			body:    doc,
		}); err != nil {
			return reply{}, err
		}
		parent = c.find(parent.id)
		const busyFor = 150 * time.Millisecond
		parent.busyUntil = time.Now().Add(busyFor)
		answer := reply{
			status: http.StatusOK,
			work:   func(context.Context) (any, error) { time.Sleep(busyFor); return nil, nil },
		}
		if request.method == http.MethodDelete {
			answer.status = http.StatusAccepted
		} else {
			answer.body = c.viewChild(parent, list, isThis)
		}
		return answer, nil
	}
	if child := c.viewChild(parent, list, isThis); child != nil && request.method == http.MethodGet {
		return reply{status: http.StatusOK, body: child}, nil
	}
	return reply{}, refuse(http.StatusNotFound, "NotFound", "Resource %s not found.", request.id)
}

func (c *Cloud) viewChild(parent *record, list string, isThis func(document) bool) document {
	children := items(c.view(parent), list)
	i := slices.IndexFunc(children, isThis)
	if i < 0 {
		return nil
	}
	children[i]["etag"] = parent.etag
	return children[i]
}

// remove deletes a resource and all below it, unless something else still uses any of that.
func (c *Cloud) remove(stored *record) error {
	if time.Now().Before(stored.reservedUntil) {
		return invalid("NicReservedForAnotherVm", "%s is reserved for a VM for 180 seconds.", stored.id)
	}
	if err := stored.kind.release(c, stored.model); err != nil {
		return err
	}
	if err := c.checkUnused(stored.id, stored.id); err != nil {
		return err
	}
	c.drop(stored)
	return nil
}

func (c *Cloud) drop(stored *record) {
	for _, doomed := range append(c.under(stored.id), stored) {
		delete(c.records, strings.ToLower(doomed.id))
	}
}
