package agent

import (
	"context"
	"errors"
	"os"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestATaskRepeatsAllButTheApplyThatItHasWaitedFor(t *testing.T) {
	for name, c := range map[string]struct {
		task, secondURL string
		secondAfter     time.Duration
		firstErr        error
		runs            int
	}{
		"the same config":    {"apply", "one", time.Second, nil, 1},
		"one that failed":    {"apply", "one", time.Second, errors.New("no disk"), 2},
		"another config":     {"apply", "two", time.Second, nil, 2},
		"one that has ended": {"apply", "one", time.Hour, nil, 2},
		"a roll":             {"roll", "one", time.Second, nil, 2},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				s, runs := system{newFakeMachine(t)}, 0
				require.NoError(t, os.MkdirAll(s.Path(runDir), 0o755))
				run := func(url string, result error) error {
					return task{system: s, name: c.task, clientID: "id", url: url, work: func(context.Context, dependencies, string) error {
						runs++
						time.Sleep(time.Minute)
						return result
					}}.runLocked(t.Context())
				}
				require.NoError(t, run("one", nil))
				runs = 0
				var first sync.WaitGroup
				first.Go(func() { assert.Equal(t, c.firstErr, run("one", c.firstErr)) })
				time.Sleep(c.secondAfter)
				require.NoError(t, run(c.secondURL, nil))
				first.Wait()
				assert.Equal(t, c.runs, runs)
			})
		})
	}
}

func TestAFailureFitsWhatARunCommandKeeps(t *testing.T) {
	err := runSteps(t.Context(),
		step{"download", func(context.Context) error { return errors.New(strings.Repeat("é", 9000)) }},
		step{"start", func(context.Context) error { return errors.New("this step must not run") }},
	)
	report := describeFailure(err, "apply.log", strings.Repeat(strings.Repeat("x", 900)+"\n", 50)+"the last line\n")
	assert.Regexp(t, `(?s)^node \S+ failed at step "download": éé.*\nend of apply.log:\n.*the last line$`, report)
	assert.Less(t, len(report), 4096)
}
