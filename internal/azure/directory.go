package azure

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"
)

// errNoMachine says that no worker of this cluster matches.
var errNoMachine = errors.New("no such instance in this cluster's scale sets")

// Directory finds workers with few calls to Azure, however many ask.
type Directory struct {
	List func(context.Context) ([]Machine, error)

	mutex   sync.Mutex
	listed  time.Time
	workers []Machine
	listErr error
}

// Find returns the worker that matches, once it has an address.
func (d *Directory) Find(ctx context.Context, matches func(Machine) bool) (Machine, error) {
	const trustHitsFor, trustMissesFor = time.Minute, 5 * time.Second
	d.mutex.Lock()
	defer d.mutex.Unlock()
	search := func() int {
		return slices.IndexFunc(d.workers, func(worker Machine) bool {
			return worker.Address.IsValid() && matches(worker)
		})
	}
	if age := time.Since(d.listed); age > trustHitsFor || (age > trustMissesFor && search() < 0) {
		// The answer serves other callers too, so this one's hanging up must not spoil it.
		listCtx, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Minute)
		defer cancel()
		d.workers, d.listErr = d.List(listCtx)
		d.listed = time.Now()
	}
	if d.listErr != nil {
		return Machine{}, d.listErr
	}
	if i := search(); i >= 0 {
		return d.workers[i], nil
	}
	return Machine{}, errNoMachine
}
