//go:build linux

package machine

import (
	"context"
	"encoding/json"
	"errors"
	"net"
	"time"

	"github.com/lazuli-k8s/lazuli/sandbox/internal/world"
)

// agentSocket is in the daemon's own /run, which keeps the path short.
func agentSocket(machineID string) string { return "/run/agent-" + machineID }

// askAgent makes one call to QEMU's guest agent, which stands in for Azure's.
func askAgent[R, A any](ctx context.Context, machineID, command string, arguments A) (result R, err error) {
	connection, err := new(net.Dialer).DialContext(ctx, "unix", agentSocket(machineID))
	if err != nil {
		return result, err
	}
	defer connection.Close()
	// An answer to an earlier call that gave up may come first.
	id := time.Now().UnixMicro()
	err = errors.Join(connection.SetDeadline(time.Now().Add(20*time.Second)), json.NewEncoder(connection).Encode(struct {
		Execute   string `json:"execute"`
		Arguments A      `json:"arguments"`
		ID        int64  `json:"id"`
	}{command, arguments, id}))
	for answers := json.NewDecoder(connection); err == nil; {
		var answer struct {
			ID     int64
			Return R
			Error  *struct{ Desc string }
		}
		if err = answers.Decode(&answer); err == nil && answer.ID == id {
			if answer.Error != nil {
				err = errors.New(answer.Error.Desc)
			}
			return answer.Return, err
		}
	}
	return result, err
}

func agentAnswers(ctx context.Context, machineID string) bool {
	_, err := askAgent[struct{}](ctx, machineID, "guest-ping", struct{}{})
	return err == nil
}

func runThroughAgent(ctx context.Context, machineID, script string, env []string) (world.Output, error) {
	type process struct {
		PID int `json:"pid"`
	}
	started, err := askAgent[process](ctx, machineID, "guest-exec", struct {
		Path    string   `json:"path"`
		Args    []string `json:"arg"`
		Env     []string `json:"env"`
		Capture bool     `json:"capture-output"`
	}{"/bin/sh", []string{"-c", script}, append(env, "PATH=/usr/local/bin:/usr/sbin:/usr/bin"), true})
	for err == nil {
		time.Sleep(time.Second)
		var status processStatus
		if status, err = askAgent[processStatus](ctx, machineID, "guest-exec-status", started); status.Exited {
			return world.Output{Stdout: string(status.Stdout), Stderr: string(status.Stderr), ExitCode: status.ExitCode}, err
		}
	}
	return world.Output{}, err
}

type processStatus struct {
	Exited   bool
	ExitCode int
	Stdout   []byte `json:"out-data"`
	Stderr   []byte `json:"err-data"`
}
