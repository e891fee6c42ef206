//go:build linux

package machine

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/lazuli-k8s/lazuli/sandbox/internal/world"
)

// PID returns the machine's first process, as the daemon's PID namespace numbers it.
func (h *Hardware) PID(machineID string) (int, error) {
	if h.isUnderQEMU(machineID) {
		return 0, errors.New("a machine with its own kernel has no shell; use Azure's Run Command")
	}
	return h.process(machineID)
}

func (h *Hardware) isUnderQEMU(machineID string) bool {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	return h.machines[machineID] != nil && h.hasOwnKernel(h.machines[machineID].Machine)
}

func (h *Hardware) process(machineID string) (int, error) {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	m := h.machines[machineID]
	if m == nil || m.process == nil {
		return 0, errors.New("the machine is not running")
	}
	select {
	case <-m.exited:
		console, _ := os.ReadFile(filepath.Join(h.machineDir(machineID), "console.log")) // It only adds detail.
		return 0, fmt.Errorf("the machine has ended: %s", console)
	default:
		return m.process.Pid, nil
	}
}

// hasBooted also proves that the process has left the daemon's root, whose /run has no such socket.
func hasBooted(pid int) bool {
	_, err := os.Stat(fmt.Sprintf("/proc/%d/root/run/dbus/system_bus_socket", pid))
	return err == nil
}

// AwaitBoot implements [world.Hardware]. Like Azure, it does not wait for custom data to have run.
func (h *Hardware) AwaitBoot(ctx context.Context, machineID string) error {
	ctx, cancel := context.WithTimeout(ctx, 5*time.Minute)
	defer cancel()
	for {
		pid, err := h.process(machineID)
		if err != nil {
			return err
		}
		if hasBooted(pid) || (h.isUnderQEMU(machineID) && agentAnswers(ctx, machineID)) {
			return nil
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(200 * time.Millisecond):
		}
	}
}

// Run implements [world.Hardware].
func (h *Hardware) Run(ctx context.Context, machineID, script string, env []string) (world.Output, error) {
	if err := h.AwaitBoot(ctx, machineID); err != nil {
		return world.Output{}, err
	}
	if h.isUnderQEMU(machineID) {
		return runThroughAgent(ctx, machineID, script, env)
	}
	pid, err := h.PID(machineID)
	if err != nil {
		return world.Output{}, err
	}
	path := fmt.Sprintf("/run/run-command-%d.sh", time.Now().UnixNano())
	if err := os.WriteFile(fmt.Sprintf("/proc/%d/root%s", pid, path), []byte(script), 0o600); err != nil {
		return world.Output{}, err
	}
	// As a unit, the script is in the machine's control groups, like one that a guest agent runs.
	args := []string{"--target", strconv.Itoa(pid), "--all", "systemd-run", "--quiet", "--wait", "--pipe", "--collect"}
	if deadline, limited := ctx.Deadline(); limited {
		args = append(args, fmt.Sprintf("--property=RuntimeMaxSec=%.0f", time.Until(deadline).Seconds()))
	}
	for _, variable := range env {
		args = append(args, "--setenv="+variable)
	}
	var stdout, stderr strings.Builder
	command := exec.CommandContext(ctx, "nsenter", append(args, "/bin/sh", path)...)
	command.Env = []string{"PATH=/usr/bin"}
	command.Stdout = &stdout
	command.Stderr = &stderr
	command.WaitDelay = time.Second
	err = command.Run()
	if _, ran := errors.AsType[*exec.ExitError](err); ran {
		err = ctx.Err()
	}
	return world.Output{
		Stdout:   stdout.String(),
		Stderr:   stderr.String(),
		ExitCode: command.ProcessState.ExitCode(),
	}, err
}
