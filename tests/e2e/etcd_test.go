package e2e_test

import (
	"bufio"
	"context"
	"fmt"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/lazuli-k8s/lazuli/tests/internal/rig"
)

// etcdWatch asks each member's own etcd every second whether it is there.
type etcdWatch struct {
	mutex sync.Mutex
	// downSince has the members that have been seen up. It is zero for those that still are.
	downSince map[string]time.Time
	// everDown has the voters that were seen down, and together the times that two were.
	everDown map[string]bool
	together []string
}

func newEtcdWatch() *etcdWatch {
	return &etcdWatch{downSince: map[string]time.Time{}, everDown: map[string]bool{}}
}

// hear takes one member's list of voters, which is empty if it is down.
func (w *etcdWatch) hear(now time.Time, member string, voters []string) {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	if len(voters) == 0 {
		if since, seen := w.downSince[member]; seen && since.IsZero() {
			w.downSince[member] = now
		}
		return
	}
	w.downSince[member] = time.Time{}
	var down []string
	for other, since := range w.downSince {
		switch {
		case since.IsZero():
		case !slices.Contains(voters, other):
			delete(w.downSince, other)
		// A list that was already on its way may name a member that has just been removed.
		case now.Sub(since) > time.Second:
			down, w.everDown[other] = append(down, other), true
		}
	}
	if len(down) > 1 {
		w.together = append(w.together, fmt.Sprint(now.Format(time.TimeOnly), down))
	}
}

// follow keeps asking a member, also across its VMs, until ctx ends.
func (w *etcdWatch) follow(ctx context.Context, s rig.Sandbox, member string) {
	for ; ; time.Sleep(2 * time.Second) {
		command := s.Shell(member, `while echo "$(`+rig.ListEtcdMembers+`)"; do sleep 1; done`).Prepare(ctx)
		if answers, err := command.StdoutPipe(); err == nil && command.Start() == nil {
			stop := context.AfterFunc(ctx, func() { _ = answers.Close() }) // That ends the loop on the machine too.
			for lines := bufio.NewScanner(answers); lines.Scan(); {
				w.hear(time.Now(), member, rig.Voters(lines.Text()))
			}
			stop()
			_ = command.Wait() // It ends only with its machine, or with ctx.
		}
		if ctx.Err() != nil {
			return
		}
		w.hear(time.Now(), member, nil)
	}
}

func TestTheEtcdWatchTellsOutagesFromRemovals(t *testing.T) {
	all, at := []string{"a", "b", "c"}, func(second int64) time.Time { return time.Unix(second, 0) }
	for alarms, votersAfter := range [][]string{all[:1], all} {
		w := newEtcdWatch()
		for _, member := range all {
			w.hear(at(1), member, all)
		}
		w.hear(at(2), "b", nil)
		w.hear(at(2), "c", nil)
		w.hear(at(4), "a", votersAfter)
		assert.Len(t, w.together, alarms)
	}
}
