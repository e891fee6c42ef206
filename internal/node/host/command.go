package host

import (
	"context"
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"
	"time"
)

// Run runs a program for at most 15 minutes and returns what it printed. Its error ends with the last of that.
func Run(ctx context.Context, program string, args ...string) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, 15*time.Minute)
	defer cancel()
	return run(ctx, program, args)
}

// Wait is [Do] with no time limit.
func Wait(ctx context.Context, program string, args ...string) error {
	_, err := run(ctx, program, args)
	return err
}

func run(ctx context.Context, program string, args []string) (string, error) {
	output, err := exec.CommandContext(ctx, program, args...).CombinedOutput()
	if err != nil {
		return string(output), fmt.Errorf("%s %s: %w: %s", filepath.Base(program), strings.Join(args, " "), err,
			Tail(string(output), 5, 800))
	}
	return string(output), nil
}

// Do is [Run] without the output.
func Do(ctx context.Context, program string, args ...string) error {
	_, err := Run(ctx, program, args...)
	return err
}
