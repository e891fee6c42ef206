package agent

import (
	"fmt"
	"log/slog"
	"strings"
	"sync"
	"time"

	"github.com/lazuli-k8s/lazuli/internal/node/metrics"
)

const (
	// keepingPause is the time between two looks at what is installed.
	keepingPause = 10 * time.Second
	// faultPatience outlasts the restart of a service or a pod, and a new leader's election.
	faultPatience = 90 * time.Second
)

// fault is a part that is broken.
type fault struct {
	// part is its short name, and text says what is wrong with it.
	part, text string
	// instance, if it changes, makes this a new fault of the part.
	instance string
	// patience is how long it may last before it is reported.
	patience time.Duration
}

func faultOf(part, format string, values ...any) fault {
	return fault{part: part, text: part + " " + fmt.Sprintf(format, values...), patience: faultPatience}
}

// faults follows those of one watch, and tells of the ones that last.
type faults struct {
	mutex   sync.Mutex
	since   map[string]time.Time
	lasting []fault
}

// memberFaults are those that a member puts in its heartbeat.
type memberFaults struct{ own, network, objects, image, workers faults }

// observe takes all that there are now, with causes before their effects.
func (f *faults) observe(found ...fault) {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	before := f.since
	f.since, f.lasting = map[string]time.Time{}, nil
	for _, each := range found {
		key := each.part + each.instance
		since, isKnown := before[key]
		if !isKnown {
			since = time.Now()
		}
		if f.since[key] = since; time.Since(since) >= each.patience {
			f.lasting = append(f.lasting, each)
		}
	}
}

// status describes the first and only names the next, since a heartbeat has little room.
func (f *faults) status() string {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	if len(f.lasting) == 0 {
		return ""
	}
	const mostNamed = 3
	var others []string
	for _, each := range f.lasting[1:] {
		others = append(others, each.part)
	}
	if len(others) > mostNamed {
		others = append(others[:mostNamed], fmt.Sprint(len(others)-mostNamed, " more"))
	}
	if len(others) == 0 {
		return f.lasting[0].text
	}
	return f.lasting[0].text + " (also broken: " + strings.Join(others, ", ") + ")"
}

// damaged is the fault of a part that the agent has tried to put back. It lasts if that fails, or is undone each time.
func damaged(part string, putBackErr error) fault {
	if putBackErr != nil {
		slog.Warn("cannot put back", "part", part, "error", putBackErr)
		return faultOf(part, "is damaged and cannot be put back: %v", putBackErr)
	}
	slog.Warn("put back", "part", part)
	metrics.PutBack.Inc()
	return faultOf(part, "is damaged again each time it is put back")
}
