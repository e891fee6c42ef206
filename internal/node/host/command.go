package host

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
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

// Processes lists the /proc folders of the running processes that were started as program.
func (local) Processes(program string) []string {
	var found []string
	commandLines, _ := filepath.Glob("/proc/[0-9]*/cmdline") // The pattern is well formed.
	for _, path := range commandLines {
		commandLine, _ := os.ReadFile(path) // A process that has just ended matches nothing.
		if name, _, _ := strings.Cut(string(commandLine), "\x00"); filepath.Base(name) == program {
			found = append(found, filepath.Dir(path))
		}
	}
	return found
}

func (local) IsRunning(process string) bool { return Exists(process) }

func (local) Terminate(processes []string) (err error) {
	for _, folder := range processes {
		pid, _ := strconv.Atoi(filepath.Base(folder)) // Its name is the number.
		process, signalErr := os.FindProcess(pid)
		if signalErr == nil {
			signalErr = process.Signal(syscall.SIGTERM)
		}
		if !errors.Is(signalErr, os.ErrProcessDone) {
			err = errors.Join(err, signalErr)
		}
	}
	return err
}
