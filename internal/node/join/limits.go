package join

import (
	"net/netip"
	"sync"

	"golang.org/x/time/rate"
	"k8s.io/utils/lru"
)

// limits gives each caller an allowance of its own, so that none can keep another from joining.
type limits struct {
	mutex   sync.Mutex
	callers *lru.Cache
}

const requestsPerSecond, requestBurst = 1, 20

func newLimits() *limits { return &limits{callers: lru.New(10_000)} }

func (l *limits) allow(caller netip.Addr) bool {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	allowance, known := l.callers.Get(caller)
	if !known {
		allowance = rate.NewLimiter(requestsPerSecond, requestBurst)
		l.callers.Add(caller, allowance)
	}
	return allowance.(*rate.Limiter).Allow()
}
