package agent

import (
	"context"
	"log/slog"
	"os"
	"strings"
	"sync"
	"time"

	"github.com/lazuli-k8s/lazuli/internal/contract/bootscript"
	"github.com/lazuli-k8s/lazuli/internal/contract/heartbeat"
	"github.com/lazuli-k8s/lazuli/nodeconfig"
)

const stepPrefix = "step: "

// doing follows the log of the task in this process.
var doing = &latestLogEntry{}

// latestLogEntry is a log handler that keeps the present step, and the latest entry within it.
type latestLogEntry struct {
	mutex        sync.Mutex
	step, detail string
}

func (*latestLogEntry) Enabled(_ context.Context, level slog.Level) bool {
	return level >= slog.LevelInfo
}
func (l *latestLogEntry) WithAttrs([]slog.Attr) slog.Handler { return l }
func (l *latestLogEntry) WithGroup(string) slog.Handler      { return l }

func (l *latestLogEntry) Handle(_ context.Context, record slog.Record) error {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	if step, begins := strings.CutPrefix(record.Message, stepPrefix); begins {
		l.step, l.detail = step, ""
		return nil
	}
	l.detail = ": " + record.Message
	for attribute := range record.Attrs {
		l.detail += " " + attribute.String()
	}
	return nil
}

func (l *latestLogEntry) String() string {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	return l.step + l.detail
}

// reportProgress tells the program what a member's task is doing, until stop is called. Its failures cost only the
// news.
func reportProgress(ctx context.Context, store stateStore, config nodeconfig.Config, task bootscript.Task) (stop func()) {
	member, _ := os.Hostname() // It does not fail on Linux.
	post := func(ctx context.Context, text string) {
		ctx, cancel := context.WithTimeout(ctx, heartbeat.ProgressInterval)
		defer cancel()
		url, progress := config.ControlPlane.ProgressURL, heartbeat.Progress{
			Member: member,
			Task:   string(task),
			Doing:  text,
		}
		if metadata, err := store.Metadata(ctx, url); err == nil && progress.Post(metadata, time.Now()) {
			_ = store.SetMetadata(ctx, url, metadata)
		}
	}
	running, end := context.WithCancel(ctx)
	var reporter sync.WaitGroup
	reporter.Go(func() {
		for {
			select {
			case <-running.Done():
				post(ctx, "")
				return
			case <-time.After(heartbeat.ProgressInterval):
				post(running, doing.String())
			}
		}
	})
	return func() { end(); reporter.Wait() }
}
