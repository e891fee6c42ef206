package agent

import (
	"context"
	"errors"
	"log/slog"
	"strings"

	"golang.org/x/sync/errgroup"
)

type step struct {
	name string
	run  func(context.Context) error
}

type stepError struct {
	step string
	err  error
}

func (e stepError) Error() string { return e.step + ": " + e.err.Error() }
func (e stepError) Unwrap() error { return e.err }

// do names the step in its failure, unless one within it is named already.
func (s step) do(ctx context.Context) error {
	err := s.run(ctx)
	if _, named := errors.AsType[stepError](err); err == nil || named {
		return err
	}
	return stepError{s.name, err}
}

func runSteps(ctx context.Context, steps ...step) error {
	for _, step := range steps {
		slog.Info(stepPrefix + step.name)
		if err := step.do(ctx); err != nil {
			return err
		}
	}
	return nil
}

// sideBySide makes one step of several that need nothing of each other. The first to fail ends the rest.
func sideBySide(steps ...step) step {
	var names []string
	for _, each := range steps {
		names = append(names, each.name)
	}
	return step{strings.Join(names, ", "), func(ctx context.Context) error {
		group, ctx := errgroup.WithContext(ctx)
		for _, each := range steps {
			group.Go(func() error { return each.do(ctx) })
		}
		return group.Wait()
	}}
}

// inTurn makes one step of several, for [sideBySide].
func inTurn(name string, steps ...step) step {
	return step{name, func(ctx context.Context) error { return runSteps(ctx, steps...) }}
}
