package rig

import (
	"bufio"
	"context"
	"fmt"
	"maps"
	"os"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/lazuli-k8s/lazuli/internal/contract/naming"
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

// EtcdOutages has the voters that were seen down, and the times that two were.
type EtcdOutages struct{ WereDown, Together []string }

// WatchEtcd watches the members of the cluster sandbox until finish is called.
func (s Sandbox) WatchEtcd(t testing.TB) (finish func() EtcdOutages) {
	t.Helper()
	probe, err := os.ReadFile(s.Build(t, "tests/internal/etcdprobe"))
	require.NoError(t, err)
	watching, stop := context.WithCancel(t.Context())
	watch, program := newEtcdWatch(), string(probe)
	var followers sync.WaitGroup
	for i := range naming.MaxMembers {
		followers.Go(func() { watch.follow(watching, s, naming.Member("sandbox", i), program) })
	}
	return func() EtcdOutages {
		t.Helper()
		stop()
		followers.Wait()
		require.NotEmpty(t, watch.downSince, "the watch must have reached etcd")
		return EtcdOutages{slices.Sorted(maps.Keys(watch.everDown)), watch.together}
	}
}

// follow keeps the probe running on a member, also across its VMs, until ctx ends.
func (w *etcdWatch) follow(ctx context.Context, s Sandbox, member, probe string) {
	run := s.Shell(member, "install /dev/stdin /var/tmp/etcdprobe && exec /var/tmp/etcdprobe")
	run.Stdin = probe
	for ctx.Err() == nil {
		command := run.Prepare(ctx)
		if answers, err := command.StdoutPipe(); err == nil && command.Start() == nil {
			stop := context.AfterFunc(ctx, func() { _ = answers.Close() }) // That ends the probe too.
			for lines := bufio.NewScanner(answers); lines.Scan(); {
				w.hear(time.Now(), member, Voters(lines.Text()))
			}
			stop()
			_ = command.Wait() // It ends only with its machine, or with ctx.
		}
		if ctx.Err() == nil {
			w.hear(time.Now(), member, nil)
			time.Sleep(2 * time.Second)
		}
	}
}
