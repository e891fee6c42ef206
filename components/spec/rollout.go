package spec

import (
	"strconv"
	"strings"
	"time"
)

// Rollout paces the replacement of a pool's workers.
type Rollout struct {
	// MaxSurge is how many extra workers may exist meanwhile, as a number or a percentage. Default: 1.
	MaxSurge Amount `json:"maxSurge"`
	// MaxUnavailable is how many workers may be missing meanwhile, as a number or a percentage. Default: 0.
	MaxUnavailable Amount `json:"maxUnavailable"`
	// DrainTimeout is how long a node's pods may take to leave before the update fails, up to 1h. Default: 15m.
	DrainTimeout time.Duration `json:"drainTimeout"`
}

// Amount is a number of nodes, such as "2", or a share of the pool, such as "25%".
type Amount string

func (a Amount) parse() (number int, percent, ok bool) {
	digits, percent := strings.CutSuffix(string(a), "%")
	number, err := strconv.Atoi(digits)
	return number, percent, err == nil && number >= 0 && number <= 1000 && (!percent || number <= 100)
}

// Surge is MaxSurge in nodes for a pool of count.
func (r Rollout) Surge(count int) int {
	surge, percent, _ := r.MaxSurge.parse()
	if percent {
		return (surge*count + 99) / 100
	}
	return surge
}

func (r *Rollout) resolve(at place) {
	amount := func(key string, setting *Amount, fallback Amount) (isZero bool) {
		defaultTo(setting, fallback)
		number, _, ok := setting.parse()
		if !ok {
			at.key(key).refuse(string(*setting), "give a number of nodes or a percentage, such as 1 or 25%")
		}
		return ok && number == 0
	}
	noSurge, noneUnavailable := amount("maxSurge", &r.MaxSurge, "1"), amount("maxUnavailable", &r.MaxUnavailable, "0")
	if noSurge && noneUnavailable {
		at.key("maxSurge").refuse(string(r.MaxSurge), "no node could be replaced; raise this or maxUnavailable")
	}
	resolveDuration(at.key("drainTimeout"), &r.DrainTimeout, 15*time.Minute, time.Second, time.Hour)
}
