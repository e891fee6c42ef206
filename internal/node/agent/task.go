package agent

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"github.com/lazuli-k8s/lazuli/internal/contract/bootscript"
	"github.com/lazuli-k8s/lazuli/internal/contract/layout"
	"github.com/lazuli-k8s/lazuli/internal/node/host"
)

const runDir = "/run"

type taskFunc func(ctx context.Context, deps dependencies, url string) error

// task is the work behind a gate or a boot script.
type task struct {
	system
	name, clientID, url string
	work                taskFunc
}

// runInUnit does the work in a systemd unit, where it outlives a gate that is cancelled or times out.
func (t task) runInUnit(ctx context.Context) error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	unit := fmt.Sprintf("lazuli-%s-%d", t.name, time.Now().UnixNano())
	report := runDir + "/" + unit + ".report"
	defer os.Remove(report)
	err = host.Wait(ctx, "systemd-run", append(outboundFlags(), "--quiet", "--wait", "--collect", "--unit", unit,
		self, t.name, "--client-id", t.clientID, "--report", report, t.url)...)
	if err == nil {
		return nil
	}
	if failure, readErr := os.ReadFile(report); readErr == nil {
		return errors.New(string(failure))
	}
	return errors.New(describeFailure(err, "the journal of "+unit, t.Log(ctx, unit)))
}

func (t task) runHere(ctx context.Context) error {
	if err := errors.Join(os.MkdirAll(t.Path(layout.LogDir), 0o755), os.MkdirAll(t.Path(runDir), 0o755)); err != nil {
		return err
	}
	logPath := t.Path(layout.LogDir + "/" + t.name + ".log")
	log, err := os.OpenFile(logPath, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	defer log.Close()
	slog.SetDefault(slog.New(slog.NewMultiHandler(slog.NewTextHandler(log, nil), doing)))

	if err = t.runLocked(ctx); err == nil {
		slog.Info("done")
		return nil
	}
	logged, _ := os.ReadFile(logPath) // The failure is worth reporting without it.
	slog.Error("failed", "error", err)
	return errors.New(describeFailure(err, logPath, string(logged)))
}

func (s system) taskLock(name bootscript.Task) *flock.Flock {
	return flock.New(s.Path(runDir + "/lazuli-" + string(name) + ".lock"))
}

func (t task) runLocked(ctx context.Context) error {
	lock := t.taskLock(bootscript.Task(t.name))
	succeeded := t.Path(runDir + "/lazuli-" + t.name + ".succeeded")
	before, _ := os.ReadFile(succeeded) // A task that is under way has removed it.
	wasFree, err := lock.TryLock()
	if !wasFree && err == nil {
		_, err = lock.TryLockContext(ctx, 250*time.Millisecond)
	}
	if err != nil {
		return err
	}
	defer lock.Close()
	// A new member's gate finds the apply of its custom data under way. Whoever else had the lock has applied nothing.
	if url, _ := os.ReadFile(succeeded); string(before) != t.url && t.name == string(bootscript.Apply) && string(url) == t.url {
		return nil
	}
	deps, err := t.signIn(t.clientID)
	if err := errors.Join(err, os.RemoveAll(succeeded)); err != nil {
		return err
	}
	slog.Info("starting", "task", t.name, "document", t.url)
	if err := t.work(ctx, deps, t.url); err != nil {
		return err
	}
	return os.WriteFile(succeeded, []byte(t.url), 0o600)
}

// describeFailure names the node, the step and the log's end, within the 4 KB that a Run Command keeps.
func describeFailure(err error, logName, log string) string {
	const budget, longestCause = 3800, 2800
	node, _ := os.Hostname() // Without it the report is still of use.
	failed, ok := errors.AsType[stepError](err)
	if !ok {
		failed = stepError{"start", err}
	}
	cause := failed.err.Error()
	head := fmt.Sprintf("node %s failed at step %q: %s\nend of %s:\n",
		strings.ToLower(node), failed.step, strings.ToValidUTF8(cause[:min(len(cause), longestCause)], ""), logName)
	return head + host.Tail(log, 8, max(0, budget-len(head)))
}
