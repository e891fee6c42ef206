package agent

import (
	"context"
	"errors"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestAFailureFitsWhatARunCommandKeeps(t *testing.T) {
	err := runSteps(t.Context(),
		step{"download", func(context.Context) error { return errors.New(strings.Repeat("é", 9000)) }},
		step{"start", func(context.Context) error { return errors.New("this step must not run") }},
	)
	report := describeFailure(err, "apply.log", strings.Repeat(strings.Repeat("x", 900)+"\n", 50)+"the last line\n")
	assert.Regexp(t, `(?s)^node \S+ failed at step "download": éé.*\nend of apply.log:\n.*the last line$`, report)
	assert.Less(t, len(report), 4096)
}
