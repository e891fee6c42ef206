package host

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"time"

	"github.com/lazuli-k8s/lazuli/internal/retry"
)

const restartPause = 3 * time.Second

// Supervise runs commands in order until ctx ends. It begins again when one fails, or the last has ended.
func Supervise(ctx context.Context, commands [][]string, log io.Writer) {
	retry.Forever(ctx, "supervise", restartPause, func(ctx context.Context) error {
		for _, command := range commands {
			if err := runTied(ctx, command, log); err != nil {
				_, err = fmt.Fprintf(log, "%s %s ended: %v\n", time.Now().UTC().Format(time.RFC3339), command[0], err)
				return err
			}
		}
		return nil
	})
}

func runTied(ctx context.Context, args []string, log io.Writer) error {
	command := exec.CommandContext(ctx, args[0], args[1:]...)
	// containerd's shims outlive it, and may keep its output open.
	command.Stdout, command.Stderr, command.WaitDelay = log, log, time.Second
	if err := command.Start(); err != nil {
		return err
	}
	release, err := tieToSelf(command.Process.Pid)
	if err != nil {
		return errors.Join(err, command.Process.Kill(), command.Wait())
	}
	defer release()
	return command.Wait()
}
