package engine_test

import (
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/lazuli-k8s/lazuli/nodeconfig"
	"github.com/lazuli-k8s/lazuli/tests/internal/rig"
)

func export(t *testing.T, stack rig.Stack) string {
	path := filepath.Join(t.TempDir(), "state.json")
	stack.Pulumi("stack", "export", "--file", path).Must(t)
	return path
}

// keyDocuments names those in the state store. A name is a hash of all the keys.
func keyDocuments(t *testing.T, stack rig.Stack) []string {
	names := regexp.MustCompile(`\b[0-9a-f]{64}\.json`).FindAllString(stack.Blob(t, "secrets?restype=container&comp=list").Must(t), -1)
	require.NotEmpty(t, names)
	return names
}

func TestAStateFromBeforeARotationGetsTheRealKeysBack(t *testing.T) {
	stack := newStack(t, "sandbox")
	stack.Edit(t, "{protect: true, workloadIdentity: {enabled: true}}")
	stack.Up().Must(t)
	h, stale := newHeartbeats(t, stack), export(t, stack)
	h.post(t, 0)
	stack.Edit(t, "rotate: {secretsKey: 1, serviceAccountKey: 1, certificateAuthorities: 1}")
	emptySets(t, stack)
	stack.Up().Must(t)
	begun := nodeconfig.Rotation{To: 1, Phase: nodeconfig.Trusting}
	keys := nodeconfig.Keys{Secrets: 1, ServiceAccounts: begun, Authorities: begun}
	published := func() string {
		return stack.Exec("curl", "-sSf", strings.TrimSpace(stack.Pulumi("stack", "output", "oidcIssuerURL").Must(t))+"openid/v1/jwks").Must(t)
	}
	documents, tokenKeys := keyDocuments(t, stack), published()

	stack.Pulumi("stack", "import", "--file", stale).Must(t)
	h.postKeys(t, keys, false)
	stack.Pulumi("up", "--yes", "--refresh").Must(t)
	assert.Equal(t, documents, keyDocuments(t, stack))
	assert.Equal(t, tokenKeys, published())

	rig.Step(t, "and keeps them if the state store loses them", func(t *testing.T) {
		stack.Blob(t, "secrets/"+documents[0], "--request", "DELETE").Must(t)
		h.postKeys(t, keys, false)
		stack.Up("--refresh").Must(t)
		assert.Equal(t, documents, keyDocuments(t, stack))
	})
	rig.Step(t, "and is refused while the state store cannot say", func(t *testing.T) {
		stack.Pulumi("stack", "import", "--file", stale).Must(t)
		h.postKeys(t, keys, false)
		stack.Command("fault", "--no-blobs").Must(t)
		assert.Contains(t, stack.Pulumi("preview").MustFail(t), "the stack's state lacks the key")
	})
}

func TestAStateFromBeforeMoreControlPlaneNodesTakesThemIn(t *testing.T) {
	stack := newStack(t, "sandbox")
	stack.Edit(t, "controlPlane: {count: 1}")
	stack.Up().Must(t)
	stale := export(t, stack)
	stack.Edit(t, "controlPlane: {count: 3}")
	stack.Up().Must(t)
	vms, disks := vmIDs(t, stack), stack.Resources(t, "/disks")

	stack.Pulumi("stack", "import", "--file", stale).Must(t)
	stack.Pulumi("up", "--yes", "--refresh").Must(t)
	assert.Equal(t, vms, vmIDs(t, stack))
	assert.Equal(t, disks, stack.Resources(t, "/disks"))
	stack.Pulumi("preview", "--expect-no-changes", "--refresh").Must(t)
	stack.Pulumi("destroy", "--yes", "--skip-preview").Must(t)
	assert.Empty(t, stack.Resources(t, ""))
}
