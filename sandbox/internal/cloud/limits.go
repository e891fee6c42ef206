package cloud

import (
	"fmt"
	"math"
	"net/http"
	"regexp"
	"strings"
	"time"
)

// allowance is a token bucket's size, and what it gains at the end of each period.
type allowance struct {
	burst, refill int
	period        time.Duration
}

// Resource Manager's allowances are for each principal, and Compute's for each VM or scale set.
var (
	managerReads  = allowance{250, 25, time.Second}
	managerWrites = allowance{200, 10, time.Second}
	computeReads  = allowance{36, 12, time.Minute}
	computeWrites = allowance{12, 4, time.Minute}
	computePolls  = allowance{45, 15, time.Minute}
)

type bucketKey struct {
	allowance
	owner string
}

type bucket struct {
	spent    int
	refilled time.Time
}

var machineScope = regexp.MustCompile(`^.*/providers/microsoft\.compute/(virtualmachines|virtualmachinescalesets)/[^/]+`)

// throttle charges a call to its caller and to the VM or scale set that it is about.
func (c *Cloud) throttle(w http.ResponseWriter, request call) error {
	if !c.Throttles {
		return nil
	}
	manager, compute, target := managerWrites, computeWrites, request.id
	if request.method == http.MethodGet {
		manager, compute = managerReads, computeReads
	}
	if polled := c.operations[lastSegment(request.id)]; polled != nil {
		compute, target = computePolls, polled.target
	}
	err := c.spend(w, bucketKey{manager, request.caller.id})
	// Network answers for a scale set's NICs.
	if scope := machineScope.FindString(strings.ToLower(target)); err == nil && scope != "" &&
		!strings.Contains(strings.ToLower(request.action()), "/networkinterfaces") {
		return c.spend(w, bucketKey{compute, scope})
	}
	return err
}

func (c *Cloud) spend(w http.ResponseWriter, key bucketKey) error {
	held := c.buckets[key]
	periods := time.Since(held.refilled) / key.period
	held.spent, held.refilled = max(0, held.spent-int(periods)*key.refill), held.refilled.Add(periods*key.period)
	if held.spent == 0 {
		held.refilled = time.Now()
	}
	if held.spent == key.burst {
		w.Header().Set("Retry-After", fmt.Sprint(math.Ceil(time.Until(held.refilled.Add(key.period)).Seconds())))
		return refuse(http.StatusTooManyRequests, "TooManyRequests", "The allowance of %d calls for %s is used up.",
			key.burst, key.owner)
	}
	held.spent++
	c.buckets[key] = held
	return nil
}
