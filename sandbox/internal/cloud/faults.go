package cloud

import (
	"net/http"
	"regexp"
	"time"
)

// Fault spoils the calls to Resource Manager whose method, a space and path match a pattern.
type Fault struct {
	Pattern *regexp.Regexp `json:"pattern"`
	// Times is how many calls it spoils; 0 means all.
	Times int           `json:"times"`
	Delay time.Duration `json:"delay"`
	// Status fails the call. 429 and 503 come with Retry-After, and 409 says that another operation is in progress.
	Status int `json:"status"`
	// HangUp breaks the connection in place of an answer.
	HangUp bool `json:"hangUp"`
}

// Outage is the parts of Azure that are down.
type Outage struct {
	// Zone has its machines cut off from the network. They go on running.
	Zone  string `json:"zone"`
	Blobs bool   `json:"blobs"`
	// SignInAfter, unless it is 0, is how long the OIDC token lasts that a provider starts with.
	SignInAfter time.Duration `json:"signInAfter"`
}

// SetFaults replaces the faults in force.
func (c *Cloud) SetFaults(faults []*Fault, outage Outage, pace Pace) error {
	c.mutex.Lock()
	c.faults, c.outage, c.pace = faults, outage, pace
	c.mutex.Unlock()
	return c.apply()
}

func (c *Cloud) injectFault(w http.ResponseWriter, r *http.Request) error {
	var due Fault
	c.mutex.Lock()
	for i, fault := range c.faults {
		if fault.Pattern.MatchString(r.Method + " " + r.URL.Path) {
			due = *fault
			if fault.Times--; fault.Times == 0 {
				c.faults = append(c.faults[:i:i], c.faults[i+1:]...)
			}
			break
		}
	}
	c.mutex.Unlock()

	select {
	case <-time.After(due.Delay):
	case <-r.Context().Done():
		return r.Context().Err()
	}
	if due.HangUp {
		panic(http.ErrAbortHandler)
	}
	switch due.Status {
	case 0:
		return nil
	case http.StatusConflict:
		return refuse(due.Status, "AnotherOperationInProgress", "The sandbox was told that another operation is in progress.")
	case http.StatusTooManyRequests, http.StatusServiceUnavailable:
		w.Header().Set("Retry-After", "2")
	}
	return refuse(due.Status, "InjectedFault", "The sandbox was told to fail this call: %s.", http.StatusText(due.Status))
}
