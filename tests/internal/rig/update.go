package rig

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// Update is one that runs in the background.
type Update struct {
	// Done is closed once it has ended.
	Done    chan struct{}
	pid     int
	printed bytes.Buffer
	err     error
}

// StartUp begins one.
func (s Stack) StartUp(t testing.TB, flags ...string) *Update {
	t.Helper()
	update, command := &Update{Done: make(chan struct{})}, s.Up(flags...).Prepare(t.Context())
	command.Stdout, command.Stderr = &update.printed, &update.printed
	require.NoError(t, command.Start())
	update.pid = command.Process.Pid
	go func() {
		defer close(update.Done)
		if err := command.Wait(); err != nil {
			update.err = fmt.Errorf("%w\n%s", err, update.printed.Bytes()[max(0, update.printed.Len()-8000):])
		}
	}()
	return update
}

// Wait returns nil, or an error with the end of what it printed.
func (u *Update) Wait() error {
	<-u.Done
	return u.err
}

// Printed waits for its end.
func (u *Update) Printed() string {
	<-u.Done
	return u.printed.String()
}

// Until returns once it has got so far, and fails if it ends first.
func (u *Update) Until(t testing.TB, reached func() bool) {
	t.Helper()
	for !reached() {
		select {
		case <-u.Done:
			t.Fatalf("the update ended too soon: %v", u.err)
		case <-time.After(2 * time.Second):
		}
	}
}

// Kill is [Update.Interrupt] for one that must still be running.
func (u *Update) Kill(t testing.TB) {
	t.Helper()
	u.Interrupt(t)
	require.ErrorContains(t, u.Wait(), "killed")
}

// Interrupt ends Pulumi and its plugins with no warning, as losing a CI runner does.
func (u *Update) Interrupt(t testing.TB) {
	t.Helper()
	select {
	case <-u.Done:
		return // Another process may have its number by now.
	default:
	}
	doomed := []int{u.pid}
	for i := 0; i < len(doomed); i++ {
		lists, _ := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/children", doomed[i])) // The pattern is well formed.
		for _, list := range lists {
			children, _ := os.ReadFile(list) // A thread that has ended has none.
			for child := range strings.FieldsSeq(string(children)) {
				pid, err := strconv.Atoi(child)
				require.NoError(t, err)
				doomed = append(doomed, pid)
			}
		}
	}
	for _, pid := range doomed {
		_ = syscall.Kill(pid, syscall.SIGKILL) // It may have followed its parent already.
	}
	<-u.Done
}
