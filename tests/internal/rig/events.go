package rig

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/common/apitype"
	"github.com/stretchr/testify/require"
)

// Change is one step of the engine. Its Op is "same" only if it protects a resource or stops doing so.
type Change struct {
	Op         apitype.OpType
	Type, Name string
	// Differs lists the properties that an update changes.
	Differs string
	// Began and Ended are places in the order of the engine's events.
	Began, Ended int
}

func (c Change) String() string { return string(c.Op) + " " + c.Type + " " + c.Name }

// Changes runs a pulumi command that must succeed, and lists its changes in the order that they began.
func (s Stack) Changes(t testing.TB, args ...string) []Change {
	t.Helper()
	log := filepath.Join(t.TempDir(), "events")
	command := s.Exec(append(append([]string{
		"env", "PULUMI_DEBUG_COMMANDS=true", "pulumi", "--non-interactive",
	}, args...), "--event-log", log)...)
	command.Dir = s.Dir
	command.Must(t)
	content, err := os.ReadFile(log)
	require.NoError(t, err)

	var changes []Change
	for decoder, place := json.NewDecoder(bytes.NewReader(content)), 0; decoder.More(); place++ {
		var event apitype.EngineEvent
		require.NoError(t, decoder.Decode(&event))
		if began := event.ResourcePreEvent; began != nil && isChange(began.Metadata) {
			change := changeOf(began.Metadata)
			change.Began = place
			changes = append(changes, change)
		}
		for i := range changes {
			if ended := event.ResOutputsEvent; ended != nil && changes[i].String() == changeOf(ended.Metadata).String() {
				changes[i].Ended = place
			}
		}
	}
	return changes
}

func isChange(step apitype.StepEventMetadata) bool {
	if step.Op == apitype.OpSame {
		return step.Old != nil && step.New != nil && step.Old.Protect != step.New.Protect
	}
	return step.Op != apitype.OpRefresh
}

func changeOf(step apitype.StepEventMetadata) Change {
	return Change{
		Op:      step.Op,
		Type:    step.Type,
		Name:    step.URN[strings.LastIndex(step.URN, "::")+2:],
		Differs: strings.Join(step.Diffs, ","),
	}
}
