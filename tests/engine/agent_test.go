package engine_test

import (
	"regexp"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestTheAgentIsBuiltOnlyIfItMustBeUploaded(t *testing.T) {
	stack := newStack(t, "sandbox")
	stack.Up().Must(t)
	urn := regexp.MustCompile(`urn:[^"]+:Blob::cluster-control-plane-agent-\w+`).FindString(stack.Pulumi("stack", "export").Must(t))
	blob := "nodes/" + regexp.MustCompile(`lazuli-node-\w+`).FindString(stack.Blob(t, "nodes?restype=container&comp=list").Must(t))
	agent := stack.Blob(t, blob).Must(t)
	require.Contains(t, agent[:4], "ELF")

	// Go builds nothing without its cache.
	withoutGo := stack.Exec("env", "GOCACHE=off", "XDG_CACHE_HOME="+t.TempDir(),
		"pulumi", "--non-interactive", "up", "--yes", "--refresh", "--expect-no-changes")
	withoutGo.Dir = stack.Dir
	withoutGo.Must(t)

	stack.Blob(t, blob, "--request", "DELETE").Must(t)
	stack.Pulumi("up", "--yes", "--refresh").Must(t)
	assert.True(t, agent == stack.Blob(t, blob).Must(t), "the state store has lost it")

	stack.Pulumi("state", "delete", "--yes", "--target-dependents", urn).Must(t)
	assert.Contains(t, withoutGo.MustFail(t), "build the node agent", "the state has lost it")
}
