// Package cloud stands in for Azure: Resource Manager, the blob service's front door and the
// metadata service. It exists to refuse what Azure refuses, and where Azure's behaviour is not
// known it takes the stricter reading.
package cloud

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/lazuli-k8s/lazuli/sandbox/internal/world"
)

// The one tenant and subscription.
const (
	TenantID       = "7e4a4700-0000-4000-8000-000000000001"
	SubscriptionID = "5a4db0c5-0000-4000-8000-000000000001"
	subscription   = "/subscriptions/" + SubscriptionID
	// ManagementHost is Resource Manager's name.
	ManagementHost = "management.azure.com"
)

// Cloud is the state of the subscription.
type Cloud struct {
	// Hardware is nil in a sandbox without machines.
	Hardware world.Hardware
	// RoleDelay is how long a new role takes to be found, and a new role assignment to work.
	RoleDelay time.Duration
	// Throttles turns on Azure's limits on calls. They assume that work takes time, as it does with machines.
	Throttles bool
	// Lucky has a new role found at once, no Run Command cut short or refused for one that has failed, no NIC refused for a
	// rule that is being written, and the images of earlier releases of Lazuli not yet withdrawn.
	Lucky atomic.Bool

	mutex      sync.Mutex
	records    map[string]*record
	operations map[string]*operation
	tokens     map[string]grant
	faults     []*Fault
	outage     Outage
	terms      Terms
	buckets    map[bucketKey]bucket
	pace       Pace
	// routesDue says when each route comes into effect.
	routesDue map[routeKey]time.Time
	meter     meter
	// withdrawals has the versions that were published or withdrawn while the sandbox ran, by their URNs in lower case.
	withdrawals map[string]time.Time
	// applying keeps worlds in order on their way to the hardware.
	applying sync.Mutex
}

// New returns an empty subscription.
func New() *Cloud {
	return &Cloud{
		RoleDelay:  5 * time.Second,
		records:    map[string]*record{},
		operations: map[string]*operation{},
		tokens:     map[string]grant{},
		buckets:    map[bucketKey]bucket{},
		routesDue:  map[routeKey]time.Time{},

		withdrawals: map[string]time.Time{},
	}
}

// record is one stored resource. Its model holds only references to others, never those back to it.
type record struct {
	id      string
	kind    *kind
	model   any
	etag    string
	state   string
	created time.Time
	// busyUntil makes a second write to a child of the same parent collide.
	busyUntil time.Time
	// reservedUntil keeps a NIC for the VM that could not be created with it.
	reservedUntil time.Time
	// machine is set for a VM or an instance, and nextInstance counts a scale set's.
	machine      *machineState
	nextInstance int
}

func (c *Cloud) find(id string) *record { return c.records[strings.ToLower(id)] }

// under lists the records below an ID, in order.
func (c *Cloud) under(id string) []*record {
	var keys []string
	prefix := strings.ToLower(id) + "/"
	for key := range c.records {
		if strings.HasPrefix(key, prefix) {
			keys = append(keys, key)
		}
	}
	slices.Sort(keys)
	found := make([]*record, len(keys))
	for i, key := range keys {
		found[i] = c.records[key]
	}
	return found
}

// get returns the model with this ID, or nil.
func get[T any](c *Cloud, id *string) *T {
	if stored := c.find(value(id)); stored != nil {
		model, _ := stored.model.(*T)
		return model
	}
	return nil
}

// all lists the models of one type below an ID.
func all[T any](c *Cloud, below string) []*T {
	var matching []*record
	for _, stored := range c.records {
		if _, ok := stored.model.(*T); ok && len(stored.id) > len(below) && stored.id[len(below)] == '/' &&
			strings.EqualFold(stored.id[:len(below)], below) {
			matching = append(matching, stored)
		}
	}
	slices.SortFunc(matching, func(a, b *record) int { return strings.Compare(a.id, b.id) })
	models := make([]*T, len(matching))
	for i, stored := range matching {
		models[i] = stored.model.(*T)
	}
	return models
}

// apply hands the present state to the hardware. The caller must not hold the mutex.
func (c *Cloud) apply() error {
	if c.Hardware == nil {
		return nil
	}
	c.applying.Lock()
	defer c.applying.Unlock()
	c.mutex.Lock()
	wanted := c.world()
	c.mutex.Unlock()
	return c.Hardware.Apply(wanted)
}

// Error is a refusal in Resource Manager's form.
type Error struct {
	Status  int    `json:"-" xml:"-"`
	Code    string `json:"code"`
	Message string `json:"message"`
}

func (e *Error) Error() string { return e.Code + ": " + e.Message }

func refuse(status int, code, format string, args ...any) error {
	return &Error{status, code, fmt.Sprintf(format, args...)}
}

func invalid(code, format string, args ...any) error {
	return refuse(http.StatusBadRequest, code, format, args...)
}

// unsupported marks what Azure would take but the sandbox cannot act out. It is never ignored.
func unsupported(what string) error {
	return refuse(http.StatusBadRequest, "SandboxUnsupported", "The sandbox does not model %s.", what)
}

func asError(err error) *Error {
	if refusal, ok := errors.AsType[*Error](err); ok {
		return refusal
	}
	return &Error{http.StatusInternalServerError, "InternalServerError", err.Error()}
}

func writeJSON(w http.ResponseWriter, status int, body any) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	if body != nil {
		_ = json.NewEncoder(w).Encode(body) // The caller may have gone.
	}
}

func writeError(w http.ResponseWriter, err error) {
	refusal := asError(err)
	writeJSON(w, refusal.Status, map[string]*Error{"error": refusal})
}

func value[T any](pointer *T) (zero T) {
	if pointer == nil {
		return zero
	}
	return *pointer
}

func values[T any](pointers ...*T) []T {
	var list []T
	for _, pointer := range pointers {
		if pointer != nil {
			list = append(list, *pointer)
		}
	}
	return list
}

// ensure returns what a pointer points to, allocating it first if need be.
func ensure[T any](pointer **T) *T {
	if *pointer == nil {
		*pointer = new(T)
	}
	return *pointer
}

func sameID(a, b *string) bool { return a != nil && b != nil && strings.EqualFold(*a, *b) }

// add stores a resource that Azure makes by itself.
func (c *Cloud) add(id string, model any) *record {
	added := &record{
		id:      id,
		kind:    kindOf(parsePath(id).resourceType),
		model:   model,
		state:   "Succeeded",
		etag:    `"1"`,
		created: time.Now(),
	}
	c.records[strings.ToLower(id)] = added
	return added
}
