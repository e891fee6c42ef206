package cloud

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"
	"log/slog"
	"net/http"
	"net/url"
	"strings"
	"time"
)

// call is one request to Resource Manager.
type call struct {
	path
	method  string
	caller  principal
	ifMatch string
	query   url.Values
	body    document
}

// reply is the answer, with the work that remains if the operation is long-running.
type reply struct {
	status int
	body   any
	work   func(context.Context) (result any, err error)
}

// ServeManagement answers for Resource Manager.
func (c *Cloud) ServeManagement(w http.ResponseWriter, r *http.Request) {
	c.meter.count(r)
	answer, err := c.handle(w, r)
	if err == nil && r.Method != http.MethodGet {
		err = c.apply()
	}
	if err != nil {
		if refusal := asError(err); refusal.Status != http.StatusNotFound {
			slog.Info("refused", "method", r.Method, "path", r.URL.Path, "error", err)
		}
		if asError(err).Status == http.StatusTooManyRequests {
			c.meter.throttled(r, w.Header().Get("Retry-After"))
		}
		writeError(w, err)
		return
	}
	if answer.work != nil {
		monitor := "https://" + ManagementHost + operationsPath + c.start(r.URL.Path, answer.work) + "?api-version=" +
			r.URL.Query().Get("api-version")
		w.Header().Set("Azure-AsyncOperation", monitor)
		w.Header().Set("Location", monitor+"&monitor=true")
		w.Header().Set("Retry-After", "1")
	}
	writeJSON(w, answer.status, answer.body)
}

func (c *Cloud) handle(w http.ResponseWriter, r *http.Request) (reply, error) {
	request := call{
		path:    parsePath(r.URL.Path),
		method:  r.Method,
		query:   r.URL.Query(),
		ifMatch: r.Header.Get("If-Match"),
		body:    document{},
	}
	if err := json.NewDecoder(r.Body).Decode(&request.body); err != nil && !errors.Is(err, io.EOF) {
		return reply{}, invalid("InvalidRequestContent", "The request content is not a JSON object: %v.", err)
	}
	if err := c.injectFault(w, r); err != nil {
		return reply{}, err
	}
	if r.Method == http.MethodGet && r.URL.Path == endpointsPath {
		clouds, err := listEndpoints(request.query.Get("api-version"))
		return reply{status: http.StatusOK, body: clouds}, err
	}
	time.Sleep(c.latency(request))
	c.mutex.Lock()
	defer c.mutex.Unlock()
	var err error
	if request.caller, err = c.authenticate(r, managementAudiences); err != nil {
		return reply{}, err
	}
	if err := cmp.Or(c.throttle(w, request), c.checkTerms(request)); err != nil {
		return reply{}, err
	}
	switch {
	case r.URL.Query().Get("api-version") == "":
		return reply{}, invalid("MissingApiVersionParameter",
			"The api-version query parameter is required for all requests.")
	case !isWithin(request.id, subscription):
		return reply{}, refuse(http.StatusNotFound, "SubscriptionNotFound",
			"The subscription could not be found; the sandbox's is %s.", SubscriptionID)
	case strings.HasPrefix(request.id, operationsPath):
		return c.poll(w, request.caller, lastSegment(request.id), r.URL.Query().Has("monitor"))
	case strings.EqualFold(request.resourceType, roleDefinitionType):
		// A definition belongs to the subscription, whatever scope it is written through.
		request.id = subscription + "/providers/" + roleDefinitionType + "/" + lastSegment(request.id)
	}
	return c.route(request)
}

func (c *Cloud) route(request call) (reply, error) {
	if request.method == http.MethodGet && request.verb == "" &&
		strings.EqualFold(request.id, subscription+"/providers/Microsoft.Compute") {
		return reply{status: http.StatusOK, body: computeProvider()}, nil
	}
	if err := c.authorize(request.caller, request.action(), request.id); err != nil {
		return reply{}, err
	}
	if group := groupID(request.id); group != "" && c.find(group) == nil &&
		(request.method == http.MethodGet || !strings.EqualFold(group, request.id)) {
		return reply{}, refuse(http.StatusNotFound, "ResourceGroupNotFound", "Resource group '%s' could not be found.",
			lastSegment(group))
	}
	switch {
	case request.method == http.MethodGet && strings.EqualFold(request.action(), "Microsoft.Compute/skus/read"):
		skus, err := listSKUs(request.query)
		return reply{status: http.StatusOK, body: skus}, err
	case request.method == http.MethodGet && strings.EqualFold(request.action(), imageVersionAction):
		return c.readImageVersions(request)
	case strings.EqualFold(request.action(), "Microsoft.Compute/locations/usages/read"):
		return reply{status: http.StatusOK, body: c.listUsages(lastSegment(request.id))}, nil
	case strings.EqualFold(request.action(), "Microsoft.Authorization/permissions/read"):
		return c.listPermissions(request)
	case request.method == http.MethodGet && strings.EqualFold(request.verb, "CheckIPAddressAvailability"):
		return c.checkAvailability(request)
	case request.verb != "" && request.method == http.MethodGet:
		return c.list(request)
	case request.verb != "" && request.method == http.MethodPost:
		return c.act(request)
	case request.verb != "":
		return reply{}, unsupported(request.method + " on " + request.verb)
	case kindOf(request.resourceType) == nil:
		return c.routeChild(request)
	}
	stored := c.find(request.id)
	switch {
	case request.method == http.MethodPut && stored != nil && stored.kind.resourceType == instanceType:
		return c.updateInstance(request, stored)
	case request.method == http.MethodPut:
		return c.put(request)
	case stored == nil && request.method == http.MethodDelete:
		return reply{status: http.StatusNoContent}, nil
	case stored == nil:
		return reply{}, notFound(request.id)
	case request.method == http.MethodGet:
		return reply{status: http.StatusOK, body: c.expandedView(stored, request.query)}, nil
	case request.method == http.MethodPatch:
		request.body = merge(toDocument(stored.model), request.body)
		return c.put(request)
	case request.method == http.MethodDelete && stored.kind.resourceType == instanceType:
		return c.deleteInstances(stored), nil
	case request.method == http.MethodDelete && stored.machine != nil:
		return c.deleteVM(stored)
	case request.method == http.MethodDelete:
		return reply{status: http.StatusOK}, c.remove(stored)
	}
	return reply{}, unsupported("the method " + request.method)
}

// action names the permission that a call needs.
func (r call) action() string {
	switch {
	case r.verb != "" && r.method == http.MethodGet:
		return r.resourceType + "/" + r.verb + "/read"
	case r.verb != "":
		return r.resourceType + "/" + r.verb + "/action"
	case r.method == http.MethodGet:
		return r.resourceType + "/read"
	case r.method == http.MethodDelete:
		return r.resourceType + "/delete"
	}
	return r.resourceType + "/write"
}

func notFound(id string) error {
	return refuse(http.StatusNotFound, "ResourceNotFound", "The resource '%s' was not found.", id)
}

func (c *Cloud) view(stored *record) document { return c.expandedView(stored, nil) }

// expandedView has a machine's instance view only if the query asks for it.
func (c *Cloud) expandedView(stored *record, query url.Values) document {
	doc := stored.kind.present(c, stored.model)
	stored.addDefaults(doc)
	if stored.machine != nil && !strings.EqualFold(query.Get("$expand"), "instanceView") {
		delete(properties(doc), "instanceView")
	}
	doc["type"] = stored.kind.resourceType
	if strings.HasPrefix(stored.kind.resourceType, "Microsoft.Network/") ||
		strings.HasPrefix(stored.kind.resourceType, "Microsoft.Compute/virtualMachine") {
		properties(doc)["provisioningState"] = stored.state
		if !strings.HasSuffix(stored.kind.resourceType, "/runCommands") {
			doc["etag"] = stored.etag
		}
	}
	return doc
}

func (c *Cloud) list(request call) (reply, error) {
	scope, wanted := request.id, request.resourceType+"/"+request.verb
	if strings.Count(request.resourceType, "/") == 0 && !strings.EqualFold(request.id, subscription) {
		scope = strings.TrimSuffix(request.id[:len(request.id)-len(request.resourceType)], "/providers/")
	} else if !strings.EqualFold(scope, subscription) && c.find(scope) == nil {
		return reply{}, notFound(scope)
	}
	if strings.EqualFold(wanted, scaleSetType+"/networkInterfaces") {
		wanted = instanceNICType
	}
	entries := []document{}
	switch parent := c.find(scope); {
	case strings.EqualFold(request.verb, "instanceView") && parent != nil && parent.machine != nil:
		return reply{status: http.StatusOK, body: at(parent.kind.present(c, parent.model), "properties.instanceView")}, nil
	case strings.EqualFold(wanted, "Microsoft.Compute/availabilitySets/vmSizes"):
		return reply{status: http.StatusOK, body: c.listFittingSizes(scope)}, nil
	case parent != nil && parent.kind.listNamed(request.verb) != "":
		entries = append(entries, items(c.view(parent), parent.kind.listNamed(request.verb))...)
	case kindOf(wanted) == nil && !strings.EqualFold(request.verb, "resources"):
		return reply{}, unsupported("the list " + wanted)
	}
	for _, stored := range c.under(scope) {
		if strings.EqualFold(request.verb, "resources") || stored.kind == kindOf(wanted) {
			entries = append(entries, c.expandedView(stored, request.query))
		}
	}
	return reply{status: http.StatusOK, body: document{"value": entries}}, nil
}
