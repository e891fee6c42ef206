// Package retry repeats what may work later.
package retry

import (
	"context"
	"fmt"
	"log/slog"
	"time"

	"github.com/cenkalti/backoff/v5"
)

// Stop marks an error that trying again cannot cure.
func Stop(err error) error { return backoff.Permanent(err) }

// Poll checks something near and cheap until it holds, and logs each new reason why it does not.
func Poll(ctx context.Context, limit time.Duration, check func() error) error {
	// Each pause is a tenth of the time so far, within these bounds, so a short wait is not much drawn out.
	pauses := &backoff.ExponentialBackOff{InitialInterval: 100 * time.Millisecond, Multiplier: 1.1, MaxInterval: time.Second / 2}
	return repeat(ctx, limit, pauses, check)
}

// Every is [Poll] with a pause of the caller's choice.
func Every(ctx context.Context, pause, limit time.Duration, check func() error) error {
	return repeat(ctx, limit, backoff.NewConstantBackOff(pause), check)
}

// Patiently calls a remote service until it answers, with growing and jittered pauses.
func Patiently(ctx context.Context, limit time.Duration, call func() error) error {
	pauses := backoff.NewExponentialBackOff()
	pauses.InitialInterval, pauses.MaxInterval = time.Second, 30*time.Second
	return repeat(ctx, limit, pauses, call)
}

// Forever does a chore after each pause until ctx ends, and logs each new way in which it fails.
func Forever(ctx context.Context, name string, pause time.Duration, chore func(context.Context) error) {
	forever(ctx, name, pause, nil, chore)
}

// ForeverOrWoken starts [Forever] in the background. wake cuts the present or the next pause short.
func ForeverOrWoken(ctx context.Context, name string, pause time.Duration, chore func(context.Context) error) (wake func()) {
	woken := make(chan struct{}, 1)
	go forever(ctx, name, pause, woken, chore)
	return func() {
		select {
		case woken <- struct{}{}:
		default:
		}
	}
}

func forever(ctx context.Context, name string, pause time.Duration, woken <-chan struct{}, chore func(context.Context) error) {
	for logged := ""; ; {
		err := chore(ctx)
		if err != nil && err.Error() != logged {
			slog.Warn("will try again", "chore", name, "error", err)
		}
		logged = fmt.Sprint(err)
		select {
		case <-ctx.Done():
			return
		case <-woken:
		case <-time.After(pause):
		}
	}
}

func repeat(ctx context.Context, limit time.Duration, pauses backoff.BackOff, try func() error) error {
	var last error
	logged, start := "", time.Now()
	_, err := backoff.Retry(ctx,
		func() (struct{}, error) { last = try(); return struct{}{}, last },
		backoff.WithBackOff(pauses), backoff.WithMaxElapsedTime(limit),
		backoff.WithNotify(func(err error, _ time.Duration) {
			if err.Error() != logged {
				logged = err.Error()
				slog.Info("waiting: " + logged)
			}
		}))
	if err != nil && err == last { //nolint:errorlint // Identity: backoff unwraps the errors marked by Stop.
		return fmt.Errorf("gave up after %s: %w", time.Since(start).Round(time.Second), err)
	}
	return err
}
