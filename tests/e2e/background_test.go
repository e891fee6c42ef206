package e2e_test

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

// running is an update in the background.
type running struct {
	pid  int
	done chan error
}

func (c cluster) startUp(t *testing.T, edit string) running {
	c.Edit(t, edit)
	command := c.Up().Prepare(t.Context())
	var printed bytes.Buffer
	command.Stdout, command.Stderr = &printed, &printed
	require.NoError(t, command.Start())
	update := running{command.Process.Pid, make(chan error, 1)}
	go func() {
		err := command.Wait()
		if err != nil {
			err = fmt.Errorf("%w\n%s", err, printed.Bytes()[max(0, printed.Len()-8000):])
		}
		update.done <- err
	}()
	return update
}

// until returns once the update has got so far, and fails if it ends first.
func (r running) until(t *testing.T, reached func() bool) {
	t.Helper()
	for !reached() {
		select {
		case err := <-r.done:
			t.Fatalf("the update ended too soon: %v", err)
		case <-time.After(2 * time.Second):
		}
	}
}

// kill ends Pulumi and its plugins with no warning, as losing a CI runner does.
func (r running) kill(t *testing.T) {
	doomed := []int{r.pid}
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
	require.ErrorContains(t, <-r.done, "killed")
}
