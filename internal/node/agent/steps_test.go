package agent

import (
	"context"
	"errors"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestOfStepsSideBySideTheOneThatFailsIsNamedAndEndsTheOthers(t *testing.T) {
	err := runSteps(t.Context(), sideBySide(
		step{"wait", func(ctx context.Context) error { <-ctx.Done(); return ctx.Err() }},
		inTurn("both", step{"fail", func(context.Context) error { return errors.New("no") }}),
	))
	assert.EqualError(t, err, "fail: no")
}
